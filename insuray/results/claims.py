"""The `claims` table: whether each claim of the sweep holds."""

import math
from collections.abc import Sequence

import pandas as pd

from insuray.evaluation.claims import Claim
from insuray.evaluation.intervals import Estimate, contrast, estimate
from insuray.results.measures import Measures
from insuray.study.arms import Arm
from insuray.study.picking import pick

Terms = list[tuple[float, Arm]]
_COLUMNS = ["says", "protocol", "metric", "expect", "test_set", "effect", "low", "high", "outcome", "why"]


def claim_table(measures: Measures) -> pd.DataFrame:
    """Intervals hold together over the claims."""
    sweep, rows = measures.study.sweep, []
    for protocol in dict.fromkeys(arm.protocol for arm in measures.plan.arms):
        for claim in (claim for claim in sweep.claims if claim.protocol in (None, protocol)):
            found, why = _test(
                claim, [arm for arm in measures.plan.arms if arm.protocol == protocol], measures
            )
            low, high = found.interval(len(sweep.claims))
            stated = claim.says, protocol, claim.metric, claim.expect, claim.test_set
            rows.append(
                (*stated, found.effect, low, high, claim.outcome(low, high, sweep.verdicts.min_gain), why)
            )
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"why": "string"})


def _test(claim: Claim, arms: Sequence[Arm], measures: Measures) -> tuple[Estimate, str | None]:
    """The claim's effect, and any reason why it has no interval."""
    unknown = Estimate(math.nan, 0, 0, 0, 0)
    if claim.label and claim.label not in measures.study.dataset.classes:
        return unknown, f"The data has no class '{claim.label}'."
    if not (terms := _terms(claim, arms)):
        return unknown, "The sweep lacks the arms that it compares."
    scores = [(weight, measures.scores(claim, claim.metric, arm)) for weight, arm in terms]
    if claim.than_metric:
        scores += [(-weight, measures.scores(claim, claim.than_metric, arm)) for weight, arm in terms]
    found = estimate(contrast(scores), measures.resolution(claim))
    if isinstance(claim.than, float):
        found = found._replace(effect=found.effect - claim.than)
    return found, "It was measured on fewer than two seeds." if found.seeds < 2 else None


def _terms(claim: Claim, arms: Sequence[Arm]) -> Terms:
    """The claim's effect as a weighted sum of arms. It is empty if the study lacks any of them."""
    if claim.than_metric or isinstance(claim.than, float):
        terms = _mean(pick(arms, claim.arms), None)
    elif isinstance(claim.than, dict):
        baseline = "real" if claim.gains else None
        sides = [_mean(pick(arms, wanted), baseline) for wanted in (claim.arms, claim.than)]
        terms = [*sides[0], *((-claim.times * weight, arm) for weight, arm in sides[1])] if all(sides) else []
    else:
        terms = _mean(pick(arms, claim.arms), claim.than)
    present = {arm.name for arm in arms}
    return terms if all(arm.name in present for _, arm in terms) else []


def _mean(arms: Sequence[Arm], baseline: str | None) -> Terms:
    """Of the arms, or of their gains over their baselines of this name."""
    arms = [arm for arm in arms if baseline is None or baseline in arm.baselines()]
    own = [(1 / len(arms), arm) for arm in arms]
    return own + [(-weight, arm.baselines()[baseline]) for weight, arm in own] if baseline else own
