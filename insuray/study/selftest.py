"""The step that tests a classifier on generated images, as two of the papers do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import nn

from insuray.data.images import Images, Rows
from insuray.evaluation.metrics import Predicted, class_scores
from insuray.hashing import random_stream
from insuray.store.steps import Output
from insuray.study.steps import Bench, Step
from insuray.study.sweep import SelfTest
from insuray.study.trials import Supply, Training, Trial


@dataclass(frozen=True, eq=False)
class SelfTesting(Step):
    """For each test, its `metrics/...` and the `recall/...` of each class."""

    kind, title = "selftest", "Testing on generated images"
    settings: SelfTest
    training: Training
    supply: Supply | None
    """The images to split, in place of all that the arm trains on."""
    existing: Trial | None
    """A classifier of the real images, to test first and to train on from."""

    def identity(self) -> object:
        parts = self.supply and self.supply.identity(), self.existing and self.existing.name
        return [self.settings.fingerprint(), self.training.identity(), self.training.positive, *parts]

    def needs(self) -> Sequence[Step | None]:
        return [*self.training.needs(), *(self.supply.needs() if self.supply else ()), self.existing]

    def cost(self) -> tuple[float, float]:
        return (1 + (self.settings.folds or 0)) * self.training.seconds(), 3e3

    def run(self, bench: Bench) -> Output:
        real = bench.images(self.training.real)
        images = self.supply.images(bench, real) if self.supply else self.training.images(bench)
        # Shuffled, and then sorted by class: so every split has its share of each.
        order = random_stream(self.training.seed, "self test").permutation(len(images))
        images = images[order[np.argsort(images.labels[order], kind="stable")]]
        rows, share = np.arange(len(images)), self.settings.train
        held = rows[np.floor((rows + 1) * share + 1e-9) == np.floor(rows * share + 1e-9)]
        tests = {"generated": [held]}
        if folds := self.settings.folds:
            tests["generated_folds"] = [rows[fold::folds] for fold in range(min(folds, len(rows)))]
        output = self._scores("generated_before", images, self.existing.load(bench)) if self.existing else {}
        bench = replace(bench, advance=lambda done, own=bench.advance: own(done / (1 + (folds or 0))))  # type: ignore[misc]
        for name, parts in tests.items():
            scored = [self._scores(name, images[part], self._trained(bench, images, part)) for part in parts]
            output |= {
                key: np.ma.masked_invalid([own[key] for own in scored]).mean(axis=0).filled(np.nan)
                for key in scored[0]
            }
        return output

    def _trained(self, bench: Bench, images: Images, held: Rows) -> nn.Module:
        training, rest = self.training, images[np.delete(np.arange(len(images)), held)]
        network = (
            self.existing.load(bench) if self.existing else training.network(bench.load(training.weights))
        )
        for _ in training.teach(network, rest, len(rest), bench.advance):
            pass
        return network

    def _scores(self, name: str, images: Images, network: nn.Module) -> Output:
        answers = self.training.answers(images)
        predicted: Predicted = answers.read(self.training.answer(network, images))[None]
        (matrix,) = answers.confusions(predicted)
        recall = class_scores(matrix.diagonal(), matrix.sum(axis=0), answers.support)[1]
        return {
            f"metrics/{name}": answers.score(predicted),
            f"recall/{name}": np.where(answers.support > 0, recall, np.nan),
        }
