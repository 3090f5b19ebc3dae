"""The GAN loop. It is data-parallel whenever a torch process group exists."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Protocol, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, distributed, nn

from insuray.data.images import Rows
from insuray.settings import Settings
from insuray.training.device import Device, Precision


class GanRecipe(Settings):
    """The settings that every GAN has."""

    steps: int = Field(400, ge=1, le=10_000_000)
    batch_size: int = Field(4, ge=1, le=4096)
    """Over all workers together."""
    lr: float = Field(2e-3, gt=0)
    decay: float = Field(0.5, ge=0, le=1)
    """The share of the steps, at the end, over which the learning rate falls to zero."""
    checkpoints: int = Field(4, ge=1, le=1000)
    checkpoint: Literal["best", "last"] = "best"
    workers: int = Field(1, ge=1)
    precision: Precision = "auto"

    @model_validator(mode="after")
    def _batch_divides(self) -> Self:
        if self.batch_size % self.workers:
            raise ValueError(
                f"cannot share a batch of {self.batch_size} between {self.workers} workers. "
                "Make batch_size a multiple of workers"
            )
        return self

    def rate(self, step: int) -> float:
        return self.lr * min(1, (self.steps - step) / max(self.decay * self.steps, 1))


class Game(Protocol):
    """What sets one kind of GAN apart: its networks and its two losses."""

    generators: nn.ModuleList
    discriminators: nn.ModuleList

    def generator_loss(self, real: Sequence[Tensor]) -> tuple[Tensor, Sequence[Tensor]]:
        """The loss, and the images that were generated for it."""

    def discriminator_loss(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor: ...


def own_share(batches: Rows) -> Rows:
    """This worker's columns of (steps, batch_size) rows, which every worker draws alike."""
    if not distributed.is_initialized():
        return batches
    return batches[:, distributed.get_rank() :: distributed.get_world_size()]


def play(
    game: Game, recipe: GanRecipe, device: Device, batch: Callable[[int], Sequence[Tensor]]
) -> Iterator[Tensor]:
    """Train both sides in place, yielding each step's (generator, discriminator) losses."""
    generator, discriminator = (
        torch.optim.Adam(device.place(side).parameters(), betas=(0.5, 0.999), fused=True)
        for side in (game.generators, game.discriminators)
    )
    for step in range(recipe.steps):
        real = batch(step)
        game.discriminators.requires_grad_(False)
        with device.autocast():
            generator_loss, fake = game.generator_loss(real)
        _descend(generator, generator_loss, recipe.rate(step))
        game.discriminators.requires_grad_(True)
        with device.autocast():
            discriminator_loss = game.discriminator_loss(real, [images.detach() for images in fake])
        _descend(discriminator, discriminator_loss, recipe.rate(step))
        yield _mean_over_workers(torch.stack([generator_loss.detach(), discriminator_loss.detach()]).float())


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    optimizer.zero_grad()
    loss.backward()
    (group,) = optimizer.param_groups
    if distributed.is_initialized():
        # Averaged here, not by DistributedDataParallel, whose ranks drift apart without an error when a
        # network is frozen for the other side's step.
        gradients = [parameter.grad for parameter in group["params"]]
        mean = _mean_over_workers(torch.cat([gradient.flatten() for gradient in gradients]))
        for gradient, part in zip(gradients, mean.split([g.numel() for g in gradients]), strict=True):
            gradient.copy_(part.view(gradient.shape))
    group["lr"] = rate
    optimizer.step()


def _mean_over_workers(values: Tensor) -> Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(values)
        values /= distributed.get_world_size()
    return values
