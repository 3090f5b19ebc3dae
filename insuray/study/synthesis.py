"""The steps that fit a source and draw images from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from insuray.data.images import Images
from insuray.sources.source import Gan, Inputs, Source
from insuray.store.steps import Output
from insuray.study.steps import Bench, Selection, Step


@dataclass(frozen=True, eq=False)
class Feed:
    """A source and its `Inputs`, before the images are taken from their shelves."""

    source: Source
    real: Selection
    imported: Selection
    classes: tuple[str, ...]
    seed: int
    every_class: tuple[str, ...]

    def identity(self) -> object:
        settings = self.source.fingerprint("filter", "keep", "classes", "feedback")
        return [settings, self.real.name, self.imported.name, self.classes, self.seed, self.every_class]

    def inputs(self, bench: Bench) -> Inputs:
        return Inputs(
            bench.images(self.real), bench.images(self.imported), self.classes, self.seed, self.every_class
        )


@dataclass(frozen=True, eq=False)
class Fit(Step):
    kind, lane, title = "fit", "train", "Training generators"
    gan: Gan
    feed: Feed

    def identity(self) -> object:
        return self.feed.identity()

    def cost(self) -> tuple[float, float]:
        return self.gan.cost(self.feed.real.size)

    def workers(self) -> int:
        return self.gan.workers

    def run(self, bench: Bench) -> Output:
        return self.gan.fit(self.feed.inputs(bench), bench.advance)


@dataclass(frozen=True, eq=False)
class Sample(Step):
    """One turn of a source. It records what each image was made from, and all that the source saw."""

    kind, title = "sample", "Generating images"
    feed: Feed
    fit: Step | None
    """What the source has learnt: a trained generator, or the answers that feedback goes by."""
    turn: int

    def identity(self) -> object:
        return [self.feed.identity(), self.fit and self.fit.name, self.turn]

    def needs(self) -> Sequence[Step | None]:
        return [self.fit]

    def cost(self) -> tuple[float, float]:
        pixels = len(self.feed.real) * self.feed.real.size**2
        return 0.05 + pixels * 1e-7, 3 * pixels

    def run(self, bench: Bench) -> Output:
        inputs = self.feed.inputs(bench)
        images = self.feed.source.sample(inputs, bench.load(self.fit), self.turn)
        return {"pixels": images.pixels, "labels": images.labels, "ids": images.ids, "seen": inputs.real.ids}


def sampled(output: Output) -> Images:
    return Images(output["pixels"], output["labels"], output["ids"])
