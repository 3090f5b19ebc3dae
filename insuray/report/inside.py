"""The figures that compare classifiers: what each costs, and how each answers to pose."""

from typing import Any

import pandas as pd

from insuray.report.curves import MOST_LINES, line_name, varying
from insuray.report.drawing import Panels, text
from insuray.report.tables import METRIC_TITLES, Tables, setting_words

_UNITS = {
    "position": "Distance from the centre, in sides",
    "scale": "Width, as a share of the side",
    "angle": "Degrees",
}


def classifier_names(grid: pd.DataFrame) -> pd.Series[str]:
    """For each row, the settings in which its classifier differs from others, apart from augmentation."""
    keys = [
        key
        for key in varying(grid)
        if key.startswith(("classifier.", "data.")) and key != "classifier.augment"
    ]
    names = [
        ", ".join(setting_words(key, value) for key, value in zip(keys, row, strict=True) if pd.notna(value))
        for row in grid[keys].to_numpy(object)
    ]
    return pd.Series(names, grid.index, dtype=str).str.removeprefix("model ")


def classifiers(tables: Tables, test_set: str) -> pd.DataFrame:
    """A row for each: its cost, and its test score on real images alone and on its best mix."""
    grid, metric = tables.where("grid", status="done"), tables.study["metric"]
    rows = []
    for name, own in grid.groupby(classifier_names(tables["grid"]), sort=False):
        row = {"classifier": name, **own[["parameters", "seconds"]].mean().to_dict()}
        plain = (own["source"] == "none") & (own["classifier.augment"] == "none")
        for key, arms in (("real", own[plain]), ("mixed", own[own["source"] != "none"])):
            if not arms.empty:
                best = arms[arms["arm"] == arms.groupby("arm")[f"val_{metric}"].mean().idxmax()]
                row[key] = best[f"{test_set}_{metric}"].mean()
        if "mixed" in row:
            row["mix"] = f"{best['source'].iloc[0]} at {best['ratio'].iloc[0]:.0%}"
        rows.append(row)
    return pd.DataFrame(rows, columns=["classifier", "parameters", "seconds", "real", "mixed", "mix"])


def cost_figure(table: pd.DataFrame, metric: str) -> Any:
    figure = Panels([""], "Seconds to train and score", METRIC_TITLES[metric]).figure
    mode = "markers+text" if len(table) <= 6 else "markers"
    for key, name, colour in (("real", "real only", "#555555"), ("mixed", "with its mix", "#0072B2")):
        figure.add_scatter(
            x=table["seconds"].tolist(),
            y=table[key].tolist(),
            text=[*map(text, table["classifier"])],
            name=name,
            mode=mode,
            marker={"color": colour, "size": 9},
            textposition="top center",
            cliponaxis=False,
        )
    return figure.update_xaxes(type="log").update_yaxes(tickformat=".1~%")


def probed(tables: Tables) -> dict[str, pd.DataFrame]:
    """By classifier, the rows of `grid` for its controls and its highest ratio, each with a `line` name."""
    grid = tables["grid"]
    keys = [key for key in varying(grid) if not key.startswith(("classifier.", "data."))]
    shown = grid[(grid["source"] == "none") | (grid["ratio"] == grid["ratio"].max())]
    shown = shown[shown["trial"].isin(tables["sensitivity"]["trial"])]
    shown = shown.assign(line=[line_name(row, [*keys, "ratio"]) for _, row in shown.iterrows()])
    return {str(name): rows for name, rows in shown.groupby(classifier_names(grid), sort=False)}


def responses(tables: Tables, rows: pd.DataFrame) -> dict[Any, Any]:
    """Means over seeds, by line and then by measure."""
    found = rows[["trial", "line"]].merge(tables["responses"], on="trial")
    return found.pivot_table("value", "line", "measure", sort=False).to_dict("index")


def sensitivity_figure(tables: Tables, rows: pd.DataFrame) -> Any:
    """The factor with most effect comes first."""
    means = pd.DataFrame(responses(tables, rows)).mean(axis=1)
    factors = sorted(_UNITS, key=lambda factor: -means[f"{factor}_effect"])
    titles = [
        f"{rank}. {name}: {100 * means[f'{name}_effect']:.0f} points" for rank, name in enumerate(factors, 1)
    ]
    drawing = Panels(titles, "", "Probability of the right class")
    curves = rows[["trial", "line", "seed", "source"]].merge(tables["sensitivity"], on="trial")
    for at, factor in enumerate(factors):
        for name, own in list(curves[curves["factor"] == factor].groupby("line", sort=False))[:MOST_LINES]:
            points = (
                own.groupby(["value", "seed"])["probability"].mean().groupby(level=0).agg(["mean", "std"])
            )
            drawing.line(at, str(name), points, control=own["source"].iloc[0] == "none")
        drawing.figure.update_xaxes(title_text=_UNITS[factor], col=at + 1)
    return drawing.figure.update_yaxes(tickformat=".0%")
