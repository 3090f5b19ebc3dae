"""The columns that tell arms apart, and the same in words."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from insuray.study.arms import Arm
from insuray.study.plan import Plan
from insuray.study.trials import Training


def describe_arms(plan: Plan, axes: Sequence[str]) -> pd.DataFrame:
    """A row for each arm, indexed by its name. Where folds differ in size, counts are those of the first."""
    trainings = {cell.arm.name: cell.trial.training for cell in plan.cells if cell.fold == 0}
    table = pd.DataFrame(
        {
            "protocol": [arm.protocol for arm in plan.arms],
            "source": [arm.source for arm in plan.arms],
            "mode": [arm.mix.mode for arm in plan.arms],
            "ratio": [_ratio(arm, trainings[arm.name]) for arm in plan.arms],
            "n_real": [len(trainings[arm.name].real) for arm in plan.arms],
            "n_synthetic": [len(trainings[arm.name].synthetic or ()) for arm in plan.arms],
        }
    )
    for key in dict.fromkeys(["mix.real", "classifier.augment", *axes]):
        table[key] = _column([arm.value(key) for arm in plan.arms])
    return table.set_index(pd.Index([arm.name for arm in plan.arms], name="arm"))


def _ratio(arm: Arm, training: Training) -> float:
    return len(training.synthetic or ()) / len(training.real) if arm.mix.count else float(arm.mix.ratio)


def in_words(arm: Arm, axes: Sequence[str]) -> str:
    told = ("mix.ratio", "mix.count", "mix.mode", "classifier.augment", "protocol")
    rest = [
        f"{key} {f'{value:g}' if isinstance(value, float) else _text(value)}"
        for key in axes
        if key not in told and (value := arm.value(key)) is not None
    ]
    augmented = arm.classifier.augment != "none"
    if arm.settings:
        share = "replacing {:g}% of the real images" if arm.mix.mode == "replace" else "adding {:g}%"
        counted = {
            "fill": f"filling each class to {arm.mix.count}",
            "add": f"adding {arm.mix.count} to each class",
        }
        share = counted.get(arm.mix.mode, share)
        words = (
            f"'{arm.source}' {share.format(100 * arm.mix.ratio)}" + ", with ordinary augmentation" * augmented
        )
    else:
        words = "ordinary augmentation" if augmented else "real images only"
        rest += [f"{100 * arm.mix.ratio:g}% of them dropped"] * bool(arm.mix.ratio)
    return f"{words} ({', '.join(rest)})" if rest else words


def _column(values: Sequence[Any]) -> pd.Series[Any]:
    """Numbers stay numbers if all are. A setting that does not apply to an arm is missing there."""
    kinds = {type(value) for value in values if value is not None}
    for kind, dtype in ((bool, "boolean"), (int, "Int64"), (float, "float64")):
        if kinds == {kind}:
            return pd.Series(values, dtype=dtype)
    return pd.Series([None if value is None else _text(value) for value in values], dtype="string")


def _text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
