"""The steps that fit a source and draw images from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from insuray.data.images import Images
from insuray.sources.source import Gan, Inputs, Source
from insuray.store.steps import Output
from insuray.study.steps import Bench, Fetch, Selection, Step
from insuray.training.resuming import Keeper


@dataclass(frozen=True, eq=False)
class Feed:
    """A source and its `Inputs`, before the images are taken from their shelves."""

    source: Source
    real: Selection
    imported: Selection
    classes: tuple[str, ...]
    seed: int
    every_class: tuple[str, ...]
    positive: str | None
    """It matters only with marks, and is then part of the name of `real`."""

    def identity(self) -> object:
        settings = self.source.fingerprint("filter", "keep", "classes", "feedback", "tune")
        return [settings, self.real.name, self.imported.name, self.classes, self.seed, self.every_class]

    def inputs(self, bench: Bench) -> Inputs:
        real, imported = bench.images(self.real), bench.images(self.imported)
        return Inputs(real, imported, self.classes, self.seed, self.every_class, self.positive)


@dataclass(frozen=True, eq=False)
class Fit(Step):
    kind, lane, title = "fit", "train", "Training generators"
    version: ClassVar[int] = 2
    gan: Gan
    feed: Feed
    weights: Fetch | None

    def identity(self) -> object:
        return [self.feed.identity(), self.weights.name] if self.weights else self.feed.identity()

    def needs(self) -> Sequence[Step | None]:
        return [self.weights]

    def cost(self) -> tuple[float, float]:
        return self.gan.cost(self.feed.real.size, len(self.feed.classes))

    def workers(self) -> int:
        return self.gan.workers

    def run(self, bench: Bench) -> Output:
        keeper = Keeper(bench.store, self.name, bench.checkpoint_seconds)
        return self.gan.fit(self.feed.inputs(bench), bench.advance, bench.load(self.weights), keeper)


@dataclass(frozen=True, eq=False)
class Audition(Fit):
    """The fit of a candidate in a source's `tune`. Ray Tune starts its run on Ray Train."""

    title = "Tuning generators"


@dataclass(frozen=True, eq=False)
class Sample(Step):
    """One turn of a source. It records what each image was made from, and all that the source saw."""

    kind, title = "sample", "Generating images"
    feed: Feed
    fit: Step | None
    """What the source has learnt: a trained generator, its files, or the answers that feedback goes by."""
    turn: int
    even: bool = False
    """Whether the images of the smaller classes come round again, until each class has as many."""

    def identity(self) -> object:
        return [self.feed.identity(), self.fit and self.fit.name, self.turn, *["even"] * self.even]

    def needs(self) -> Sequence[Step | None]:
        return [self.fit]

    def cost(self) -> tuple[float, float]:
        pixels = len(self.feed.real) * self.feed.real.size**2
        return 0.05 + pixels * 1e-7, 3 * pixels

    def run(self, bench: Bench) -> Output:
        inputs = self.feed.inputs(bench)
        if self.even:
            classes = [np.flatnonzero(inputs.real.labels == label) for label in np.unique(inputs.real.labels)]
            rows = np.stack([np.resize(own, max(map(len, classes))) for own in classes], axis=1)
            inputs = replace(inputs, real=inputs.real[rows.ravel()])
        images = self.feed.source.sample(inputs, bench.load(self.fit), self.turn)
        output: Output = {
            "pixels": images.pixels,
            "labels": images.labels,
            "ids": images.ids,
            "seen": inputs.real.ids,
        }
        return output if images.marks is None else output | {"marks": images.marks}


def sampled(output: Output) -> Images:
    return Images(output["pixels"], output["labels"], output["ids"], output.get("marks"))
