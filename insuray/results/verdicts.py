"""The `verdicts` table: every synthetic arm against each of its baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from insuray.evaluation.metrics import Metric
from insuray.evaluation.scorebook import Comparison, Judgement, Scorebook, judge
from insuray.evaluation.worth import worth
from insuray.study.arms import Arm
from insuray.study.sweep import Mix

Curves = dict[tuple[str, Metric], dict[int, float]]


def verdict_table(
    arms: Sequence[Arm], described: pd.DataFrame, book: Scorebook, min_gain: float
) -> pd.DataFrame:
    by_name = {arm.name: arm for arm in arms}
    kinds = {
        Comparison(arm.name, baseline.name): kind
        for arm in arms
        if arm.protocol != "paper"
        for kind, baseline in arm.baselines().items()
        if baseline.name in by_name
    }
    n_real: dict[str, int] = dict(zip(described.index, described["n_real"], strict=True))
    learners = {arm.name: _learner(arm) for arm in arms if not arm.settings}
    rows = []
    for test_set in book.answers:
        curves = _learning_curves(learners, n_real, book, test_set)
        for metric, estimates in book.estimates(list(kinds), test_set).items():
            for pair in filter(estimates.__contains__, kinds):
                judged = judge(estimates[pair], len(estimates), min_gain)
                curve = curves[learners[pair.baseline], metric] if kinds[pair] == "real" else {}
                images = worth(curve, n_real[pair.arm], judged.effect)
                rows.append((pair.arm, test_set, kinds[pair], metric, *judged, images, pair.baseline))
    columns = ["arm", "test_set", "baseline", "metric", *Judgement._fields, "worth", "baseline_arm"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns, "string") | _NUMBERS)
    return table.join(described, on="arm")[[*described.columns, *columns[1:], "arm"]]


_NUMBERS = {**dict.fromkeys(("effect", "low", "high", "worth"), "float64"), "seeds": "int64"}


def _learner(control: Arm) -> str:
    """Equal for controls that differ only in how many real images they have."""
    return replace(control, mix=Mix()).name


def _learning_curves(
    learners: dict[str, str], n_real: dict[str, int], book: Scorebook, test_set: str
) -> Curves:
    curves: Curves = defaultdict(dict)
    for name, learner in learners.items():
        if predictions := book.predicted[name, test_set].values():
            means = np.mean([book.answers[test_set].score(predicted) for predicted in predictions], axis=0)
            for metric, mean in zip(book.metrics, means, strict=True):
                curves[learner, metric][n_real[name]] = mean
    return curves
