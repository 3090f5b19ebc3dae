"""Tables by class: precision, recall and F, confusions, and PR curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insuray.evaluation.metrics import Floats, class_scores
from insuray.evaluation.scorebook import Scorebook
from insuray.results.scoring import by_arm_and_seed, over_folds
from insuray.study.arms import Arm
from insuray.study.plan import Plan, Study

_RECALLS = np.linspace(0, 1, 51)


def class_tables(book: Scorebook, classes: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For every arm, as means over its seeds."""
    by_class, confusions = [], []
    for (arm, test_set), seeds in book.predicted.items():
        if not seeds:
            continue
        answers = book.answers[test_set]
        matrices = answers.confusions(np.concatenate(list(seeds.values())))
        scores = class_scores(np.diagonal(matrices, axis1=1, axis2=2), matrices.sum(axis=1), answers.support)
        by_class += [
            (arm, test_set, *row)
            for row in zip(classes, answers.support, *np.mean(scores, axis=1), strict=True)
        ]
        mean = matrices.mean(axis=0)
        confusions += [
            (arm, test_set, classes[true], classes[said], mean[true, said])
            for true, said in np.argwhere(mean).tolist()
        ]
    return {
        "classes": pd.DataFrame(
            by_class, columns=["arm", "test_set", "label", "images", "precision", "recall", "f_measure"]
        ),
        "confusions": pd.DataFrame(confusions, columns=["arm", "test_set", "label", "predicted", "images"]),
    }


def pr_curves(study: Study, plan: Plan, book: Scorebook, arms: Sequence[Arm]) -> pd.DataFrame:
    """The best precision at each recall or above, for the final weights, as a mean over seeds."""
    cells, rows = by_arm_and_seed(plan.cells), []
    for arm in arms:
        runs = [[study.store.load(cell.trial.name) for cell in cells[arm.name, seed]] for seed in book.seeds]
        for test_set, answers in book.answers.items():
            scores = np.concatenate(
                [over_folds([fold[f"scores/{test_set}"][-1:] for fold in run], test_set) for run in runs]
            )
            for target in np.flatnonzero(answers.support):
                curve = np.mean(
                    [_precisions(answers.targets == target, each[:, target]) for each in scores], axis=0
                )
                rows += [
                    (arm.name, test_set, study.dataset.classes[target], *point)
                    for point in zip(_RECALLS, curve, strict=True)
                ]
    return pd.DataFrame(rows, columns=["arm", "test_set", "label", "recall", "precision"])


def _precisions(truth: NDArray[np.bool_], scores: Floats) -> Floats:
    order = np.argsort(-scores, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)  # Equal scores pass together.
    hits = np.cumsum(truth[order])[ends]
    best_from_here = np.maximum.accumulate((hits / (ends + 1))[::-1])[::-1]
    return np.asarray(best_from_here[np.searchsorted(hits / hits[-1], _RECALLS - 1e-9)])
