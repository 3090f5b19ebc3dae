"""A test score against the ratio, or against any other axis, with the spread over seeds and the controls."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from insuray.report.drawing import Panels
from insuray.report.tables import METRIC_TITLES, setting_words

MOST_PANELS, MOST_LINES = 18, 12
_SETTINGS = ("data.", "classifier.", "mix.", "sources.")
_AUGMENT, _COUNT = "classifier.augment", "mix.count"


def varying(grid: pd.DataFrame) -> list[str]:
    """The settings, other than the ratio, in which arms differ."""
    keys = [key for key in grid.columns if key.startswith(_SETTINGS) and key not in ("mix.ratio", "mix.mode")]
    return [key for key in ("protocol", "mode", *keys) if grid[key].nunique() > 1]


def curve(grid: pd.DataFrame, x: str, test_set: str, metric: str) -> Any:
    """Settings that controls share with synthetic arms make panels, and the others make lines."""
    score = f"{test_set}_{metric}"
    keys = [key for key in varying(grid) if key != x and (key, x) != (_COUNT, "ratio")]
    by_panel = [key for key in keys if key not in (_AUGMENT, _COUNT) and not key.startswith("sources.")]
    amounts = [] if set(grid["mode"]) == {"fill"} else ["ratio"]
    by_line = ["source", *(key for key in [*keys, *amounts] if key not in (*by_panel, x))]
    panels = _groups(grid, by_panel)[:MOST_PANELS]
    titles = [_title(rows, by_panel, x) for rows in panels]
    x_title = (
        x
        if x != "ratio"
        else "Share of real images replaced"
        if set(grid["mode"]) == {"replace"}
        else "Ratio of synthetic to real images"
    )
    drawing = Panels(titles, x_title, METRIC_TITLES[metric])
    for at, panel in enumerate(panels):
        span = _ordered(panel[x].dropna().unique().tolist())
        for rows in _groups(panel, by_line)[:MOST_LINES]:
            control = rows["source"].iloc[0] == "none"
            # Folds are parts of one run, so the spread is over seeds alone.
            by_seed = rows.groupby([x, "seed"], dropna=False, sort=False)[score].mean()
            points = by_seed.groupby(level=0, dropna=False, sort=False).agg(["mean", "std"])
            if control and len(points) == 1 and (x in ("ratio", _COUNT) or x.startswith("sources.")):
                points = points.iloc[[0] * len(span)].set_axis(span)
            if shown := [value for value in span if value in points.index]:
                drawing.line(at, line_name(rows.iloc[0], by_line), points.reindex(shown), control)
    drawing.figure.update_yaxes(tickformat=".1~%", hoverformat=".1%")
    return scale_x(drawing.figure, x, _ordered(grid[x].dropna().unique().tolist()))


def scale_x(figure: Any, x: str, values: Sequence[Any]) -> Any:
    if x == "ratio":
        return figure.update_xaxes(tickformat=".0%")
    if not values or isinstance(values[0], str | bool):
        return figure.update_xaxes(type="category")
    wide = values[0] > 0 and values[-1] / values[0] >= 8
    return figure.update_xaxes(type="log" if wide else "linear", tickvals=values, tickformat="~g")


def _ordered(values: list[Any]) -> list[Any]:
    """Text stays in the order of the sweep."""
    return values if values and isinstance(values[0], str) else sorted(values)


def _groups(table: pd.DataFrame, keys: Sequence[str]) -> list[pd.DataFrame]:
    return [rows for _, rows in table.groupby(list(keys), dropna=False, sort=False)] if keys else [table]


def _title(rows: pd.DataFrame, keys: Sequence[str], x: str) -> str:
    first = rows.iloc[0]
    parts = [
        setting_words(key, first[key])
        for key in keys
        if key not in ("mix.real", "protocol") and pd.notna(first[key])
    ]
    counts = (
        []
        if x == "mix.real"
        else [f"{rows.loc[rows['source'] == first['source'], 'n_real'].max()} real images"]
    )
    return ", ".join(["PAPER PROTOCOL"] * (first["protocol"] == "paper") + counts + parts)


def line_name(row: pd.Series[Any], keys: Sequence[str]) -> str:
    augmented = row[_AUGMENT] != "none"
    parts = [
        setting_words(key, row[key]) for key in keys if key not in ("source", _AUGMENT) and pd.notna(row[key])
    ]
    parts = [part for part in parts if part != "ratio 0"]
    if row["source"] == "none":
        return ", ".join(["ordinary augmentation" if augmented else "real only", *parts])
    return ", ".join([row["source"], *parts, *["augmented"] * augmented])
