"""Classification metrics, on a whole split and with each of its groups left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Rows
from insuray.store.steps import Output

Metric = Literal[
    "accuracy", "f_measure", "balanced_accuracy", "caught", "box_ap", "box_map", "mask_ap", "mask_map"
]
Floats = NDArray[np.float64]
Predicted = NDArray[Any]
"""An answer for each evaluation and image. A metric is the mean over the evaluations."""


@dataclass(frozen=True)
class Answers:
    """The truth about one split. Classes and groups are numbered from 0."""

    targets: Rows
    groups: Rows
    classes: int
    positive: int | None
    metrics: ClassVar[tuple[Metric, ...]] = "accuracy", "f_measure", "balanced_accuracy"

    def read(self, output: Output) -> Predicted:
        """From what a classifier gave for the split: here, classes."""
        return np.asarray(output["scores"].argmax(axis=-1), np.min_scalar_type(self.classes))

    def labels(self, predicted: Predicted) -> Predicted:
        """The classes that they give to whole images."""
        return predicted

    def score(self, predicted: Predicted) -> Floats:
        """Each of `metrics`."""
        matrices = self.confusions(predicted)
        hits, called = np.diagonal(matrices, axis1=1, axis2=2).T, matrices.sum(axis=1).T
        return np.asarray(self._metrics(hits, called, self.support[:, None]).mean(axis=1))

    def score_without_each_group(self, predicted: Predicted) -> Floats:
        """An array by metric and by the group that is left out."""
        total = np.zeros((len(Answers.metrics), self.group_count))
        for row in self.labels(predicted):
            total += self._metrics(
                self._rest(row, row == self.targets), self._rest(row), self._support_of_rest
            )
        return total / len(predicted)

    def confusions(self, predicted: Predicted) -> Rows:
        """Counts by evaluation, true class and predicted class."""
        cells = [
            np.bincount(self.targets * self.classes + row, minlength=self.classes**2)
            for row in self.labels(predicted)
        ]
        return np.reshape(cells, (-1, self.classes, self.classes))

    def resolution(self, metric: Metric) -> float:
        """About how far one image can move the metric."""
        present = self.support[self.support > 0]
        return float(1 / (len(self.targets) if metric == "accuracy" else len(present) * present.min()))

    @cached_property
    def support(self) -> Rows:
        return np.bincount(self.targets, minlength=self.classes)

    @cached_property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def _support_of_rest(self) -> Floats:
        return self._rest(self.targets)

    def _rest(self, classes: Predicted, weights: NDArray[np.bool_] | None = None) -> Floats:
        """The count of each class outside each group."""
        cells = classes.astype(np.intp) * self.group_count + self.groups
        counts = np.bincount(cells, weights, self.classes * self.group_count).reshape(self.classes, -1)
        return np.asarray(counts.sum(axis=1, keepdims=True) - counts, float)

    def _metrics(self, hits: NDArray[Any], called: NDArray[Any], support: NDArray[Any]) -> Floats:
        """From counts by class. A mean over classes leaves out those that it is not defined for."""
        _, recall, f = class_scores(hits, called, support)
        mean_f = share(f.sum(axis=0), (called + support > 0).sum(axis=0))
        return np.stack(
            [
                share(hits.sum(axis=0), support.sum(axis=0)),
                mean_f if self.positive is None else f[self.positive],
                share(recall.sum(axis=0), (support > 0).sum(axis=0)),
            ]
        )


def class_scores(
    hits: NDArray[Any], called: NDArray[Any], support: NDArray[Any]
) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F = 2PR / (P + R)."""
    return share(hits, called), share(hits, support), share(2 * hits, called + support)


def share(part: NDArray[Any], whole: NDArray[Any]) -> Floats:
    """Of a count. A share of nothing is 0."""
    return np.asarray(part / np.maximum(whole, 1))
