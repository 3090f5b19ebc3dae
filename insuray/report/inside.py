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
    metric = tables.study["metric"]
    grid = tables.done.assign(classifier=classifier_names(tables["grid"]))
    table = grid.groupby("classifier", sort=False)[["parameters", "seconds"]].mean()
    keys = ["classifier", "arm", "source", "ratio", "classifier.augment"]
    arms = grid.groupby(keys, sort=False, as_index=False)[[f"val_{metric}", f"{test_set}_{metric}"]].mean()
    arms = arms.sort_values(f"val_{metric}", ascending=False, kind="stable")
    plain = (arms["source"] == "none") & (arms["classifier.augment"] == "none")
    real, mixed = (
        own.drop_duplicates("classifier").set_index("classifier")
        for own in (arms[plain], arms[arms["source"] != "none"])
    )
    mixes = pd.Series(
        [f"{source} at {ratio:.0%}" for source, ratio in mixed[["source", "ratio"]].to_numpy()],
        mixed.index,
        str,
    )
    scores = {"real": real[f"{test_set}_{metric}"], "mixed": mixed[f"{test_set}_{metric}"]}
    return table.assign(**scores, mix=mixes, source=mixed["source"]).reset_index()


def cost_figure(tables: Tables, table: pd.DataFrame) -> Any:
    drawing = Panels([""], "Seconds to train and score", METRIC_TITLES[tables.study["metric"]])
    parts = [("real only", "none", table, "real")]
    parts += [(f"with {source}", str(source), rows, "mixed") for source, rows in table.groupby("source")]
    for name, source, rows, key in parts:
        drawing.add(
            0,
            x=rows["seconds"].tolist(),
            y=rows[key].tolist(),
            text=[*map(text, rows["classifier"])],
            name=text(name),
            mode="markers+text" if len(table) <= 6 else "markers",
            marker={"color": tables.colours[source], "size": 9},
            textposition="top center",
            cliponaxis=False,
        )
    return drawing.figure.update_xaxes(type="log").update_yaxes(tickformat=".1~%")


def probed(tables: Tables) -> dict[str, pd.DataFrame]:
    """By classifier, the rows of `grid` for its controls and its highest ratio, each with a `line` name."""
    grid = tables.done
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
            drawing.line(at, str(name), points, tables.colours[own["source"].iloc[0]])
    for at, factor in enumerate(factors):
        drawing.axis("x", at, title_text=_UNITS[factor])
    return drawing.figure.update_yaxes(tickformat=".0%")
