"""The figures on classes and on generators."""

from typing import Any

import pandas as pd

from insuray.report.curves import MOST_LINES, scale_x
from insuray.report.drawing import Panels
from insuray.report.tables import METRIC_TITLES, Tables, setting_words


def pr_figure(tables: Tables, test_set: str) -> Any:
    """For the rarest classes."""
    curves, classes = (tables.where(name, test_set=test_set) for name in ("pr_curves", "classes"))
    counts = classes.groupby("label")["images"].first()
    counts = counts[counts > 0].sort_values(kind="stable")[:6]
    drawing = Panels(
        [f"{label} ({count} test images)" for label, count in counts.items()], "Recall", "Precision"
    )
    colours = tables["arms"].set_index("arm")["source"].map(tables.colours)
    for at, label in enumerate(counts.index):
        for arm, rows in curves[curves["label"] == label].groupby("arm", sort=False):
            points = pd.DataFrame({"mean": rows["precision"].to_numpy(), "std": 0}, index=rows["recall"])
            drawing.line(at, tables.words[str(arm)], points, colours[str(arm)], markers=False)
    return drawing.figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")


def gan_figure(tables: Tables) -> Any:
    panels = {
        "Generator loss": ("gan_losses", "generator"),
        "Discriminator loss": ("gan_losses", "discriminator"),
        "Distance from the real images": ("gan_checkpoints", "distance"),
    }
    drawing = Panels(list(panels), "Step", "", shared=False)
    for at, (name, column) in enumerate(panels.values()):
        table = tables[name]
        lines = table["pool"].map(tables.pool_words) + (": " + table["game"]).replace(": all classes", "")
        for line, rows in list(table.groupby(lines, sort=False))[:MOST_LINES]:
            points = rows.groupby("step")[column].agg(["mean", "std"])
            drawing.line(
                at, str(line), points, tables.pool_colours[rows["pool"].iloc[0]], markers=column == "distance"
            )
    return drawing.figure


def quality(tables: Tables) -> dict[str, dict[Any, Any]]:
    """Means over seeds, by source and then by measure."""
    table = tables["quality"].astype({"value": float, "floor": float, "images": float})
    return {
        str(words): rows.groupby("measure")[["value", "floor", "images"]].mean().to_dict("index")
        for words, rows in table.groupby(table["pool"].map(tables.pool_words), sort=False)
    }


def sorting_figure(tables: Tables) -> Any:
    """Domain error and time against `bins`, or None if that is no axis."""
    errors = tables["domain_errors"].merge(tables["pools"], on="pool")
    if not (axes := [key for key in errors.columns if key.startswith("sources.") and key.endswith(".bins")]):
        return None
    measures = [measure for measure in ("domain_error", "sorting_seconds") if errors[measure].notna().any()]
    drawing = Panels([METRIC_TITLES[measure] for measure in measures], "bins", "", shared=False)
    for x in axes:
        keys = [key for key in errors.columns if key.startswith(x.removesuffix("bins")) and key != x]
        for values, rows in list(errors.dropna(subset=x).groupby(["source", "n_seen", *keys]))[:MOST_LINES]:
            settings = map(setting_words, keys, values[2:], strict=True)
            name = ", ".join([str(values[0]), *settings, f"on {values[1]} real images"])
            for at, measure in enumerate(measures):
                drawing.line(
                    at, name, rows.groupby(x)[measure].agg(["mean", "std"]), tables.colours[str(values[0])]
                )
    drawing.figure.update_yaxes(rangemode="tozero")
    if "domain_error" in measures:
        drawing.axis("y", 0, tickformat=".0%")
    return scale_x(drawing.figure, "bins", sorted(errors[axes].stack().dropna().unique().tolist()))  # type: ignore[operator]
