"""Everything that a claim can be about, as scores by seed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, get_args

import numpy as np
import pandas as pd

from insuray.evaluation.claims import SELF_TESTS, Claim, Quality
from insuray.evaluation.intervals import Scores
from insuray.evaluation.scorebook import Scorebook
from insuray.results.domains import Sorting
from insuray.results.probes import Reading, leave_each_out, readings
from insuray.results.scoring import Scoring, by_arm_and_seed
from insuray.store.steps import Output
from insuray.study.arms import Arm
from insuray.study.plan import Cell, Plan, Study

_NO_SET = np.zeros(2)
"""Stands for the groups of a measure that is not taken on a set of images."""


class Measures:
    def __init__(
        self,
        study: Study,
        plan: Plan,
        scoring: Scoring,
        sortings: Mapping[str, Sorting],
        looks: Mapping[str, Output],
        tables: Mapping[str, pd.DataFrame],
    ) -> None:
        """`sortings` are by pool, and `looks` by trial."""
        self.study, self.plan, self._book, self._sortings = study, plan, scoring.book, sortings
        self._cells = by_arm_and_seed(plan.cells)
        self._seconds = dict(zip(scoring.grid["trial"], scoring.grid["seconds"], strict=True))
        self._most_images = int((scoring.grid["n_real"] + scoring.grid["n_synthetic"]).max())
        self._quality = _pool_measures(tables)
        overall = tables["self_tests"][tables["self_tests"]["label"].isna()]
        self._self_tests = overall.set_index(["trial", "test_set", "metric"])["value"].to_dict()
        self._probed = cache(lambda trial: readings(looks[trial]) if trial in looks else {})

    def scores(self, claim: Claim, metric: str, arm: Arm) -> Scores:
        if metric in self._book.metrics and claim.test_set in self._book.answers:
            return self._book_for(claim.label).scores(arm.name, claim.test_set)[metric]
        by_seed, without = [], []
        for seed in self._book.seeds:
            found = [
                self._read(claim, metric, cell) or (math.nan, np.zeros(1))
                for cell in self._cells[arm.name, seed]
            ]
            by_seed.append(np.mean([value for value, _ in found]))
            without.append(np.mean(np.broadcast_arrays(*(parts for _, parts in found)), axis=0))
        return Scores(np.array(by_seed), np.array(np.broadcast_arrays(*without)))

    def resolution(self, claim: Claim) -> float:
        if claim.metric in self._book.metrics and claim.test_set in self._book.answers:
            return self._book.answers[claim.test_set].resolution(claim.metric)
        if claim.test_set in SELF_TESTS:  # Near 100%, seeds can agree to the image.
            return 1 / self._most_images
        return 1 / max(len(self.study.domain_labels), 1) if claim.metric == "domain_error" else 0

    def _book_for(self, label: str | None) -> Scorebook:
        if label is None:
            return self._book
        positive = self.study.dataset.classes.index(label)
        book = Scorebook(
            {name: replace(own, positive=positive) for name, own in self._book.answers.items()},
            self._book.seeds,
        )
        book.predicted = self._book.predicted
        return book

    def _read(self, claim: Claim, metric: str, cell: Cell) -> Reading | None:
        if claim.test_set in SELF_TESTS:
            scores = self._self_tests.get((cell.trial.name, claim.test_set, metric))
            return None if scores is None else (scores, _NO_SET)
        if metric in get_args(Quality):
            value = self._quality.get((cell.draw and cell.draw.pool, metric, claim.label))
            return None if value is None else (value, _NO_SET)
        sorting = self._sortings.get(cell.draw.pool) if cell.draw else None
        match metric:
            case "seconds":
                return self._seconds[cell.trial.name], _NO_SET
            case "sorting_seconds":
                return sorting and (sorting.seconds, _NO_SET)
            case "domain_error":
                return leave_each_out(sorting.wrong, np.mean) if sorting and len(sorting.wrong) > 1 else None
        return self._probed(cell.trial.name).get(metric)


def _pool_measures(tables: Mapping[str, pd.DataFrame]) -> dict[Any, float]:
    """By pool, measure, and label or None."""
    by_label, correlations, gans = tables["label_quality"], tables["correlations"], tables["gans"]
    diagonal = correlations.query("images == 'enlarged' and label == other")
    overall: list[Any] = [
        by_label.groupby(["pool", "measure"], as_index=False)["value"].mean(),
        tables["quality"],
        diagonal.groupby("pool", as_index=False).agg(value=("delta", "min")).assign(measure="lowest_delta"),
        gans.groupby("pool")[["balance_step", "swing"]].mean().reset_index().melt("pool", var_name="measure"),
    ]
    found: dict[Any, float] = by_label.set_index(["pool", "measure", "label"])["value"].to_dict()
    for table in overall:
        found |= {
            (pool, measure, None): value
            for pool, measure, value in table[["pool", "measure", "value"]].to_numpy()
        }
    return found
