"""Chooses an arm on validation, and judges it against its controls on each test set."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from insuray.evaluation.scorebook import Comparison, Judgement, Scorebook, judge
from insuray.study.arms import Arm, distinct
from insuray.study.plan import Study

_PEERS = 8
"""How many of the best arms take part in telling how noisy seeds are."""


@dataclass(frozen=True)
class Recommendation:
    chosen: Arm | None
    """The synthetic arm that is best on validation."""
    best_control: Arm | None
    controls: Sequence[Arm] = ()
    judged: dict[str, dict[str, Judgement]] = field(default_factory=dict)
    """The chosen arm, by test set and then against each control."""

    def arms(self) -> list[Arm]:
        return distinct(arm for arm in (self.chosen, *self.controls, self.best_control) if arm)

    def advised(self) -> Arm | None:
        """The chosen arm if it beats its own control and the best one on every test set, or else that one."""
        if not self.chosen or not self.best_control:
            return self.chosen or self.best_control
        rivals = self.chosen.without_source().name, self.best_control.name
        verdicts = [
            judged[name].verdict for judged in self.judged.values() for name in rivals if name in judged
        ]
        return self.chosen if set(verdicts) == {"helps"} else self.best_control

    def table(self) -> pd.DataFrame:
        arm = self.chosen and self.chosen.name
        rows = [
            (arm, test_set, control, *judgement)
            for test_set, judgements in self.judged.items()
            for control, judgement in judgements.items()
        ]
        return pd.DataFrame(rows, columns=["arm", "test_set", "control", *Judgement._fields])


def recommend(study: Study, arms: Sequence[Arm], grid: pd.DataFrame, book: Scorebook) -> Recommendation:
    # An arm with a failed trial is out, or it could win on the seeds that happened to finish.
    on_validation = grid.groupby("arm")[f"val_{study.metric}"]
    scores = on_validation.mean()[on_validation.count() == on_validation.size()].round(12).to_dict()
    eligible = [arm for arm in arms if arm.name in scores and arm.protocol != "paper"]
    # A small validation set can give several arms full marks. Augmentation is then the safer choice.
    ranked = sorted(eligible, key=lambda arm: (-scores[arm.name], arm.classifier.augment == "none"))
    chosen = next((arm for arm in ranked if arm.settings), None)
    # Leaving real images out can win on validation by luck, but is no advice to give.
    n_real = grid.groupby("arm")["n_real"].max()
    plain = [arm for arm in ranked if not arm.settings]
    best_control = max(plain, key=lambda arm: n_real[arm.name], default=None)
    if not chosen or not best_control:
        return Recommendation(chosen, best_control)

    own = chosen.without_source()
    controls = [arm for arm in distinct([own, *chosen.controls(), best_control]) if arm.name in scores]
    peers = [arm for arm in ranked if arm.settings and arm.without_source().name == own.name][:_PEERS]
    pairs = [Comparison(arm.name, control.name) for control in controls for arm in peers]
    judged = {}
    for test_set in study.dataset.test_sets:
        estimates = book.estimates(pairs, test_set)[study.metric]
        # The choice never saw the test set, so it is one comparison, with no correction for the others.
        judged[test_set] = {
            arm.name: judge(estimates[Comparison(chosen.name, arm.name)], 1, study.sweep.verdicts.min_gain)
            for arm in controls
        }
    return Recommendation(chosen, best_control, controls, judged)
