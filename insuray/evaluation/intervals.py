"""Intervals that cover both seed noise and the finite test set.

Seeds and test groups are crossed random effects, as readers and cases are in the studies of Obuchowski and
Rockette (1995), whose estimator this is, with the constraint of Hillis (2007).
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import scipy  # Its parts load when they are first used, which `plan` and `predict` never do.

from insuray.evaluation.metrics import Floats

ALPHA = 0.05
Verdict = Literal["hurts", "helps", "no_gain", "inconclusive"]


class Scores(NamedTuple):
    """One metric of an arm, or a weighted sum of such. A seed that failed is NaN."""

    by_seed: Floats
    without_group: Floats
    """By seed and by the test group that is left out."""


def contrast(terms: Sequence[tuple[float, Scores]]) -> Scores:
    return Scores(*(np.asarray(sum(weight * scores[part] for weight, scores in terms)) for part in (0, 1)))


class Estimate(NamedTuple):
    effect: float
    seeds: int
    groups: int
    seed_variance: float
    """The part of the effect's variance that more seeds would shrink."""
    test_variance: float

    def half_width(self, comparisons: int = 1) -> float:
        """Of an interval that holds together with those of so many comparisons (Bonferroni)."""
        if self.seeds < 2 or self.groups < 2:
            return math.inf
        variance = self.seed_variance + self.test_variance
        if not variance:
            return 0
        spread = self.seed_variance**2 / (self.seeds - 1) + self.test_variance**2 / (self.groups - 1)
        return float(scipy.special.stdtrit(variance**2 / spread, 1 - ALPHA / 2 / comparisons)) * math.sqrt(
            variance
        )

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        half = self.half_width(comparisons)
        return self.effect - half, self.effect + half


def estimate(difference: Scores, resolution: float) -> Estimate:
    """`resolution` keeps the interval open where two arms happen to agree on every image of a small set."""
    done = np.isfinite(difference.by_seed)
    by_seed, without = difference.by_seed[done], difference.without_group[done]
    seeds, groups = without.shape
    if seeds < 2:
        return Estimate(float(by_seed[0]) if seeds else math.nan, seeds, groups, 0, 0)
    deviations = (without - without.mean(axis=1, keepdims=True)) * math.sqrt((groups - 1) / groups)
    jackknife = float(np.square(deviations.mean(axis=0)).sum())
    # Seeds also differ in which images they get wrong. Both estimates hold that part, so one gives it up.
    interaction = float(deviations.var(axis=0, ddof=1).sum()) / seeds
    seed_variance = max(float(by_seed.var(ddof=1)) / seeds, interaction)
    return Estimate(
        float(by_seed.mean()), seeds, groups, seed_variance, max(jackknife - interaction, resolution**2)
    )


def steadied(estimates: Sequence[Estimate]) -> list[Estimate]:
    """A few seeds can agree by luck, so none of these counts as less noisy than their mean."""
    noise = [each.seed_variance * each.seeds for each in estimates if each.seeds > 1]
    usual = sum(noise) / max(len(noise), 1)
    return [
        each._replace(seed_variance=max(each.seed_variance, usual / max(each.seeds, 1))) for each in estimates
    ]


def verdict(low: float, high: float, min_gain: float) -> Verdict:
    if high < 0:
        return "hurts"
    if low > 0:
        return "helps"
    return "no_gain" if high < min_gain else "inconclusive"


def what_would_settle(found: Estimate, comparisons: int, min_gain: float) -> str:
    """What would narrow the interval to a verdict, were the effect to stay as it is."""
    if found.seeds < 2 or found.groups < 2:
        return "more seeds (at least 2)" if found.seeds < 2 else "more test images (from other groups)"
    allowed = (
        max(found.effect, min_gain - found.effect) / float(scipy.special.ndtri(1 - ALPHA / 2 / comparisons))
    ) ** 2
    if found.test_variance < allowed * 0.8:
        seeds = found.seeds * found.seed_variance / (allowed - found.test_variance)
        return f"more seeds (about {max(math.ceil(seeds), found.seeds) + 2})"
    images = f"more test images (about {math.ceil(2 * found.test_variance / allowed)} times as many)"
    seeds = math.ceil(2 * found.seeds * found.seed_variance / allowed)
    return f"{images} and more seeds (about {seeds})" if seeds > found.seeds else images
