"""The steps that train a classifier."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import nn

from insuray.data.images import Images, Rows
from insuray.models.classifier import Classifier
from insuray.store.steps import Output
from insuray.study.steps import Bench, Fetch, Selection, Step
from insuray.training.classifier import predict, train
from insuray.training.device import save_weights, seeded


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

    kind, lane, title = "trial", "tune", "Training classifiers"
    training: Training
    scored: Mapping[str, Selection]

    def identity(self) -> object:
        return [self.training.identity(), {split: images.name for split, images in self.scored.items()}]

    def needs(self) -> Sequence[Step | None]:
        return self.training.needs()

    def cost(self) -> tuple[float, float]:
        scored = sum(map(len, self.scored.values())) * len(self.training.classifier.scored_steps())
        return 0.1 + self.training.seconds(scored), 2000 + 4 * scored * len(self.training.classes)

    def run(self, bench: Bench) -> Output:
        started = time.perf_counter()
        classifier = self.training.classifier
        marks = set(classifier.scored_steps())
        evaluations = [
            [
                predict(network, bench.images(images).pixels, classifier.precision)
                for images in self.scored.values()
            ]
            for step, network in self.training.run(bench)
            if step in marks
        ]
        output = {
            f"scores/{split}": np.stack([made[at] for made in evaluations])
            for at, split in enumerate(self.scored)
        }
        if not all(np.isfinite(scores).all() for scores in output.values()):
            raise FloatingPointError("the trained network gives no finite answer. Lower classifier.lr.")
        return output | {"seconds": np.array(time.perf_counter() - started)}


@dataclass(frozen=True, eq=False)
class Judge(Step):
    """The weights of a trial's classifier after training on its real images alone."""

    kind, title = "judge", "Training filters"
    training: Training

    def identity(self) -> object:
        return self.training.identity()

    def needs(self) -> Sequence[Step | None]:
        return self.training.needs()

    def cost(self) -> tuple[float, float]:
        return self.training.seconds(), 9e7 if self.training.weights else 2e6

    def run(self, bench: Bench) -> Output:
        *_, (_, network) = self.training.run(bench)
        return save_weights(network)
