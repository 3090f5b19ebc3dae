"""Finds the studies under a folder, and sets their answers side by side."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pyarrow import fs

from insuray.errors import UserError
from insuray.report.drawing import SOURCE_COLOURS
from insuray.report.overview import effects
from insuray.report.state import is_study, state_of
from insuray.report.tables import METRIC_NAMES, Tables
from insuray.store.files import Folder

_DEPTH, _MOST_FOLDERS = 3, 2000


def find_studies(root: Folder) -> dict[str, Folder]:
    """By their paths under it. If it is a study itself, that has the empty name."""
    found, waiting = {}, [""]
    for count, name in enumerate(waiting):
        folder = root.below(name) if name else root
        if is_study(folder):
            found[name] = folder
        elif name.count("/") < _DEPTH - 1 and count < _MOST_FOLDERS:
            inside = [own.base_name for own in folder.entries() if own.type == fs.FileType.Directory]
            waiting += [f"{name}/{own}".lstrip("/") for own in sorted(inside) if not own.startswith(".")]
    return dict(sorted(found.items()))


def describe(folder: Folder) -> dict[str, Any]:
    """One line on a study. `effect` is its chosen arm's row against the control with its own real images."""
    blank = {
        "state": state_of(folder)[0],
        "answer": "",
        "trials": "",
        "metric": "",
        "control": None,
        "chosen": None,
    }
    try:
        if not (tables := Tables(folder)).has("study"):
            return blank
        study, judged = tables.study, tables.where("recommendation", test_set="test")
        scores = tables.done.groupby(["source", "arm"], as_index=False)[
            [f"val_{study['metric']}", f"test_{study['metric']}"]
        ].mean()
    except UserError as error:
        return blank | {"state": "damaged", "answer": str(error)}
    best = scores.sort_values(f"val_{study['metric']}", ascending=False, kind="stable")
    sides = {"control": best[best["source"] == "none"], "chosen": best[best["source"] != "none"]}
    return blank | {
        "answer": study["recommendation"].partition("\n")[0],
        "trials": len(tables["trials"]),
        "metric": study["metric"],
        **{side: rows.iloc[0, -1] for side, rows in sides.items() if len(rows)},
        "effect": judged[:1].merge(tables["arms"][["arm", "source", "words"]]),
    }


def comparison(described: Mapping[str, Mapping[str, Any]]) -> Any:
    """None if no study has a verdict."""
    parts = [
        own["effect"].assign(name=f"{name}: " + own["effect"]["words"] + f", {METRIC_NAMES[own['metric']]}")
        for name, own in described.items()
        if len(own.get("effect", ()))
    ]
    if not parts:
        return None
    rows = pd.concat(parts)
    colours = [SOURCE_COLOURS[code % len(SOURCE_COLOURS)] for code in rows["source"].factorize()[0]]
    return effects(rows.assign(colour=colours), "Gain over the same training without its source, in points")
