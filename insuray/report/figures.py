"""The figures on classes and on generators."""

from typing import Any

import pandas as pd

from insuray.report.curves import MOST_PANELS, scale_x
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
    controls = set(tables.where("arms", source="none")["arm"])
    for at, label in enumerate(counts.index):
        for arm, rows in curves[curves["label"] == label].groupby("arm", sort=False):
            points = pd.DataFrame({"mean": rows["precision"].to_numpy(), "std": 0}, index=rows["recall"])
            drawing.line(at, tables.words[str(arm)], points, control=arm in controls, markers=False)
    return drawing.figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")


def gan_figure(tables: Tables, pool: str) -> Any:
    """The games of one pool's generators."""
    losses, checkpoints = (tables.where(name, pool=pool) for name in ("gan_losses", "gan_checkpoints"))
    panels = {
        "Generator loss": (losses, "generator"),
        "Discriminator loss": (losses, "discriminator"),
        "Distance from the real images": (checkpoints, "distance"),
    }
    drawing = Panels(list(panels), "Step", "", shared=False)
    for at, (table, column) in enumerate(panels.values()):
        for game, rows in table.groupby("game"):
            drawing.line(
                at, str(game), rows.groupby("step")[column].agg(["mean", "std"]), markers=table is checkpoints
            )
    return drawing.figure


def sorting_figure(tables: Tables) -> Any:
    """Domain error and time against `bins`, or None if that is no axis."""
    errors = tables["domain_errors"].merge(tables["pools"], on="pool")
    if not (axes := [key for key in errors.columns if key.startswith("sources.") and key.endswith(".bins")]):
        return None
    measures = [measure for measure in ("domain_error", "sorting_seconds") if errors[measure].notna().any()]
    drawing = Panels([METRIC_TITLES[measure] for measure in measures], "bins", "", shared=False)
    for x in axes:
        keys = [key for key in errors.columns if key.startswith(x.removesuffix("bins")) and key != x]
        for values, rows in list(errors.dropna(subset=x).groupby(["source", "n_seen", *keys]))[:MOST_PANELS]:
            settings = map(setting_words, keys, values[2:], strict=True)
            name = ", ".join([str(values[0]), *settings, f"on {values[1]} real images"])
            for at, measure in enumerate(measures):
                drawing.line(at, name, rows.groupby(x)[measure].agg(["mean", "std"]))
    drawing.figure.update_yaxes(rangemode="tozero")
    if "domain_error" in measures:
        drawing.figure.update_yaxes(tickformat=".0%", col=1)
    return scale_x(drawing.figure, "bins", sorted(errors[axes].stack().dropna().unique().tolist()))  # type: ignore[operator]
