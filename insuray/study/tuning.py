"""Chooses a generator's settings from its `tune`, on validation images and with a seed of its own."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from insuray.errors import UserError
from insuray.sources.source import Gan, by_game
from insuray.store.steps import Store
from insuray.study.arms import Arm, distinct
from insuray.study.planner import Planner
from insuray.study.pools import Draw
from insuray.study.quality import Inspect
from insuray.study.search import SEARCH_SEED
from insuray.study.steps import Step
from insuray.study.synthesis import Audition, Fit
from insuray.study.validation import validate

_MOST = 200
_OUTCOMES = ("trained", "collapsed", "diverged", "failed")
"""From the best."""


class Result(NamedTuple):
    outcome: str
    kid: float
    distance: float
    """That of the checkpoint that was kept. It decides where there is no KID."""


@dataclass(frozen=True)
class Entrant:
    values: dict[str, object]
    gan: Gan
    fit: Audition
    inspect: Inspect | None

    def result(self, store: Store) -> Result:
        if not store.has(self.fit.name):
            return Result("failed", math.nan, math.nan)
        own = by_game(store.load(self.fit.name, without=("weights/",))).values()
        kept = [game["distance"][game["step"] == game["kept"]] for game in own]
        measured = store.load(self.inspect.name) if self.inspect and store.has(self.inspect.name) else {}
        return Result(
            max((str(game["outcome"]) for game in own), key=_OUTCOMES.index),
            float(measured.get("value/kid", math.nan)),
            sum(float(at[0]) if len(at) else math.nan for at in kept) / len(kept),
        )


class Tuning:
    def __init__(self, arms: Sequence[Arm], planner: Planner) -> None:
        self._arms, self._store = arms, planner.store
        self.contests = {arm.name: _entrants(arm, planner) for arm in arms}
        """By arm. It is empty for one that has nothing to tune."""

    def wanted(self) -> list[Step]:
        entrants = [entrant for contest in self.contests.values() for entrant in contest]
        return [*(own.fit for own in entrants), *(own.inspect for own in entrants if own.inspect)]

    def winner(self, arm: Arm) -> Entrant:
        """Before any has been trained, the first."""

        def rank(entrant: Entrant) -> tuple[float, ...]:
            outcome, *scores = entrant.result(self._store)
            return _OUTCOMES.index(outcome), *(math.inf if math.isnan(score) else score for score in scores)

        return min(self.contests[arm.name], key=rank)

    def settled(self) -> list[Arm]:
        return distinct(
            replace(arm, settings=self.winner(arm).gan) if self.contests[arm.name] else arm
            for arm in self._arms
        )


def _entrants(arm: Arm, planner: Planner) -> list[Entrant]:
    gan, key = arm.settings, f"sources.{arm.source}.tune"
    if not isinstance(gan, Gan) or not gan.tune:
        return []
    if (count := math.prod(map(len, gan.tune.values()))) > _MOST:
        raise UserError(f"{key} has {count:,} candidates, and the limit is {_MOST}. Shorten a list.")
    entrants = []
    for choice in itertools.product(*gan.tune.values()):
        values = dict(zip(gan.tune, choice, strict=True))
        candidate = validate(type(gan), gan.model_dump() | values | {"tune": {}}, key, Path.cwd())
        draw = planner.trial(replace(arm, settings=candidate.unfiltered()), SEARCH_SEED, 0).training.synthetic
        if not isinstance(draw, Draw):  # The ratio rounds to no image.
            return []
        turn, fit = draw.turns[0], draw.turns[0].sample.fit
        assert isinstance(fit, Fit)
        audition = Audition(fit.gan, fit.feed, fit.weights)
        inspect = planner.inspect(turn, ["dinov2"]) if "dinov2" in planner.describers else None
        entrants.append(Entrant(values, candidate, audition, inspect))
    return entrants
