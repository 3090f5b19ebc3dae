"""The first page's forest plot, and what weakens a study's result."""

from typing import Any

import pandas as pd

from insuray.report.drawing import Panels
from insuray.report.tables import METRIC_NAMES, Tables

MOST_ARMS = 30
_FEW_IMAGES, _FEW_OF_A_CLASS, _FEW_GROUPS, _FEW_SEEDS = 200, 50, 20, 3
_WEAKENING = (
    "leaks",
    "No groups are known",
    " failed.",
    "collapsed",
    "diverged",
    "copying a validation",
    "GrabCut",
)
"""In a note."""


def forest(tables: Tables, verdicts: pd.DataFrame) -> Any:
    metric = tables.study["metric"]
    best = (
        tables.done.groupby("arm")[f"val_{metric}"].mean().reindex(verdicts["arm"]).nlargest(MOST_ARMS).index
    )
    shown = verdicts[verdicts["arm"].isin(best)]
    chosen = shown["arm"].isin(tables["recommendation"]["arm"])
    names = shown["arm"].map(tables.words).where(~chosen, lambda words: "★ " + words)
    title = f"Gain in {METRIC_NAMES[metric]}, in points" + " (★ is best on validation)" * bool(chosen.any())
    return effects(shown.assign(name=names, colour=shown["source"].map(tables.colours)), title)


def effects(rows: pd.DataFrame, title: str) -> Any:
    """A row for each `name`, with its `effect`, `low`, `high`, `seeds`, `verdict`, `colour` and `arm`."""
    drawing = Panels([""], title, "")
    for place, row in enumerate(rows.to_dict("records")):
        effect, low, high = (100 * row[key] for key in ("effect", "low", "high"))
        interval = f" ({low:+.1f} to {high:+.1f})" if row["seeds"] > 1 else ""
        drawing.add(
            0,
            x=[effect],
            y=[place],
            mode="markers",
            customdata=[row["arm"]],
            marker={
                "color": row["colour"],
                "size": 10,
                "symbol": "circle" if row["verdict"] in ("helps", "hurts") else "circle-open",
                "line": {"width": 2, "color": row["colour"]},
            },
            error_x={
                "array": [high - effect],
                "arrayminus": [effect - low],
                "color": row["colour"],
                "width": 0,
                "visible": bool(interval),
            },
            hovertext=f"{effect:+.1f}{interval}: {row['verdict'].replace('_', ' ')}",
            hoverinfo="text",
            showlegend=False,
        )
    zero = {"zeroline": True, "zerolinecolor": "#333", "zerolinewidth": 1.5, "rangemode": "tozero"}
    return drawing.rows(rows["name"].tolist()).update_xaxes(**zero)


def weaknesses(tables: Tables) -> list[str]:
    study, images, found = tables.study, tables["images"], []
    if study["rendered"]:
        found.append(
            "These images are rendered by insuray, not photographed. The result says nothing about real ones."
        )
    if (tables["grid"]["protocol"] == "paper").any():
        found.append("What is marked PAPER PROTOCOL runs as published, which leaks. So it gets no verdict.")
    if (seeds := len(study["sweep"]["seeds"])) < _FEW_SEEDS:
        found.append("One seed gives no interval." if seeds == 1 else "Two seeds give very wide intervals.")
    for name in study["test_sets"]:
        own = images[images["split"].isin([name, "folds"] if name == "test" else [name])]
        counts, groups = own["label"].value_counts(), own["group"].nunique()
        if len(own) < _FEW_IMAGES or groups < _FEW_GROUPS or counts.min() < _FEW_OF_A_CLASS:
            found.append(
                f"The test set “{name}” is small: {len(own)} images in {groups} groups, "
                f"with {counts.min()} of “{counts.idxmin()}”."
            )
    return found + [note for note in tables["notes"]["note"] if any(word in note for word in _WEAKENING)]
