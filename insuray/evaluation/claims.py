"""A paper's claim, as a sweep states it, and when it counts as reproduced."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from insuray.evaluation.intervals import verdict
from insuray.evaluation.metrics import Metric
from insuray.settings import Settings

Outcome = Literal["reproduced", "contradicted", "inconclusive"]
Probed = Literal[
    "position_effect", "scale_effect", "angle_effect", "position_mean", "scale_mean", "angle_mean", "centre",
    "focus_1", "focus_2", "focus_grad_cam", "cover_1", "cover_2", "cover_grad_cam",
]  # fmt: skip
"""The measures that `sensitivity` gives."""
Quality = Literal[
    "kid",
    "density",
    "coverage",
    "fid",
    "inception_score",
    "psnr",
    "ssim",
    "variety",
    "pass_rate",
    "lowest_delta",
    "balance_step",
    "swing",
]
"""The measures of a pool."""
SELF_TESTS = "generated", "generated_before", "generated_gain", "generated_folds"
"""The test sets that `self_test` gives."""


class Claim(Settings):
    says: str
    metric: Literal[Metric, "seconds", "domain_error", "sorting_seconds", Probed, Quality] = "accuracy"
    label: str | None = None
    """The class that is measured, in place of the positive one or of all."""
    arms: dict[str, Any] = Field(default_factory=dict)
    """The settings that pick synthetic arms: a value, a list of values, or a `low` and a `high`."""
    expect: Literal["above", "below", "not_below"] = "above"
    than: Literal["real", "all_real", "unfiltered", "uniform"] | dict[str, Any] | float = "real"
    """Each arm's own baseline of that name, the arms that these settings pick, or a number."""
    times: float = Field(1, gt=0)
    """What the score of the second set of arms is multiplied by."""
    than_metric: Probed | None = None
    """Compare with another measure of the same arms, in place of other arms."""
    gains: bool = False
    """Compare two sets of arms by their gains over `real`, in place of their scores."""
    test_set: str = "test"
    protocol: Literal["default", "paper"] | None = None
    """The one under which it is tested. The default is each that the sweep has."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if self.than_metric and self.metric not in get_args(Probed):
            raise ValueError("has a than_metric, so its metric must be a measure of sensitivity too")
        if self.label and self.metric not in ("f_measure", "psnr", "ssim", "variety", "pass_rate"):
            raise ValueError("has a label, so its metric must be f_measure, psnr, ssim, variety or pass_rate")
        if self.times != 1 and not isinstance(self.than, dict):
            raise ValueError("has `times`, so its `than` must pick arms")
        return self

    def outcome(self, low: float, high: float, min_gain: float) -> Outcome:
        if self.metric.endswith("seconds") or self.metric in get_args(Quality):  # These are no shares.
            min_gain = 0
        if self.expect == "below":
            low, high = -high, -low
        if self.expect == "not_below":
            return "contradicted" if high < 0 else "reproduced" if low > -min_gain else "inconclusive"
        ruling = verdict(low, high, min_gain)
        return (
            "reproduced"
            if ruling == "helps"
            else "inconclusive"
            if ruling == "inconclusive"
            else "contradicted"
        )
