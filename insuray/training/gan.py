"""The GAN loop. It is data-parallel whenever a torch process group exists."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Protocol, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, distributed, nn

from insuray.settings import Settings
from insuray.training.descent import Rate, descend, mean_over_workers, replayed
from insuray.training.device import Device, Precision
from insuray.training.resuming import NO_KEEPER, Keeper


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
    cuda_graph: bool = Field(False, exclude_if=lambda wanted: not wanted)
    """Whether a GPU runs each step as one CUDA graph."""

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

    def schedule(self) -> tuple[int, int]:
        """The updates of the generator and of the discriminator that make one step."""
        return 1, 1

    def batches(self) -> int:
        """How many all steps take. The last update of the generator shares one with the discriminator."""
        return self.steps * (sum(self.schedule()) - 1)

    def optimizer(self, side: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(side.parameters(), betas=(0.5, 0.999), fused=True)


class Game(Protocol):
    """What sets one kind of GAN apart: its networks and its two losses."""

    generators: nn.ModuleList
    discriminators: nn.ModuleList

    def forge(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        """Generated images, as the discriminators see them."""

    def generator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor: ...

    def discriminator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor: ...


def own_share() -> slice:
    """This worker's part of a batch. Every worker draws the whole batch alike."""
    if not distributed.is_initialized():
        return slice(None)
    return slice(distributed.get_rank(), None, distributed.get_world_size())


def play(
    game: Game,
    recipe: GanRecipe,
    device: Device,
    draw: Callable[[int], Sequence[Tensor]],
    keeper: Keeper = NO_KEEPER,
) -> Iterator[tuple[int, Tensor]]:
    """Train both sides in place, yielding the steps done and the last (generator, discriminator) losses.

    `draw` gives this worker's share of the batch of that number.
    """
    generator, discriminator = (
        recipe.optimizer(device.place(side)) for side in (game.generators, game.discriminators)
    )
    forging, judging = recipe.schedule()
    count = forging + judging - 1

    def both_sides(rate: Rate, *parts: Tensor) -> Tensor:
        batches = itertools.batched(parts, len(parts) // count, strict=True)
        game.discriminators.requires_grad_(False)
        for batch in itertools.islice(batches, forging):
            with device.autocast():
                fake = game.forge(batch)
                generator_loss = game.generator_loss(batch, fake)
            descend(generator, generator_loss, rate)
        game.discriminators.requires_grad_(True)
        for update in range(judging):
            if update:
                with device.autocast(), torch.no_grad():
                    fake = game.forge(batch := next(batches))
            with device.autocast():
                discriminator_loss = game.discriminator_loss(batch, [images.detach() for images in fake])
            descend(discriminator, discriminator_loss, rate)
        return torch.stack([generator_loss.detach(), discriminator_loss.detach()]).float()

    take_step = replayed(both_sides, device, recipe.cuda_graph)
    keeper = keeper.of(generators=game.generators, discriminators=game.discriminators)
    for step in keeper.of(forger=generator, judge=discriminator).steps(recipe.steps):
        parts = [part for number in range(count) for part in draw(step * count + number)]
        yield step + 1, mean_over_workers(take_step(recipe.rate(step), *parts))
