"""The steps that question a trained classifier with renders, and look inside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insuray.evaluation import responses
from insuray.hashing import random_stream
from insuray.sources.render.series import FACTORS, LEVELS, render_series
from insuray.sources.render.shots import Shots
from insuray.store.steps import Output, nest
from insuray.study.steps import Bench, Selection, Step
from insuray.study.trials import Trial
from insuray.training.classifier import predict


@dataclass(frozen=True, eq=False)
class Series(Step):
    """Made from no real image. Its `purpose` gives it scenes of its own."""

    kind, title = "series", "Rendering poses"
    settings: Shots
    labels: Sequence[str]
    classes: tuple[str, ...]
    size: int
    purpose: str

    def identity(self) -> object:
        settings = self.settings.model_dump(include=set(Shots.model_fields))
        return [settings, self.labels, self.classes, self.size, self.purpose]

    def __len__(self) -> int:
        return len(FACTORS) * LEVELS * len(self.labels)

    def cost(self) -> tuple[float, float]:
        return len(self) * 0.004, len(self) * 4 * self.size**2

    def run(self, bench: Bench) -> Output:
        return render_series(
            self.settings, self.labels, self.classes, self.size, random_stream(0, self.purpose)
        )


@dataclass(frozen=True, eq=False)
class Probe(Step):
    """The probability of the `right` class, by factor, level and scene."""

    kind, title = "probe", "Probing poses"
    model: Trial
    series: Series

    def identity(self) -> object:
        return [self.model.name, self.series.name]

    def needs(self) -> Sequence[Step | None]:
        return [self.model, self.series]

    def cost(self) -> tuple[float, float]:
        return 0.1 + len(self.series) * self.model.training.classifier.seconds_per_image(
            self.series.size
        ), 5e3

    def run(self, bench: Bench) -> Output:
        series, training = bench.load(self.series), self.model.training
        pixels, targets = series["pixels"], np.searchsorted(training.classes, series["labels"])
        flat = pixels.reshape(-1, *pixels.shape[3:])
        answers = predict(self.model.load(bench), flat, training.classifier.precision)
        return {"right": answers.reshape(*pixels.shape[:3], -1)[:, :, np.arange(len(targets)), targets]}


@dataclass(frozen=True, eq=False)
class Look(Probe):
    """Also each layer's `focus` and `cover`, by scene, as means over every other level of each factor."""

    kind, title = "look", "Measuring sensitivity"

    def run(self, bench: Bench) -> Output:
        series, training = bench.load(self.series), self.model.training
        pixels, masks = (
            series[key][:, ::2].reshape(-1, *series[key].shape[3:]) for key in ("pixels", "masks")
        )
        targets = np.resize(np.searchsorted(training.classes, series["labels"]), len(pixels))
        output = super().run(bench)
        network = self.model.load(bench)
        for layer, maps in responses.respond(
            network, training.classifier.deconvolves, pixels, targets
        ).items():
            for name, shares in zip(("focus", "cover"), responses.focus_and_cover(maps, masks), strict=True):
                output[f"{name}/{layer}"] = shares.reshape(-1, len(series["labels"])).mean(axis=0)
        return output


@dataclass(frozen=True, eq=False)
class Views(Step):
    """Pictures of a classifier's responses, by subject and then by layer."""

    kind, title = "views", "Looking inside"
    model: Trial
    plain: Series
    real: Selection

    def identity(self) -> object:
        return [self.model.name, self.plain.name, self.real.name]

    def needs(self) -> Sequence[Step | None]:
        return [self.model, self.plain]

    def cost(self) -> tuple[float, float]:
        return 0.3, 400 * self.real.size**2

    def run(self, bench: Bench) -> Output:
        series, real, training = bench.load(self.plain), bench.images(self.real), self.model.training
        subjects = {
            "real": (real.pixels, real.labels),
            "rendered": (series["pixels"][0, 0], series["labels"]),
        }
        for factor, pixels in zip(FACTORS, series["pixels"][:, :, 0], strict=True):
            subjects[factor] = pixels, series["labels"][:1].repeat(LEVELS)
        network = self.model.load(bench)
        output: Output = {}
        for subject, (pixels, labels) in subjects.items():
            targets = np.searchsorted(training.classes, labels)
            maps = responses.respond(network, training.classifier.deconvolves, pixels, targets)
            drawn = {layer: responses.draw(own, pixels) for layer, own in maps.items()}
            output |= nest(subject, {"image": pixels, **drawn})
        return output
