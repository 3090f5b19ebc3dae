"""What the GANs that draw from noise share: how they are trained on a trial's images, and sampled."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from insuray.data.images import Images, Pixels, Rows
from insuray.hashing import derive_seed, random_stream
from insuray.models.dcgan import NOISE, Generator
from insuray.settings import Share
from insuray.sources.source import Advance, Gan, Inputs
from insuray.store.steps import Output, nest, section
from insuray.training.batches import paired_batches
from insuray.training.checkpoints import Preview, supervise
from insuray.training.device import Device, as_tensors, save_weights, seeded, to_pixels, to_signed
from insuray.training.gan import own_share, play
from insuray.training.noise import LOTS, Batch, NoiseGame
from insuray.training.resuming import NO_KEEPER, Keeper
from insuray.training.warmup import warm_up

_JUDGED = 64
"""The images of a class that a checkpoint is measured on."""
_WARM_COST = 0.2
"""Of a step of the warm-up, in batches of the game."""


class NoiseGan(Gan):
    """Where the real images have marks, it learns to draw those too."""

    batch_size: int = Field(8, ge=2, le=4096)
    width: int = Field(8, ge=1, le=256)
    kernel: int = Field(4, ge=3, le=7)
    smooth: bool = True
    conditional: bool = True
    """Whether one generator draws all classes, so that a rare one learns from the others."""
    mirror: bool = True
    average: Share = Field(0.1, ge=0, le=0.5)
    """The weights that are kept are a mean over about this last share of the steps."""
    warmup: float = Field(2.5, ge=0, le=100)
    """The steps of redrawing that come first, for each step of the game."""
    background: bool = True

    @abstractmethod
    def game(
        self, generator: Generator, layers: Pixels, targets: Rows, pretrained: Output | None
    ) -> NoiseGame:
        """For training `generator` on these images."""

    def needs_marks(self) -> bool:
        return not self.background

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        if size.bit_count() > 1 or size < 16:
            raise ValueError(
                f"needs a data.size that is a power of two from 16, such as 32 or 64, not {size}"
            )

    def cost(self, size: int, classes: int) -> tuple[float, float]:
        generators, products = 1 if self.conditional else classes, (self.width * self.kernel) ** 2
        per_image = size**2 * (size.bit_length() - 3) * products * 2.5e-11
        seconds = (self.batches() + self.warmup * self.steps) * (
            0.001 + per_image * self.batch_size / self.workers
        )
        return generators * seconds, generators * (products * size**2 / 5 + 800 * self.width * size)

    def fit(
        self, inputs: Inputs, advance: Advance, pretrained: Output | None = None, keeper: Keeper = NO_KEEPER
    ) -> Output:
        real = inputs.real.of(inputs.classes)
        layers = self._layers(real)
        output: Output = {"classes": np.array(inputs.classes), "shape": np.array(layers.shape[1:])}
        groups = self._groups(inputs.classes)
        work = len(groups) * (self.batches() + _WARM_COST * self.warmup * self.steps)
        for number, classes in enumerate(groups):
            own = np.isin(real.labels, classes)
            targets = np.searchsorted(classes, real.labels[own])
            with seeded(inputs.seed, "gan weights"):
                game = self.game(self._generator(output, classes), layers[own], targets, pretrained)
            kept, history = self._train(
                game,
                layers[own],
                targets,
                inputs.seed,
                lambda done: advance(done / work),
                keeper.of(str(number)),
            )
            output |= nest(f"weights/{number}", save_weights(kept))
            output |= nest(f"games/{'all classes' if len(classes) > 1 else classes[0]}", history)
        return output

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        labels = inputs.real.of(inputs.classes).labels
        return self.draw(fitted, labels, random_stream(inputs.seed, "noise", turn))

    def draw(self, fitted: Output, labels: NDArray[np.str_], rng: np.random.Generator) -> Images:
        """An image for each label. It needs no real image."""
        device = Device.find(self.precision)
        layers, noise = np.empty((len(labels), *fitted["shape"]), np.uint8), _uniform(rng, len(labels))
        for number, classes in enumerate(self._groups(fitted["classes"].tolist())):
            generator = self._generator(fitted, classes)
            generator.load_state_dict(as_tensors(section(fitted, f"weights/{number}")))
            if len(rows := np.flatnonzero(np.isin(labels, classes))):
                targets = np.searchsorted(classes, labels[rows])
                layers[rows] = to_pixels(
                    _generate(device.place(generator).eval(), noise[rows], targets, device)
                )
        for image in layers if layers.shape[3] > 4 else ():
            image[..., 4] = _one_box(image[..., 4])
        return Images(layers, labels, np.full(len(labels), "")).with_layers(layers)

    def _layers(self, real: Images) -> Pixels:
        """The pixels, and any mask, and one layer for any boxes."""
        if real.marks is None:
            return real.pixels
        mask, boxes = real.marks[..., :1], real.marks[..., 1:]
        pixels = real.pixels if self.background else real.pixels & mask
        return np.concatenate([pixels, mask, boxes.max(3, keepdims=True) if boxes.size else boxes], axis=3)

    def _groups(self, classes: Sequence[str]) -> list[Sequence[str]]:
        """The classes of each generator."""
        return [classes] if self.conditional else [[label] for label in classes]

    def _generator(self, fitted: Output, classes: Sequence[str]) -> Generator:
        size, _, depth = fitted["shape"].tolist()
        return Generator(size, self.width, self.kernel, depth, len(classes), self.smooth)

    def _train(
        self, game: NoiseGame, layers: Pixels, targets: Rows, seed: int, advance: Advance, keeper: Keeper
    ) -> tuple[nn.Module, Output]:
        device, generator = Device.find(self.precision), game.generators[0]
        assert isinstance(generator, Generator)
        if self.mirror:
            layers, targets = np.concatenate([layers, layers[:, :, ::-1]]), np.tile(targets, 2)
        images = device.hold(layers)
        if steps := round(self.warmup * self.steps):
            for _ in warm_up(
                generator, images, targets, steps, 2 * self.batch_size, seed, device, keeper.of("warm-up")
            ):
                advance(_WARM_COST)
        order = paired_batches(
            targets, len(targets), self.batches(), self.batch_size, derive_seed(seed, "gan")
        )
        kept = device.place(copy.deepcopy(generator)).requires_grad_(False)

        def batch(number: int) -> Batch:
            advance(1)
            drawn = _uniform(random_stream(seed, "gan batch", number), self.batch_size, NOISE + LOTS)
            parts = order[number], targets[order[number]], drawn[:, :NOISE], drawn[:, NOISE:]
            rows, *rest = (torch.tensor(part[own_share()], device=device.where) for part in parts)
            return Batch(to_signed(images[rows]), *rest)

        def averaged(keeper: Keeper) -> Iterator[tuple[int, Tensor]]:
            for step, losses in play(game, self, device, batch, keeper.of(averaged=kept)):
                share = 1 / max(1, self.average * step)
                for mean, latest in zip(kept.parameters(), generator.parameters(), strict=True):
                    mean.lerp_(latest.detach(), share)
                yield step, losses

        def preview() -> list[Preview]:
            rng, previews = random_stream(seed, "fixed noise"), []
            # Averaged weights have no statistics for BatchNorm, so these are taken on fixed noise.
            for layer in (layer for layer in kept.modules() if isinstance(layer, nn.BatchNorm2d)):
                layer.reset_running_stats()
                layer.momentum = None
            _generate(kept.train(), _uniform(rng, 256), np.arange(256) % generator.classes, device)
            for target in range(generator.classes):
                made = _generate(kept.eval(), _uniform(rng, _JUDGED), np.full(_JUDGED, target), device)
                real = to_signed(device.hold(layers[np.flatnonzero(targets == target)[:_JUDGED]]))
                previews.append(Preview(made[:, :3], real[:, :3]))
            return previews

        return kept, supervise(kept, self, averaged, preview, keeper)


def _uniform(rng: np.random.Generator, count: int, length: int = NOISE) -> NDArray[np.float32]:
    return rng.uniform(-1, 1, (count, length)).astype(np.float32)


@torch.no_grad()
def _generate(generator: nn.Module, noise: NDArray[np.float32], targets: Rows, device: Device) -> Tensor:
    parts = (torch.tensor(own, device=device.where).split(64) for own in (noise, targets))
    with device.autocast():
        return torch.cat([generator(*part) for part in zip(*parts, strict=True)])


def _one_box(layer: Pixels) -> Pixels:
    """The rows and columns around the brightest in which the layer is at least half as bright."""
    runs = []
    for profile in (layer.mean(axis=1), layer.mean(axis=0)):
        bright = profile >= profile.max() / 2
        run = np.cumsum(~bright)
        runs.append(bright & (run == run[profile.argmax()]))
    return np.asarray(np.outer(*runs) * np.uint8(255))
