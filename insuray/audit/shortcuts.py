"""Finds what tells the classes apart and should not: a classifier would learn it in place of the subject."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from insuray.audit.survey import Problem, Survey
from insuray.data.patches import host_name

_MOST, _FEWEST, _FOLDS = 2000, 10, 4
_TELLING = 0.7
"""The share of the way from chance to a perfect score."""


def shortcuts(survey: Survey) -> Iterator[Problem]:
    rows = np.random.default_rng(0).permutation(len(survey.photos))[:_MOST]
    files = [own for row in rows.tolist() if isinstance(own := survey.photos[row].content, Path)]
    sizes = survey.sizes[rows]
    cues: dict[str, NDArray[Any]] = {
        "Image size": sizes,
        "The file type": np.unique([file.suffix.lower() for file in files], return_inverse=True)[1][:, None],
        "Being grey or in colour": np.ptp(survey.thumbnails.pixels[rows], axis=3).max(axis=(1, 2))[:, None]
        > 2,
    }
    questions: dict[str, tuple[NDArray[Any], dict[str, NDArray[Any]]]]
    questions = {} if survey.drawn else {"the class": (survey.thumbnails.labels[rows], cues)}
    for name in sorted(survey.classes) if survey.drawn else ():
        held = np.array([any(shape.name == name for shape in shapes) for _, shapes in survey.drawn])[rows]
        # A part of something else is too small to show in a thumbnail.
        coarse = survey.thumbnails.pixels[rows].reshape(-1, 8, 4, 8, 4, 3).mean(axis=(2, 4))
        rest = (
            {"The rest of the photo, seen at 8×8 pixels,": _looks(coarse)}
            if host_name(survey.drawn, name)
            else {}
        )
        questions[f"whether a photo has a '{name}'"] = held, cues | rest
    for question, (answers, tried) in questions.items():
        for cue, values in tried.items():
            if score := _telling(values, answers):
                told = f"{cue} predicts {question}, with a balanced accuracy of {score:.0%}."
                yield Problem(".", "shortcut", f"{told} That is a shortcut: they differ in more than that.")


def _looks(coarse: NDArray[Any]) -> NDArray[Any]:
    """Brightness and two colour differences, at each place and over all."""
    colours = np.concatenate([coarse.mean(axis=3, keepdims=True), np.diff(coarse, axis=3)], axis=3)
    return np.hstack([colours.reshape(len(colours), -1), colours.mean(axis=(1, 2)), colours.std(axis=(1, 2))])


def _telling(values: NDArray[Any], answers: NDArray[Any]) -> float | None:
    """How well the values predict the answers of other images, if that is suspiciously well."""
    kinds, counts = np.unique(answers, return_counts=True)
    kinds = kinds[counts >= _FEWEST]
    if len(kinds) < 2 or (values == values[0]).all():
        return None
    learner = RandomForestClassifier if values.shape[1] > 2 else DecisionTreeClassifier
    model = learner(min_samples_leaf=3, class_weight="balanced", random_state=0)
    kept, folds = np.isin(answers, kinds), StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    score = cross_val_score(model, values[kept], answers[kept], cv=folds, scoring="balanced_accuracy").mean()
    return float(score) if score >= _TELLING + (1 - _TELLING) / len(kinds) else None
