"""A paper's claim, as a sweep states it, and when it counts as reproduced."""

from typing import Any, Literal

from pydantic import Field

from insuray.evaluation.intervals import verdict
from insuray.evaluation.metrics import Metric
from insuray.settings import Settings

Outcome = Literal["reproduced", "contradicted", "inconclusive"]


class Claim(Settings):
    says: str
    metric: Literal[Metric, "domain_error", "sorting_seconds"] = "accuracy"
    arms: dict[str, Any] = Field(default_factory=dict)
    """The settings that pick synthetic arms: a value, a list of values, or a `low` and a `high`."""
    expect: Literal["above", "below", "not_below"] = "above"
    than: Literal["real", "all_real", "unfiltered"] | dict[str, Any] = "real"
    """Each arm's own baseline of that name, or the arms that these settings pick."""
    gains: bool = False
    """Compare two sets of arms by their gains over `real`, in place of their scores."""
    test_set: str = "test"

    def outcome(self, low: float, high: float, min_gain: float) -> Outcome:
        if self.expect == "below":
            low, high = -high, -low
        if self.expect == "not_below":
            return "contradicted" if high < 0 else "reproduced" if low > -min_gain else "inconclusive"
        ruling = verdict(low, high, 0 if self.metric == "sorting_seconds" else min_gain)
        return (
            "reproduced"
            if ruling == "helps"
            else "inconclusive"
            if ruling == "inconclusive"
            else "contradicted"
        )
