"""The steps that train a classifier."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

import numpy as np
from torch import nn

from insuray.data.images import Images, Rows
from insuray.models.classifier import Classifier
from insuray.store.steps import Output, nest, section
from insuray.study.steps import Bench, Fetch, Lane, Selection, Step
from insuray.training.classifier import predict, train
from insuray.training.device import Device, as_tensors, save_weights, seeded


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
    synthetic: Supply | None = None

    def identity(self) -> object:
        settings, weights = self.classifier.fingerprint(), self.weights and self.weights.name
        synthetic = self.synthetic.identity() if self.synthetic else None
        return [settings, weights, self.classes, self.real.name, self.seed, synthetic]

    def needs(self) -> list[Step | None]:
        return [self.weights, *(self.synthetic.needs() if self.synthetic else ())]

    def seconds(self, scored: int = 0) -> float:
        images = self.classifier.steps * self.classifier.batch_size + scored / 3
        return images * self.classifier.seconds_per_image(self.real.size)

    def targets(self, images: Images) -> Rows:
        return np.searchsorted(self.classes, images.labels)

    def network(self, pretrained: Output | None = None) -> nn.Module:
        with seeded(self.seed, "weights"):
            return self.classifier.build(self.real.size, len(self.classes), pretrained)

    def run(self, bench: Bench) -> Iterator[tuple[int, nn.Module]]:
        """Train, yielding the count of steps done and the network as it stands."""
        real = bench.images(self.real)
        images = Images.join([real, self.synthetic.images(bench, real)]) if self.synthetic else real
        network = self.network(bench.load(self.weights))
        losses = train(network, self.classifier, images.pixels, self.targets(images), len(real), self.seed)
        for step, loss in enumerate(losses, 1):
            if not math.isfinite(loss):
                raise FloatingPointError(f"the loss was {loss} at step {step}. Lower classifier.lr.")
            bench.advance(1 / self.classifier.steps)
            yield step, network


@dataclass(frozen=True, eq=False)
class Trial(Step):
    """Its output has, for each scored split, the probabilities by evaluation, image and class."""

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

    def cost(self) -> tuple[float, float]:
        scored = sum(map(len, self.scored.values())) * len(self.training.classifier.scored_steps())
        weights = (9e7 if self.training.weights else 2e6) * self.keeps
        return 0.1 + self.training.seconds(scored), 2000 + 4 * scored * len(self.training.classes) + weights

    def run(self, bench: Bench) -> Output:
        started = time.perf_counter()
        classifier = self.training.classifier
        marks = set(classifier.scored_steps())
        evaluations = []
        for step, network in self.training.run(bench):
            if step in marks:
                splits = (bench.images(images).pixels for images in self.scored.values())
                evaluations.append([predict(network, pixels, classifier.precision) for pixels in splits])
        output: Output = {
            f"scores/{split}": np.stack([made[at] for made in evaluations])
            for at, split in enumerate(self.scored)
        }
        if not all(np.isfinite(scores).all() for scores in output.values()):
            raise FloatingPointError("the trained network gives no finite answer. Lower classifier.lr.")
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
