"""The classifier loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from insuray.data.images import Images, Pixels, Rows
from insuray.hashing import random_stream
from insuray.settings import Settings
from insuray.training import augment
from insuray.training.batches import BY_COUNT, Blend, paired_batches
from insuray.training.descent import Rate, descend, replayed
from insuray.training.device import Device, Precision, seeded, to_signed


class Recipe(Settings):
    """The settings that every classifier has."""

    steps: int = Field(600, ge=1, le=1_000_000)
    batch_size: int = Field(32, ge=2, le=4096)
    lr: float = Field(1e-3, gt=0)
    schedule: Literal["cosine", "constant"] = "cosine"
    augment: Literal["none", "standard"] = "none"
    average_last: int = Field(0, ge=0)
    """Report the mean score over this many last steps. At 0, the final weights are scored."""
    evaluations: int = Field(5, ge=2, le=200)
    """How many evenly spaced scorings make that mean."""
    precision: Precision = "auto"
    cuda_graph: bool = Field(False, exclude_if=lambda wanted: not wanted)
    """Whether a GPU runs each step as one CUDA graph."""

    @model_validator(mode="after")
    def _tail_fits(self) -> Self:
        if self.average_last > self.steps:
            raise ValueError(
                f"averages the last {self.average_last} of {self.steps} steps. Lower average_last"
            )
        return self

    def scored_steps(self) -> list[int]:
        return sorted(
            {self.steps - self.average_last * i // self.evaluations for i in range(self.evaluations)}
        )

    def turns(self, targets: Rows) -> Rows:
        """For each image, which of the kinds it is that take turns in a batch."""
        return targets

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        if self.schedule == "constant":
            return self.lr
        return self.lr * (1 + math.cos(math.pi * step / self.steps)) / 2


class Lesson(NamedTuple):
    """What a network is trained on."""

    images: Images
    targets: Rows
    n_real: int
    """The real images come first."""
    seed: int
    positive: int | None = None
    blend: Blend = BY_COUNT


def train(network: nn.Module, recipe: Recipe, lesson: Lesson) -> Iterator[float]:
    """Train a classifier in place, yielding each step's loss."""
    device, rng = Device.find(recipe.precision), random_stream(lesson.seed, "augment")
    images, answers = device.hold(lesson.images.pixels), torch.tensor(lesson.targets, device=device.where)

    def changes() -> Sequence[NDArray[np.float32]]:
        return augment.standard_changes(recipe.batch_size, rng) if recipe.augment == "standard" else ()

    def loss(rows: Tensor, *changes: Tensor) -> Tensor:
        batch = to_signed(images.index_select(0, rows))
        if changes:
            batch = augment.changed(batch, *changes)
        with device.autocast():
            logits = network(batch.to(device.dtype, memory_format=torch.channels_last))
            return F.cross_entropy(logits, answers[rows])

    return minimise(loss, network, recipe, lesson, changes)


def minimise(
    loss_of: Callable[..., Tensor],
    network: nn.Module,
    recipe: Recipe,
    lesson: Lesson,
    draw: Callable[[], Sequence[NDArray[Any]]] = tuple,
) -> Iterator[float]:
    """The loop of classifiers and detectors alike. `loss_of` takes a batch's rows, and what `draw` gives."""
    device, turns = Device.find(recipe.precision), recipe.turns(lesson.targets)
    batches = paired_batches(turns, lesson.n_real, recipe.steps, recipe.batch_size, lesson.seed, lesson.blend)
    optimizer = torch.optim.Adam(device.place(network).train().parameters(), fused=True)

    def learn(rate: Rate, *inputs: Tensor) -> Tensor:
        descend(optimizer, loss := loss_of(*inputs), rate)
        return loss.detach()

    take_step = replayed(learn, device, recipe.cuda_graph)
    with seeded(lesson.seed, "dropout"):
        for step, rows in enumerate(torch.tensor(batches, device=device.where)):
            drawn = (torch.as_tensor(own, device=device.where) for own in draw())
            yield take_step(recipe.rate(step), rows, *drawn).item()


@torch.no_grad()
def predict(network: nn.Module, pixels: Pixels, precision: Precision) -> NDArray[np.float32]:
    """The probability of each class, for each image."""
    device = Device.find(precision)
    was_training = network.training
    device.place(network).eval()
    with device.autocast():
        logits = [network(to_signed(device.hold(pixels[at : at + 64]))) for at in range(0, len(pixels), 64)]
    network.train(was_training)
    return torch.cat(logits).float().softmax(1).cpu().numpy()
