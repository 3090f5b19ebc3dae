"""A test score against the ratio, or against any other axis, with the spread over seeds and the controls."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from insuray.report.drawing import Panels
from insuray.report.tables import COUNTED, METRIC_TITLES, Tables, setting_words

MOST_PANELS, MOST_LINES = 9, 12
_SETTINGS = ("data.", "classifier.", "mix.", "sources.")
_AUGMENT, _COUNT = "classifier.augment", "mix.count"


def settings(grid: pd.DataFrame) -> list[str]:
    """The columns, other than the source and the ratio, that describe arms."""
    keys = [key for key in grid.columns if key.startswith(_SETTINGS) and key not in ("mix.ratio", "mix.mode")]
    return ["protocol", "mode", *keys]


def varying(grid: pd.DataFrame) -> list[str]:
    return [key for key in settings(grid) if grid[key].nunique() > 1]


def axes(grid: pd.DataFrame, swept: Sequence[str]) -> list[str]:
    """What is worth drawing scores against. With one ratio, that is the source."""
    arms = grid[grid["source"] != "none"] if (grid["source"] != "none").any() else grid
    keys = [key for key in varying(arms) if key in swept and key not in ("protocol", _AUGMENT)]
    if arms["ratio"][~arms["mode"].isin(COUNTED)].nunique() > 1 and "mix.ratio" in swept:
        return ["ratio", *keys]
    return [key for key in keys if key == _COUNT] or [
        "source",
        *(key for key in keys if not key.startswith("sources.")),
    ]


def with_self_tests(tables: Tables, grid: pd.DataFrame) -> pd.DataFrame:
    """With a column for each metric on the generated images that were held out."""
    scores = tables.where("self_tests", test_set="generated")
    return grid.join(
        scores.pivot_table("value", "trial", "metric").add_prefix("generated_"), on="trial", how="inner"
    )


def by_source(tables: Tables, grid: pd.DataFrame, score: str, title: str) -> Any:
    """A mark for each arm, with its spread."""
    drawing, arms = Panels([""], title, ""), grid["arm"].unique()[: 3 * MOST_LINES]
    points = (
        grid.groupby(["arm", "seed"])[score].mean().groupby("arm").agg(["mean", "std"]).fillna(0).loc[arms]
    )
    colours = grid.drop_duplicates("arm").set_index("arm")["source"].map(tables.colours)
    for place, (arm, mean, spread) in enumerate(points.itertuples()):
        error = {"array": [spread], "color": colours[arm], "width": 0}
        marker = {"color": colours[arm], "size": 10}
        drawing.add(
            0,
            x=[mean],
            y=[place],
            customdata=[arm],
            error_x=error,
            marker=marker,
            showlegend=False,
            hoverinfo="x",
        )
    return drawing.rows([tables.words[arm] for arm in arms]).update_xaxes(
        tickformat=".1~%", hoverformat=".1%"
    )


def curve(tables: Tables, grid: pd.DataFrame, x: str, test_set: str, metric: str) -> Any:
    """Settings that controls share with synthetic arms make panels, and the others make lines."""
    score = f"{test_set}_{metric}"
    if x == "source":
        return by_source(tables, grid, score, METRIC_TITLES[metric])
    keys = [key for key in varying(grid) if key != x and (key, x) != (_COUNT, "ratio")]
    by_panel = [key for key in keys if key not in (_AUGMENT, _COUNT) and not key.startswith("sources.")]
    amounts = [] if grid["mode"].isin(COUNTED).all() else ["ratio"]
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
            points["arm"] = rows.drop_duplicates(x)["arm"].to_numpy()
            if control and len(points) == 1 and (x in ("ratio", _COUNT) or x.startswith("sources.")):
                points = points.iloc[[0] * len(span)].set_axis(span)
            if shown := [value for value in span if value in points.index]:
                drawing.line(
                    at,
                    line_name(rows.iloc[0], by_line),
                    points.reindex(shown),
                    tables.colours[rows["source"].iloc[0]],
                )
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
