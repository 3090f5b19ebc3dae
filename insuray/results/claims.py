"""The `claims` table: whether each claim of the sweep holds."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from insuray.evaluation.claims import Claim
from insuray.evaluation.intervals import Estimate, Scores, contrast, estimate
from insuray.evaluation.scorebook import Scorebook
from insuray.results.domains import Sorting
from insuray.results.scoring import by_arm_and_seed
from insuray.study.arms import Arm
from insuray.study.picking import pick
from insuray.study.plan import Plan, Study

Terms = list[tuple[float, Arm]]
_COLUMNS = ["says", "protocol", "metric", "expect", "test_set", "effect", "low", "high", "outcome", "why"]


def claim_table(study: Study, plan: Plan, book: Scorebook, sortings: Mapping[str, Sorting]) -> pd.DataFrame:
    """Intervals hold together over the claims. `sortings` are by pool."""
    claims, rows, cells = study.sweep.claims, [], by_arm_and_seed(plan.cells)

    def sorting_scores(arm: Arm, metric: str) -> Scores:
        draws = [cells[arm.name, seed][0].draw for seed in book.seeds]
        found = [sortings.get(draw.pool) if draw else None for draw in draws]
        wrong = np.array(
            [each.wrong if each else [math.nan] * len(study.domain_labels) for each in found], float
        )
        if metric == "sorting_seconds" or wrong.shape[1] < 2:
            seconds = np.array(
                [each.seconds if each and metric == "sorting_seconds" else math.nan for each in found]
            )
            return Scores(seconds, np.zeros((len(found), 2)))
        return Scores(wrong.mean(axis=1), (wrong.sum(axis=1, keepdims=True) - wrong) / (wrong.shape[1] - 1))

    def measure(claim: Claim) -> tuple[Callable[[Arm], Scores], float]:
        if (metric := claim.metric) == "domain_error" or metric == "sorting_seconds":
            resolution = 1 / max(len(study.domain_labels), 1) if metric == "domain_error" else 0
            return lambda arm: sorting_scores(arm, metric), resolution
        return lambda arm: book.scores(arm.name, claim.test_set)[metric], book.answers[
            claim.test_set
        ].resolution(metric)

    for protocol in dict.fromkeys(arm.protocol for arm in plan.arms):
        arms = [arm for arm in plan.arms if arm.protocol == protocol]
        for claim in claims:
            found = Estimate(math.nan, 0, 0, 0, 0)
            if terms := _terms(claim, arms):
                scores, resolution = measure(claim)
                found = estimate(contrast([(weight, scores(arm)) for weight, arm in terms]), resolution)
            low, high = found.interval(len(claims))
            why = (
                "The sweep lacks the arms that it compares."
                if not terms
                else "It was measured on fewer than two seeds."
                if found.seeds < 2
                else None
            )
            outcome = claim.outcome(low, high, study.sweep.verdicts.min_gain)
            rows.append(
                (
                    claim.says,
                    protocol,
                    claim.metric,
                    claim.expect,
                    claim.test_set,
                    found.effect,
                    low,
                    high,
                    outcome,
                    why,
                )
            )
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"why": "string"})


def _terms(claim: Claim, arms: Sequence[Arm]) -> Terms:
    """The claim's effect as a weighted sum of arms. It is empty if the study lacks any of them."""
    if isinstance(claim.than, dict):
        baseline = "real" if claim.gains else None
        sides = [_mean(pick(arms, wanted), baseline) for wanted in (claim.arms, claim.than)]
        terms = [*sides[0], *((-weight, arm) for weight, arm in sides[1])] if all(sides) else []
    else:
        terms = _mean(pick(arms, claim.arms), claim.than)
    present = {arm.name for arm in arms}
    return terms if all(arm.name in present for _, arm in terms) else []


def _mean(arms: Sequence[Arm], baseline: str | None) -> Terms:
    """Of the arms, or of their gains over their baselines of this name."""
    arms = [arm for arm in arms if baseline is None or baseline in arm.baselines()]
    own = [(1 / len(arms), arm) for arm in arms]
    return own + [(-weight, arm.baselines()[baseline]) for weight, arm in own] if baseline else own
