"""Moves each real image to another hue domain with a CycleGAN (Wang Jinna et al.)."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from insuray.data.decoding import resize
from insuray.data.images import Images, Item, Pixels
from insuray.hashing import random_stream
from insuray.models import translators
from insuray.settings import Location, Share
from insuray.sources import domains
from insuray.sources.source import Advance, Gan, Inputs
from insuray.store.steps import Output, nest, section
from insuray.training.augment import warp
from insuray.training.batches import epochs
from insuray.training.checkpoints import Preview, supervise
from insuray.training.cycle import Adversarial, CycleGame, ImagePool
from insuray.training.device import Device, as_tensors, save_weights, seeded, to_pixels, to_signed
from insuray.training.gan import own_share, play
from insuray.training.resuming import NO_KEEPER, Keeper

_JUDGED = 64
"""The most images of a domain that a checkpoint is measured on."""
_PIECE, _MARGIN = 1536, 32
"""A large photo is translated in pieces of this side, each seen with a margin."""


class CycleGan(Gan):
    bins: int = Field(10, ge=2, le=256)
    histogram: domains.Histogram = "saturation"
    centres: dict[domains.Domain, Location] = Field(default_factory=dict)
    """An image to stand for a domain. Centres that are not named are found."""
    min_domain: int = Field(8, ge=1)
    network: Literal["light", "published"] = "light"
    width: int = Field(16, ge=1, le=256)
    blocks: int = Field(2, ge=0, le=32)
    adversarial: Adversarial = "log"
    cycle_weight: float = Field(3, ge=0)
    identity_weight: float = Field(2, ge=0)
    pool: int = Field(0, ge=0, le=1000)
    holdout: Share = Field(0, ge=0, le=0.5)
    """The share of each domain that is not trained on, and judges the checkpoints."""

    def imports(self) -> tuple[list[Item], list[str]]:
        return [
            Item.of_files([file], file.parent, name)[0] for name, file in sorted(self.centres.items())
        ], []

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        if size % 4 or (self.network == "published" and size < 24):
            least = ", and at least 24" if self.network == "published" else ""
            raise ValueError(f"needs a data.size that is a multiple of 4{least}, not {size}")

    def cost(self, size: int, classes: int) -> tuple[float, float]:
        per_pixel = 2e-6 * self.width / 16 if self.network == "light" else 4e-5 * (self.width / 32) ** 2
        seconds = 2 * self.steps * (0.004 + per_pixel * size**2 * self.batch_size / self.workers)
        per_block = (36 if self.network == "light" else 288) * self.width**2
        return seconds, 16 * (self.blocks + 1) * per_block + 16 * self.steps

    def fit(
        self, inputs: Inputs, advance: Advance, pretrained: Output | None = None, keeper: Keeper = NO_KEEPER
    ) -> Output:
        real = inputs.real.of(inputs.classes)
        output = self._sort(real, inputs.imported)
        domain = output["domains/domain"]
        partners = domains.choose_partners(domain)
        output["domains/partner"] = np.array([partners[name] for name in domain])
        pairs = sorted({(min(pair), max(pair)) for pair in partners.items()})
        for first, second in pairs:
            game = self._game(inputs.seed)
            sides = [real.pixels[domain == name] for name in (first, second)]
            own = keeper.of(f"{first} and {second}", first=game.pools[0], second=game.pools[1])
            history = self._train(game, sides, inputs.seed, lambda done: advance(done / len(pairs)), own)
            output |= nest(f"games/{first} and {second}", history)
            for generator, (start, end) in zip(
                game.generators, ((first, second), (second, first)), strict=True
            ):
                output |= nest(f"weights/{start} to {end}", save_weights(generator))
        return output

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        real = inputs.real.of(inputs.classes)
        device = Device.find(self.precision)
        rng = random_stream(inputs.seed, "views", turn)
        known = dict(zip(fitted["domains/id"].tolist(), fitted["domains/domain"].tolist(), strict=True))
        domain, again = (
            np.array([known[name] for name in real.ids.tolist()]),
            len(real) > len(fitted["domains/id"]),
        )
        layers = real.layers.copy()
        for start, end in domains.choose_partners(fitted["domains/domain"]).items():
            generator = self._trained(fitted, start, end)
            members = np.flatnonzero(domain == start)
            for rows in np.split(members, range(32, len(members), 32)):
                images = to_signed(device.hold(layers[rows]))
                if turn or again:  # A generator has one answer for each image, so it is shown other views.
                    images = warp(images, rng, mirror=False)
                with torch.no_grad(), device.autocast():
                    layers[rows] = to_pixels(torch.cat([generator(images[:, :3]), images[:, 3:]], 1))
        return real.with_layers(layers)

    def translate(self, fitted: Output, photo: Pixels) -> tuple[Pixels, str]:
        """A photo of any size, and from which domain to which it went."""
        centres, partners = section(fitted, "centres"), domains.choose_partners(fitted["domains/domain"])
        size = centres["pixels"].shape[1]
        described = dict(zip(centres["domain"].tolist(), self.describe(centres["pixels"]), strict=True))
        # A domain that was halved has no centre, and its first half stands for it.
        kept = {name: centre for name, centre in described.items() if name in partners}
        start = (
            str(domains.assign(self.describe(resize(photo, size)[None]), kept)[0]) if kept else min(partners)
        )
        generator, device = self._trained(fitted, start, partners[start]), Device.find(self.precision)
        height, width = photo.shape[:2]
        edges = [(_MARGIN, _MARGIN + -side % 4) for side in (height, width)]
        padded, translated = np.pad(photo, [*edges, (0, 0)], "symmetric"), np.empty_like(photo)
        for top, left in itertools.product(range(0, height, _PIECE), range(0, width, _PIECE)):
            piece = padded[None, top:, left:][:, : _PIECE + 2 * _MARGIN, : _PIECE + 2 * _MARGIN]
            with torch.no_grad(), device.autocast():
                (made,) = to_pixels(generator(to_signed(device.hold(piece))))
            place = translated[top : top + _PIECE, left : left + _PIECE]
            place[:] = made[_MARGIN:, _MARGIN:][: len(place), : place.shape[1]]
        return translated, f"{start} to {partners[start]}"

    def _trained(self, fitted: Output, start: str, end: str) -> nn.Module:
        generator = Device.find().place(self._generator())
        generator.load_state_dict(as_tensors(section(fitted, f"weights/{start} to {end}")))
        return generator

    def _sort(self, real: Images, named: Images) -> Output:
        """Each image's domain before and after merging, with the centres and the time that sorting took."""
        started = time.perf_counter()
        features = domains.histograms(real.pixels, self.bins, self.histogram)
        seconds = time.perf_counter() - started
        found = domains.find_centres(real.pixels, features)
        found = {name: row for name, row in found.items() if name not in self.centres}
        chosen = Images.join(
            [named, replace(real[np.array([*found.values()], int)], labels=np.array([*found], str))]
        )
        centres = dict(zip(chosen.labels.tolist(), self.describe(chosen.pixels), strict=True))
        started = time.perf_counter()
        nearest = domains.assign(features, centres)
        seconds += time.perf_counter() - started
        return {
            **nest("centres", {"domain": chosen.labels, "id": chosen.ids, "pixels": chosen.pixels}),
            **nest("domains", {"id": real.ids, "nearest": nearest}),
            "domains/domain": domains.merge_small(features, centres, self.min_domain),
            "sorting_seconds": np.array(seconds),
        }

    def describe(self, pixels: Pixels) -> NDArray[np.float64]:
        return domains.histograms(pixels, self.bins, self.histogram)

    def _generator(self) -> nn.Module:
        build = translators.LightGenerator if self.network == "light" else translators.published_generator
        return build(self.width, self.blocks)

    def _game(self, seed: int) -> CycleGame:
        light = self.network == "light"
        discriminator = translators.light_discriminator if light else translators.published_discriminator
        with seeded(seed, "gan weights"):
            return CycleGame(
                nn.ModuleList(self._generator() for _ in range(2)),
                nn.ModuleList(discriminator(self.width) for _ in range(2)),
                [ImagePool(self.pool) for _ in range(2)],
                self.adversarial,
                self.cycle_weight,
                self.identity_weight,
            )

    def _train(
        self, game: CycleGame, sides: Sequence[Pixels], seed: int, advance: Advance, keeper: Keeper
    ) -> Output:
        device = Device.find(self.precision)
        images, judged, orders = [], [], []
        for side, pixels in enumerate(sides):
            held = int(self.holdout * len(pixels))
            images.append(device.hold(pixels))
            judged.append(to_signed(images[-1][: held if held > 1 else None][:_JUDGED]))
            rng = random_stream(seed, "gan order", side)
            order = epochs(np.arange(held, len(pixels)), self.steps * self.batch_size, rng)
            orders.append(torch.tensor(order.reshape(self.steps, -1)[:, own_share()], device=device.where))

        def batch(step: int) -> list[Tensor]:
            advance(1 / self.steps)
            real = [to_signed(pixels[order[step]]) for pixels, order in zip(images, orders, strict=True)]
            rng = random_stream(seed, "pools", step)
            places = [pool.places(step, len(real[0]), rng) for pool in game.pools]
            return real + [torch.as_tensor(own, device=device.where) for own in places]

        def preview() -> list[Preview]:
            with device.autocast():
                made = [torch.cat([*map(game.generators[side], judged[side].split(16))]) for side in (0, 1)]
            return [Preview(made[0], judged[1]), Preview(made[1], judged[0])]

        return supervise(game.generators, self, partial(play, game, self, device, batch), preview, keeper)
