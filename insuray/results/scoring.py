"""Scores every trial, writing its predictions as it goes: together they may not fit in memory."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from insuray.data.images import Rows
from insuray.evaluation.metrics import Predicted
from insuray.evaluation.scorebook import Scorebook
from insuray.store.tables import table_writer
from insuray.study.plan import Cell, Plan, Study
from insuray.study.trials import answers_on

_TEXT = pa.dictionary(pa.int32(), pa.string())
_COLUMNS = ("trial", "split", "image", "label", "predicted")
_PREDICTIONS = pa.schema([*((name, _TEXT) for name in _COLUMNS), ("probability", pa.float32())])
_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Scoring:
    grid: pd.DataFrame
    """A row for each cell."""
    book: Scorebook
    learning: pd.DataFrame


def score_trials(
    study: Study, plan: Plan, arms: pd.DataFrame, failures: Mapping[str, str], pending: Set[str]
) -> Scoring:
    dataset = study.dataset
    scored = [dataset.scored(fold) for fold in range(dataset.folds)]
    answers = [{split: study.answers(rows) for split, rows in own.items() if len(rows)} for own in scored]
    predicted: dict[str, dict[str, Predicted]] = {}
    results: dict[str, dict[str, object]] = {}
    losses: dict[str, NDArray[np.float32]] = {}
    with table_writer(study.store.folder, "predictions", _PREDICTIONS) as writer:
        predictions = _Predictions(study, writer)
        for name, fold in {cell.trial.name: cell.fold for cell in plan.cells}.items():
            if name in pending:
                results[name] = {"status": "pending"}
                continue
            if name in failures:
                results[name] = {"status": "failed", "error": failures[name]}
                continue
            output = study.store.load(name, without=("weights/",))
            if "losses" in output:
                losses[name] = output["losses"]
            given = {split: answers_on(output, split) for split in answers[fold]}
            predicted[name] = {split: truth.read(given[split]) for split, truth in answers[fold].items()}
            results[name] = {
                "status": "done",
                "seconds": float(output["seconds"]),
                "parameters": int(output["parameters"]),
            }
            for split, truth in answers[fold].items():
                results[name] |= zip(
                    (f"{split}_{metric}" for metric in truth.metrics),
                    truth.score(predicted[name][split]),
                    strict=True,
                )
                predictions.add(name, split, scored[fold][split], given[split]["scores"][-1])
        predictions.flush()

    book = Scorebook(
        {split: study.answers(tested_rows(study, split)) for split in dataset.test_sets}, study.sweep.seeds
    )
    for (arm, seed), cells in by_arm_and_seed(plan.cells).items():
        if all(cell.trial.name in predicted for cell in cells):
            for split in dataset.test_sets:
                book.predicted[arm, split][seed] = over_folds(
                    [predicted[cell.trial.name][split] for cell in cells], split
                )
    blank: dict[str, object] = {
        f"{split}_{metric}": math.nan for split in scored[0] for metric in book.metrics
    }
    blank |= {"seconds": math.nan, "parameters": None, "error": None}
    grid = _grid(plan, arms, {name: blank | result for name, result in results.items()})
    return Scoring(grid, book, _learning(plan, losses))


def _learning(plan: Plan, losses: Mapping[str, NDArray[np.float32]]) -> pd.DataFrame:
    rows = [
        (name, round(part * plan.trials[name].training.classifier.steps / len(own)), loss)
        for name, own in losses.items()
        for part, loss in enumerate(own.tolist(), 1)
    ]
    return pd.DataFrame(rows, columns=["trial", "step", "loss"])


def by_arm_and_seed(cells: Sequence[Cell]) -> dict[tuple[str, int], list[Cell]]:
    folds = defaultdict(list)
    for cell in cells:
        folds[cell.arm.name, cell.seed].append(cell)
    return folds


def tested_rows(study: Study, split: str) -> Rows:
    """The rows that `over_folds` gives answers for."""
    return np.concatenate(
        [study.dataset.rows(split, fold) for fold in range(study.dataset.folds if split == "test" else 1)]
    )


def over_folds(parts: Sequence[NDArray[Any]], split: str) -> NDArray[Any]:
    """Folds share out the test images between them. On any other set, each is one more evaluation."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1 if split == "test" else 0)


def _grid(plan: Plan, arms: pd.DataFrame, results: Mapping[str, Mapping[str, object]]) -> pd.DataFrame:
    own = pd.DataFrame(
        {
            "trial": cell.trial.name,
            "arm": cell.arm.name,
            "seed": cell.seed,
            "fold": cell.fold,
            "pool": cell.draw and cell.draw.pool,
            "n_real": len(cell.trial.training.real),
            "n_synthetic": len(cell.draw or ()),
            **results[cell.trial.name],
        }
        for cell in plan.cells
    ).astype({"pool": "string", "error": "string", "parameters": "Int64"})
    grid = own.join(arms.drop(columns=["n_real", "n_synthetic"]), on="arm")
    return grid[
        list(
            dict.fromkeys(["trial", "status", "seed", "fold", *arms.columns, *own.columns[5:], *own.columns])
        )
    ]


class _Predictions:
    def __init__(self, study: Study, writer: Any) -> None:
        self.writer, self.rows = writer, 0
        self.parts: list[tuple[NDArray[Any], ...]] = []
        self.trials: dict[str, int] = {}
        self.splits = ["val", *study.dataset.test_sets]
        self.images, self.classes = (
            pa.array(study.dataset.table["image"].tolist()),
            pa.array(study.dataset.classes),
        )
        self.targets = study.answers(np.arange(len(self.images))).targets

    def add(self, trial: str, split: str, rows: Rows, scores: NDArray[np.float32]) -> None:
        codes = [self.trials.setdefault(trial, len(self.trials)), self.splits.index(split)]
        predicted, probability = scores.argmax(axis=1), scores.max(axis=1)
        self.parts.append(
            (
                *(np.full(len(rows), code, np.int32) for code in codes),
                rows,
                self.targets[rows],
                predicted,
                probability,
            )
        )
        self.rows += len(rows)
        if self.rows >= _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        if self.parts:
            *codes, probability = zip(*self.parts, strict=True)
            names = (
                pa.array(list(self.trials)),
                pa.array(self.splits),
                self.images,
                self.classes,
                self.classes,
            )
            columns = [
                pa.DictionaryArray.from_arrays(np.concatenate(parts, dtype=np.int32), text)
                for parts, text in zip(codes, names, strict=True)
            ]
            self.writer.write_table(pa.table([*columns, np.concatenate(probability)], schema=_PREDICTIONS))
        self.parts, self.trials, self.rows = [], {}, 0
