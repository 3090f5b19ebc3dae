"""Chooses one arm from the axes of a sweep, on validation images and with a seed of its own."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from insuray.errors import UserError
from insuray.evaluation.metrics import Answers, Metric
from insuray.sources.source import Gan
from insuray.store.steps import Output
from insuray.study.arms import NO_SOURCE, Arm
from insuray.study.grid import Grid, Range
from insuray.study.planner import Planner
from insuray.study.steps import Bench, Step, stages
from insuray.study.sweep import Search
from insuray.study.trials import Trial

SEARCH_SEED = -1
"""No sweep can name it, so the winner's seeds are always fresh."""
RUNGS = 8
"""How often a candidate is scored as it trains."""
Point = Mapping[str, float]
"""A value from each range, and an index into each list."""


class Candidate(NamedTuple):
    point: Point
    rungs: int
    score: float
    problem: str | None = None


def corners(grid: Grid, ends: Sequence[str] = ("low", "high")) -> Grid:
    """The grid with each range turned into a list of its ends."""
    ranges = {key: axis for key, axis in grid.axes.items() if isinstance(axis, Range)}
    return (
        grid.pinned({key: [getattr(axis, end) for end in ends] for key, axis in ranges.items()})
        if ranges
        else grid
    )


@dataclass(frozen=True, eq=False)
class Searching(Step):
    """A cluster draws points from `space`, runs `probe` on each, and stores what `record` makes of them."""

    kind, lane, title = "search", "tune", "Searching"
    settings: Search
    grid: Grid
    planner: Planner
    answers: Answers
    metric: Metric

    def space(self) -> dict[str, int | Range]:
        """A range, or the number of choices, for each axis."""
        space = {key: axis if isinstance(axis, Range) else len(axis) for key, axis in self.grid.axes.items()}
        return space | ({"source": count} if (count := len(self.grid.sweep.sources)) > 1 else {})

    def check(self) -> None:
        if any(isinstance(arm.settings, Gan) and arm.settings.tune for arm in corners(self.grid).arms):
            raise UserError(
                "A search chooses among a source's lists itself. Move the source's `tune` into them."
            )
        if not self.space():
            raise UserError(
                "search has nothing to choose from. Give a setting a list, or a `low` and a `high`."
            )
        if (
            self._generators(corners(self.grid)).keys()
            != self._generators(corners(self.grid, ["low"])).keys()
        ):
            raise UserError(
                "A range in this search changes a generator or the images that it is trained on. "
                "Generators are trained before the search, so list the values of that setting."
            )

    def values(self, point: Point) -> dict[str, object]:
        """The `source`, and the value of each axis."""
        source = (list(self.grid.sweep.sources) or [NO_SOURCE])[int(point.get("source", 0))]
        axes = self.grid.axes.items()
        return {"source": source} | {
            key: point[key] if isinstance(axis, Range) else axis[int(point[key])] for key, axis in axes
        }

    def arm(self, point: Point) -> Arm:
        values = self.values(point)
        chosen = values.pop("source")
        (arm,) = self.grid.pinned(
            values | {f"sources.{name}": None for name in self.grid.sweep.sources if name != chosen}
        ).arms
        return arm

    def identity(self) -> object:
        space = {
            key: axis.model_dump() if isinstance(axis, Range) else axis for key, axis in self.space().items()
        }
        trials = [trial.name for trial in self._trials(corners(self.grid))]
        return [self.settings.fingerprint(), list(space.items()), trials, self.metric, self.answers.positive]

    def needs(self) -> Sequence[Step | None]:
        return [
            step
            for stage in stages(self._trials(corners(self.grid)))
            for step in stage
            if step.lane in ("driver", "train")
        ]

    def cost(self) -> tuple[float, float]:
        return self.settings.trials * float(
            np.mean([trial.cost()[0] for trial in self._trials(corners(self.grid))])
        ), 1e4

    def run(self, bench: Bench) -> Output:
        raise TypeError("A search is many runs of `probe`.")

    def probe(self, point: Point, bench: Bench) -> Iterator[float]:
        """Train the arm at this point, yielding its validation score at each rung."""
        trial = self._trial(self.arm(point))
        quiet = replace(bench, advance=lambda share: bench.advance(0))
        for stage in stages(filter(None, trial.needs()), bench.store):
            for need in stage:
                bench.store.save(need.name, need.run(quiet))
        classifier, images = trial.training.classifier, bench.images(trial.scored["val"])
        for step, _, network in trial.training.run(bench):
            for _ in range(step * RUNGS // classifier.steps - (step - 1) * RUNGS // classifier.steps):
                predicted = self.answers.read(trial.training.answer(network, images))
                yield float(self.answers.score(predicted[None])[self.answers.metrics.index(self.metric)])

    def _trial(self, arm: Arm) -> Trial:
        trial = self.planner.trial(arm, SEARCH_SEED, 0)
        return Trial(trial.training, {"val": trial.scored["val"]})

    def _trials(self, grid: Grid) -> list[Trial]:
        return [self._trial(arm) for arm in grid.arms]

    def _generators(self, grid: Grid) -> dict[str, Step]:
        return {
            step.name: step for stage in stages(self._trials(grid)) for step in stage if step.lane == "train"
        }


def record(candidates: Sequence[Candidate]) -> Output:
    return {"candidates": np.array(json.dumps(candidates))}


def recall(output: Output) -> list[Candidate]:
    return [Candidate(*candidate) for candidate in json.loads(str(output["candidates"]))]


def winner(candidates: Sequence[Candidate]) -> Candidate | None:
    finished = [candidate for candidate in candidates if candidate.rungs == RUNGS]
    return max(finished, key=lambda candidate: candidate.score, default=None)
