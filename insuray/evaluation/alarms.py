"""Alarms: where to put their threshold, and how many faults they then catch."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insuray.evaluation.metrics import Answers, Floats, Metric, Predicted
from insuray.store.steps import Output

FALSE_ALARMS = 0.05
_ANSWER = np.dtype([("label", np.uint16), ("score", np.float32)])


class Alarm(NamedTuple):
    """It sounds where the probability of the sought class is above the threshold."""

    threshold: float
    false_alarms: float
    """The rate that it was chosen for."""
    negatives: int
    """How many validation images or photos it was chosen on."""

    @classmethod
    def chosen(cls, negatives: NDArray[Any], rate: float) -> Alarm:
        """The conformal quantile: a new negative passes it with at most that chance, if there are enough."""
        place = min(math.ceil(round((len(negatives) + 1) * (1 - rate), 9)), len(negatives))
        return cls(float(np.sort(negatives)[place - 1]), rate, len(negatives))


@dataclass(frozen=True)
class AlarmAnswers(Answers):
    """`caught` is the share of the positives that score above all but 5% of the negatives."""

    metrics: ClassVar[tuple[Metric, ...]] = (*Answers.metrics, "caught")

    def read(self, output: Output) -> Predicted:
        answers = np.empty(output["scores"].shape[:-1], _ANSWER)
        answers["label"], answers["score"] = super().read(output), output["scores"][..., self.positive]
        return answers

    def labels(self, predicted: Predicted) -> Predicted:
        return predicted["label"]

    def score(self, predicted: Predicted) -> Floats:
        return np.append(super().score(predicted), self._caught(predicted, self.groups >= 0))

    def score_without_each_group(self, predicted: Predicted) -> Floats:
        rests = [self._caught(predicted, self.groups != group) for group in range(self.group_count)]
        return np.vstack([super().score_without_each_group(predicted), rests])

    def _caught(self, predicted: Predicted, kept: NDArray[np.bool_]) -> float:
        sought = self.targets == self.positive
        positives, negatives = (predicted["score"][:, kept & own] for own in (sought, ~sought))
        if not positives.size or not negatives.size:
            return 0
        return float(
            (
                positives > np.quantile(negatives, 1 - FALSE_ALARMS, axis=1, keepdims=True, method="higher")
            ).mean()
        )
