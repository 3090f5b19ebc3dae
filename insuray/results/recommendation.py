"""Chooses an arm on validation, judges it on each test set, and says what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from insuray.evaluation.scorebook import Comparison, Judgement, judge
from insuray.results.axes import in_words
from insuray.results.scoring import Scoring
from insuray.study.arms import Arm, distinct
from insuray.study.plan import Plan, Study

METRIC_WORDS = {"accuracy": "accuracy", "f_measure": "F-measure", "balanced_accuracy": "balanced accuracy"}
_COLUMNS = ["test_set", "metric", "control", *Judgement._fields, "arm", "control_arm"]


@dataclass(frozen=True)
class Recommendation:
    paragraphs: Sequence[str]
    """The first is the answer."""
    arms: Sequence[Arm]
    """The chosen arm, and then its controls."""
    table: pd.DataFrame


def recommend(study: Study, plan: Plan, scoring: Scoring, verdicts: pd.DataFrame) -> Recommendation:
    axes, grid, nothing = list(study.grid.axes), scoring.grid, pd.DataFrame(columns=_COLUMNS)
    # An arm is not to win on the seeds that happened to finish.
    on_validation = grid.groupby("arm", sort=False)[f"val_{study.metric}"].agg(
        lambda scores: scores.mean(skipna=False)
    )
    scores = on_validation.dropna().to_dict()
    finished = [arm for arm in plan.arms if arm.name in scores]
    ranked = sorted(finished, key=lambda arm: -round(scores[arm.name], 12))
    if not ranked:
        return Recommendation(
            ["No arm finished all its trials, so there is nothing to recommend."], [], nothing
        )
    if not (ranked := [arm for arm in ranked if arm.protocol != "paper"]):
        return Recommendation(
            ["This study follows a paper's protocol, which leaks, so it gives no verdict."], [], nothing
        )
    chosen = next((arm for arm in ranked if arm.settings), None)
    best_control = next((arm for arm in ranked if not arm.settings), None)
    if not chosen or not best_control:
        lacking = "controls" if chosen else "synthetic images"
        best = ranked[0]
        mean = grid.loc[grid["arm"] == best.name, f"test_{study.metric}"].mean()
        score = f"Its test {METRIC_WORDS[study.metric]} is {mean:.1%}."
        text = (
            f"No arm with {lacking} finished"
            if (grid["status"] == "failed").any()
            else f"The sweep has no {lacking}"
        )
        return Recommendation(
            [f"{text}, so there is no verdict.", f"Best on validation: {in_words(best, axes)}. {score}"],
            [best],
            nothing,
        )

    controls = [
        arm
        for arm in distinct([chosen.without_source(), *chosen.controls(), best_control])
        if arm.name in scores
    ]
    rows, paragraphs = [], []
    for test_set in study.dataset.test_sets:
        judged = _judge(chosen, controls, ranked, study, scoring, test_set)
        rows += [
            (test_set, study.metric, in_words(arm, axes), *judged[arm.name], chosen.name, arm.name)
            for arm in controls
        ]
        answer = _answer(chosen, best_control, judged, axes)
        if len(study.dataset.test_sets) > 1:
            answer = f"On '{test_set}': {answer}"
        gains = [f"{_gain(judged[arm.name])} over {in_words(arm, axes)}" for arm in controls]
        paragraphs += [
            answer,
            f"Its {METRIC_WORDS[study.metric]}, in points, with 95% intervals: {'; '.join(gains)}.",
        ]
        own = verdicts[
            (verdicts["test_set"] == test_set)
            & (verdicts["metric"] == study.metric)
            & (verdicts["baseline"] == "real")
        ]
        paragraphs += _worth(chosen, judged, own) + _others(chosen, own)
    trained = grid[grid["arm"] == chosen.name].iloc[0]
    paragraphs.append(
        f"That arm trains on {trained['n_real']} real and {trained['n_synthetic']} synthetic images, and was chosen on "
        f"{len(study.dataset.rows('val'))} more labelled ones, for validation. No test image took part in the choice."
    )
    return Recommendation(paragraphs, [chosen, *controls], pd.DataFrame(rows, columns=_COLUMNS))


def _judge(
    chosen: Arm, controls: Sequence[Arm], ranked: Sequence[Arm], study: Study, scoring: Scoring, test_set: str
) -> dict[str, Judgement]:
    """The chosen arm never saw the test set, so its intervals need no correction for the others."""
    # The next best arms take part only in telling how noisy seeds are.
    peers = [
        arm for arm in ranked if arm.settings and arm.without_source().name == chosen.without_source().name
    ][:8]
    pairs = [Comparison(arm.name, control.name) for control in controls for arm in peers]
    estimates = scoring.book.estimates(pairs, test_set)[study.metric]
    min_gain = study.sweep.verdicts.min_gain
    return {arm.name: judge(estimates[Comparison(chosen.name, arm.name)], 1, min_gain) for arm in controls}


def _answer(chosen: Arm, best_control: Arm, judged: Mapping[str, Judgement], axes: Sequence[str]) -> str:
    arm, control = in_words(chosen, axes), in_words(best_control, axes)
    against_best = judged[best_control.name]
    own = judged.get(chosen.without_source().name, against_best)
    if own.verdict == against_best.verdict == "helps":
        return f"Synthetic images help. Use {arm}."
    best = f"The best synthetic arm on validation, {arm},"
    if own.verdict == "helps":
        if against_best.verdict == "inconclusive":
            return f"Use {control} for now. {best} beats the same training without it, but is not shown to beat that. To settle it: {against_best.settle}."
        return f"Use {control}. {best} beats the same training without it, but not that."
    if own.verdict == "inconclusive" and against_best.verdict in ("inconclusive", "helps"):
        return f"Nothing is shown to help, so use {control} for now. {best} is inconclusive. To settle it: {own.settle}."
    return f"Nothing helped. Use {control}. {best} {'does worse' if against_best.verdict == 'hurts' else 'gives no gain that matters'}."


def _gain(judged: Judgement) -> str:
    interval = (
        f"{100 * judged.low:+.1f} to {100 * judged.high:+.1f}"
        if judged.seeds > 1
        else "no interval from one seed"
    )
    return f"{100 * judged.effect:+.1f} ({interval})"


def _worth(chosen: Arm, judged: Mapping[str, Judgement], verdicts: pd.DataFrame) -> list[str]:
    own = judged.get(chosen.without_source().name)
    if not own or own.verdict != "helps":
        return []
    images = verdicts.loc[verdicts["arm"] == chosen.name, "worth"].dropna()
    if images.empty:
        return [
            "What that is worth in real images is not known: no real-only arm of the study, with more images, gained as much."
        ]
    return [
        f"The gain over the same training without it is worth about {images.iloc[0]:.0f} more real images."
    ]


def _others(chosen: Arm, verdicts: pd.DataFrame) -> list[str]:
    if len(verdicts) < 2:
        return []
    counts = ", ".join(f"{verdict} {count}" for verdict, count in verdicts["verdict"].value_counts().items())
    return [
        f"Verdicts of all {len(verdicts)} synthetic arms, each against the same training without its source: {counts}."
    ]
