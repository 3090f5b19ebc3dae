"""The steps that train a classifier."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np
from torch import nn

from insuray.data.images import Images, Rows
from insuray.evaluation.metrics import Answers
from insuray.hashing import digest
from insuray.models.classifier import Classifier
from insuray.sources.source import Advance
from insuray.store.steps import Output, nest, section
from insuray.study.steps import Bench, Fetch, Lane, Selection, Step
from insuray.training.batches import BY_COUNT, Blend
from insuray.training.classifier import Lesson
from insuray.training.device import Device, as_tensors, save_weights, seeded

_LOSSES = 20
"""The points of a learning curve."""


class Supply(Protocol):
    """A trial's synthetic images."""

    def __len__(self) -> int: ...

    def identity(self) -> object: ...

    def needs(self) -> Sequence[Step | None]: ...

    def images(self, bench: Bench, real: Images) -> Images: ...


@dataclass(frozen=True, eq=False)
class Training:
    classifier: Classifier
    weights: Fetch | None
    classes: tuple[str, ...]
    real: Selection
    seed: int
    positive: int | None
    synthetic: Supply | None = None
    blend: Blend = BY_COUNT

    def identity(self) -> object:
        settings, weights = self.classifier.fingerprint(), self.weights and self.weights.name
        synthetic = self.synthetic.identity() if self.synthetic else None
        blend = () if self.blend == BY_COUNT else self.blend
        return [settings, weights, self.classes, self.real.name, self.seed, synthetic, *blend]

    def needs(self) -> list[Step | None]:
        return [self.weights, *(self.synthetic.needs() if self.synthetic else ())]

    def seconds(self, scored: int = 0) -> float:
        passes = self.classifier.passes(len(self.real), len(self.synthetic or ()), scored)
        return passes * self.classifier.seconds_per_image(self.real.size)

    def targets(self, images: Images) -> Rows:
        return np.searchsorted(self.classes, images.labels)

    def network(self, pretrained: Output | None = None) -> nn.Module:
        with seeded(self.seed, "weights"):
            return self.classifier.build(self.real.size, len(self.classes), pretrained)

    def images(self, bench: Bench) -> Images:
        real = bench.images(self.real)
        return Images.join([real, self.synthetic.images(bench, real)]) if self.synthetic else real

    def run(self, bench: Bench) -> Iterator[tuple[int, float, nn.Module]]:
        """Train, yielding the count of steps done, the last loss, and the network as it stands."""
        network = self.network(bench.load(self.weights))
        for step, loss in enumerate(
            self.teach(network, self.images(bench), len(self.real), bench.advance), 1
        ):
            yield step, loss, network

    def teach(self, network: nn.Module, images: Images, n_real: int, advance: Advance) -> Iterator[float]:
        lesson = Lesson(images, self.targets(images), n_real, self.seed, self.positive, self.blend)
        for step, loss in enumerate(self.classifier.fit(network, lesson), 1):
            if not math.isfinite(loss):
                raise FloatingPointError(f"the loss was {loss} at step {step}. Lower classifier.lr.")
            advance(1 / self.classifier.steps)
            yield loss

    def answer(self, network: nn.Module, images: Images) -> Output:
        return self.classifier.answer(network, images, self.targets(images))

    def answers(self, images: Images) -> Answers:
        """For images that have no groups."""
        targets = self.targets(images)
        return self.classifier.answers(targets, np.arange(len(targets)), len(self.classes), self.positive)


@dataclass(frozen=True, eq=False)
class Trial(Step):
    """Its output has, for each scored split, what the classifier answered at each evaluation."""

    kind, title = "trial", "Training classifiers"
    lane: ClassVar[Lane] = "tune"
    training: Training
    scored: Mapping[str, Selection]
    keeps: bool = False
    """Whether the output also has the final `weights/...`."""

    def identity(self) -> object:
        return [
            self.training.identity(),
            {split: images.name for split, images in self.scored.items()},
            self.keeps,
        ]

    def needs(self) -> Sequence[Step | None]:
        return self.training.needs()

    def footprint(self) -> object:
        return self._footprint

    @cached_property
    def _footprint(self) -> str:
        """Images are held on the device, so their count matters, to within a factor of two."""
        training = self.training
        images = (len(training.real) + len(training.synthetic or ())) * training.real.size**2
        return digest(
            training.classifier.fingerprint("lr", "steps", "augment"),
            training.real.size,
            (images >> 25).bit_length(),
        )

    def cost(self) -> tuple[float, float]:
        scored = sum(map(len, self.scored.values())) * len(self.training.classifier.scored_steps())
        weights = (9e7 if self.training.weights else 2e6) * self.keeps
        return 0.1 + self.training.seconds(scored), 2000 + 4 * scored * len(self.training.classes) + weights

    def run(self, bench: Bench) -> Output:
        started = time.perf_counter()
        classifier = self.training.classifier
        marks = set(classifier.scored_steps())
        evaluations, losses = [], []
        for step, loss, network in self.training.run(bench):
            losses.append(loss)
            if step in marks:
                splits = map(bench.images, self.scored.values())
                evaluations.append([self.training.answer(network, images) for images in splits])
        output: Output = {
            f"{key}/{split}": np.stack([made[at][key] for made in evaluations])
            for at, split in enumerate(self.scored)
            for key in evaluations[0][at]
        }
        if not all(np.isfinite(scores).all() for scores in section(output, "scores").values()):
            raise FloatingPointError("the trained network gives no finite answer. Lower classifier.lr.")
        parts = np.array_split(losses, min(_LOSSES, len(losses)))
        output["losses"] = np.array([part.mean() for part in parts], np.float32)
        output["seconds"] = np.array(time.perf_counter() - started)
        output["parameters"] = np.array(sum(parameter.numel() for parameter in network.parameters()))
        return output | nest("weights", save_weights(network) if self.keeps else {})

    def load(self, bench: Bench) -> nn.Module:
        """The network that it kept."""
        network = self.training.network()
        network.load_state_dict(as_tensors(section(bench.load(self), "weights")))
        return Device.find().place(network)


@dataclass(frozen=True, eq=False)
class Model(Trial):
    """A classifier that serves a source: it filters images, or gives feedback. It is scored on nothing."""

    kind, lane, title = "model", "task", "Training guides"
    scored: Mapping[str, Selection] = field(default_factory=dict)
    keeps: bool = True


def answers_on(output: Output, split: str) -> Output:
    """From a trial's output."""
    parts = {name: name.partition("/") for name in output}
    return {key: output[name] for name, (key, _, own) in parts.items() if own == split and key != "weights"}
