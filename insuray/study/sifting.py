"""The steps that score a turn's images for a filter. Higher scores are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insuray.evaluation.correlation import Templates
from insuray.sources import filters
from insuray.store.steps import Output
from insuray.study.features import Described
from insuray.study.steps import Bench, Step
from insuray.study.synthesis import Sample, sampled
from insuray.study.trials import Model
from insuray.training.classifier import predict


@dataclass(frozen=True, eq=False)
class Confidence(Step):
    kind, title = "confidence", "Filtering by confidence"
    sample: Sample
    judge: Model

    def identity(self) -> object:
        return [self.sample.name, self.judge.name]

    def needs(self) -> Sequence[Step | None]:
        return [self.sample, self.judge]

    def run(self, bench: Bench) -> Output:
        images, training = sampled(bench.load(self.sample)), self.judge.training
        probabilities = predict(self.judge.load(bench), images.pixels, training.classifier.precision)
        return {"scores": probabilities[np.arange(len(images)), training.targets(images)]}


@dataclass(frozen=True, eq=False)
class Realism(Step):
    kind, title = "realism", "Filtering by realism"
    sample: Sample
    synthetic: Described
    real: Described

    def identity(self) -> object:
        return [self.sample.name, self.synthetic.steps[0].name]

    def needs(self) -> Sequence[Step | None]:
        return [self.sample, *self.synthetic.steps, *self.real.steps]

    def run(self, bench: Bench) -> Output:
        images, real = sampled(bench.load(self.sample)), bench.images(self.sample.feed.real)
        made, true = (described.load(bench)["features"] for described in (self.synthetic, self.real))
        return {"scores": filters.realism(images, made, real, true)}


@dataclass(frozen=True, eq=False)
class Novelty(Step):
    kind, title = "novelty", "Filtering out copies"
    sample: Sample

    def identity(self) -> object:
        return self.sample.name

    def needs(self) -> Sequence[Step | None]:
        return [self.sample]

    def run(self, bench: Bench) -> Output:
        real = bench.images(self.sample.feed.real)
        return {"scores": filters.novelty(bench.load(self.sample)["pixels"], real.pixels)}


@dataclass(frozen=True, eq=False)
class Delta(Novelty):
    """Images that pass score alike, and so are taken as they come. If too few do, the nearest fill up."""

    kind, title = "delta", "Filtering by correlation"

    def run(self, bench: Bench) -> Output:
        templates = Templates.of(bench.images(self.sample.feed.real))
        return {"scores": templates.margins(sampled(bench.load(self.sample))).clip(max=0)}
