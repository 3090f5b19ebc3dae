"""The figures that go label by label."""

from typing import Any

import pandas as pd

from insuray.report.curves import MOST_LINES
from insuray.report.drawing import CONTROL, Panels, text
from insuray.report.tables import Tables

_TITLES = {
    "psnr": "PSNR, dB",
    "ssim": "SSIM",
    "delta": "δ to the label",
    "pass_rate": "Share that would pass the δ filter",
    "variety": "Variety: 1 − mean correlation",
}


def delta_figure(tables: Tables) -> Any:
    """Of the real images, and of the sets that each source enlarges them to. Means over seeds."""
    table = tables["correlations"]
    names = table["pool"].map(tables.pool_words).where(table["images"] == "enlarged", "real images")
    groups = list(table.groupby(names, sort=False))[:6]
    drawing = Panels([str(name) for name, _ in groups], "Label", "Label", shared=False)
    for at, (_, rows) in enumerate(groups):
        matrix = rows.pivot_table("delta", "label", "other")
        labels, numbers = [*map(text, matrix.index)], {"texttemplate": "%{z:.2f}", "textfont": {"size": 8}}
        cells = {"z": matrix.to_numpy().tolist(), "x": labels, "y": labels} | (
            numbers if len(labels) < 14 else {}
        )
        drawing.add(at, type="heatmap", coloraxis="coloraxis", name="δ", **cells)
    figure = drawing.figure
    figure.update_xaxes(type="category", dtick=1).update_yaxes(type="category", autorange="reversed", dtick=1)
    return figure.update_layout(
        coloraxis={"colorscale": "Blues", "cmin": 0, "cmax": 1, "colorbar_title": "δ"}
    )


def label_figure(tables: Tables) -> Any:
    """With the test accuracy of each pool's largest arm, and of the controls."""
    quality, grid = tables["label_quality"], tables.done
    drawing = Panels([*_TITLES.values(), "Test accuracy"], "Label", "", shared=False)

    def lines(at: int, rows: pd.DataFrame, names: pd.Series[str], column: str, control: bool = False) -> None:
        for name, own in list(rows.groupby(names, sort=False))[:MOST_LINES]:
            colour = CONTROL if control else tables.pool_colours[own["pool"].iloc[0]]
            drawing.line(at, str(name), own.groupby("label")[column].agg(["mean", "std"]), colour)

    for at, measure in enumerate(_TITLES):
        rows = quality[quality["measure"] == measure]
        lines(at, rows, pd.Series("real images", rows.index), "floor", control=True)
        lines(at, rows, rows["pool"].map(tables.pool_words), "value")
    largest = (
        grid.sort_values("n_synthetic", kind="stable")
        .drop_duplicates("pool", keep="last")
        .dropna(subset="pool")
    )
    recalls = tables.where("classes", test_set="test").query("images > 0")
    rows = largest[["arm", "pool"]].drop_duplicates("arm").merge(recalls)
    lines(len(_TITLES), rows, rows["pool"].map(tables.pool_words), "recall")
    plain = grid[(grid["source"] == "none") & (grid["classifier.augment"] == "none")]
    rows = recalls[recalls["arm"].isin(plain["arm"][:1])]
    lines(len(_TITLES), rows, pd.Series("real images", rows.index), "recall", control=True)
    return drawing.figure.update_xaxes(type="category", dtick=1)
