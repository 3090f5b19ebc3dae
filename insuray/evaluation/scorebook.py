"""What every arm predicted, and the comparisons that follow from it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from insuray.evaluation.intervals import (
    Estimate,
    Scores,
    contrast,
    estimate,
    steadied,
    verdict,
    what_would_settle,
)
from insuray.evaluation.metrics import Answers, Metric, Predicted


class Comparison(NamedTuple):
    arm: str
    baseline: str


class Judgement(NamedTuple):
    effect: float
    low: float
    high: float
    verdict: str
    settle: str | None
    seeds: int


class Scorebook:
    def __init__(self, answers: Mapping[str, Answers], seeds: Sequence[int]) -> None:
        self.answers, self.seeds = answers, seeds
        self.metrics = next(iter(answers.values())).metrics
        self.predicted: dict[tuple[str, str], dict[int, Predicted]] = defaultdict(dict)
        """By arm and test set, and then by seed."""
        # Baselines come up again and again, but all arms together would not fit in memory.
        self.scores = lru_cache(maxsize=32)(self._scores)

    def _scores(self, arm: str, test_set: str) -> dict[Metric, Scores]:
        answers = self.answers[test_set]
        by_seed = np.full((len(self.metrics), len(self.seeds)), np.nan)
        without = np.zeros((*by_seed.shape, answers.group_count))
        for at, seed in enumerate(self.seeds):
            if (predicted := self.predicted[arm, test_set].get(seed)) is not None:
                by_seed[:, at], without[:, at] = (
                    answers.score(predicted),
                    answers.score_without_each_group(predicted),
                )
        return {metric: Scores(by_seed[at], without[at]) for at, metric in enumerate(self.metrics)}

    def estimates(
        self, comparisons: Sequence[Comparison], test_set: str
    ) -> dict[Metric, dict[Comparison, Estimate]]:
        """For those comparisons whose two arms both finished some seed."""
        by_baseline: dict[tuple[Metric, str], dict[Comparison, Estimate]] = defaultdict(dict)
        for comparison in sorted(comparisons, key=lambda comparison: comparison.baseline):
            own, base = (self.scores(name, test_set) for name in comparison)
            for metric in self.metrics:
                difference = contrast([(1, own[metric]), (-1, base[metric])])
                if (found := estimate(difference, self.answers[test_set].resolution(metric))).seeds:
                    by_baseline[metric, comparison.baseline][comparison] = found
        estimates: dict[Metric, dict[Comparison, Estimate]] = {metric: {} for metric in self.metrics}
        for (metric, _), family in by_baseline.items():
            estimates[metric].update(zip(family, steadied(list(family.values())), strict=True))
        return estimates


def judge(found: Estimate, comparisons: int, min_gain: float) -> Judgement:
    low, high = found.interval(comparisons)
    ruling = verdict(low, high, min_gain)
    settle = what_would_settle(found, comparisons, min_gain) if ruling == "inconclusive" else None
    return Judgement(found.effect, max(low, -1.0), min(high, 1.0), ruling, settle, found.seeds)
