"""A recommendation in plain words."""

from collections.abc import Iterator

import pandas as pd

from insuray.evaluation.scorebook import Judgement
from insuray.report.tables import METRIC_NAMES
from insuray.results.axes import in_words
from insuray.results.recommendation import Recommendation
from insuray.study.plan import Study


def advise(study: Study, found: Recommendation, grid: pd.DataFrame, verdicts: pd.DataFrame) -> Iterator[str]:
    """Paragraphs, of which the first is the answer."""
    axes, metric = study.axes, METRIC_NAMES[study.metric]
    if not (chosen := found.chosen) or not found.best_control:
        yield _why_no_verdict(grid)
        for best in found.arms():
            mean = grid.loc[grid["arm"] == best.name, f"test_{study.metric}"].mean()
            yield f"Best on validation: {in_words(best, axes)}. Its test {metric} is {mean:.1%}."
        return
    for test_set, judged in found.judged.items():
        against_best = judged[found.best_control.name]
        own = judged.get(chosen.without_source().name, against_best)
        answer = _answer(in_words(chosen, axes), in_words(found.best_control, axes), own, against_best)
        yield f"On '{test_set}': {answer}" if len(found.judged) > 1 else answer
        gains = "; ".join(f"{_gain(judged[arm.name])} over {in_words(arm, axes)}" for arm in found.controls)
        yield f"That arm's gain in test {metric}, in points, with 95% intervals: {gains}."
        alike = verdicts[
            verdicts[["test_set", "metric", "baseline"]].eq([test_set, study.metric, "real"]).all(axis=1)
        ]
        if own.verdict == "helps":
            yield _worth(alike.loc[alike["arm"] == chosen.name, "worth"].dropna().tolist())
        if len(alike) > 1:
            counts = ", ".join(
                f"{count} {verdict}" for verdict, count in alike["verdict"].value_counts().items()
            )
            yield f"Verdicts on all arms, each against the same training without its source: {counts}."
    trained = grid[grid["arm"] == chosen.name].iloc[0]
    yield (
        f"The synthetic arm trains on {trained['n_real']} real and {trained['n_synthetic']} synthetic "
        f"images. Choosing it took {len(study.dataset.rows('val'))} more labelled images, for validation, "
        "and no test image."
    )


def _why_no_verdict(grid: pd.DataFrame) -> str:
    if (grid["protocol"] == "paper").all():
        return "This study follows a paper's protocol, which leaks, so it gives no verdict."
    for kind, present in (
        ("synthetic images", grid["source"] != "none"),
        ("controls", grid["source"] == "none"),
    ):
        if not present.any():
            return f"The sweep has no {kind}, so there is no verdict."
    return "Too many trials failed for a verdict."


def _answer(arm: str, control: str, own: Judgement, against_best: Judgement) -> str:
    """Synthetic images are advised only if they also beat the control that is best on validation."""
    best = f"The best synthetic arm on validation, {arm},"
    match own.verdict, against_best.verdict:
        case "helps", "helps":
            return f"Synthetic images help. Use {arm}."
        case "helps", "inconclusive":
            return (
                f"Use {control} for now. {best} beats the same training without it, but is not shown to beat "
                f"that. It would take {against_best.settle}."
            )
        case "helps", _:
            return f"Use {control}. {best} beats the same training without it, but does not beat that."
        case "inconclusive", "inconclusive" | "helps":
            return (
                f"Nothing is shown to help, so use {control} for now. {best} is inconclusive. "
                f"To settle it would take {own.settle}."
            )
        case _, "hurts":
            return f"Nothing helped. Use {control}. {best} does worse than that."
    return f"Nothing helped. Use {control}. {best} gives no gain that matters."


def _gain(judged: Judgement) -> str:
    if judged.seeds < 2:
        return f"{100 * judged.effect:+.1f} (one seed gives no interval)"
    return f"{100 * judged.effect:+.1f} ({100 * judged.low:+.1f} to {100 * judged.high:+.1f})"


def _worth(images: list[float]) -> str:
    if images:
        return f"Its gain over the same training without it is worth about {images[0]:.0f} more real images."
    return (
        "Its worth in real images is not known: the study's real-only learning curve does not reach so high."
    )
