"""What the scripts of the pages need to know of a study, as JSON values."""

import base64
import json
from typing import Any

import pandas as pd

from insuray.report.curves import settings
from insuray.report.tables import COUNTED, METRIC_NAMES, Tables

_MOST_CONFUSIONS = 100_000
_SPLITS = {"val": "Validation", "test": "Test"}


def explorer_data(tables: Tables) -> dict[str, Any]:
    study, grid = tables.study, tables["grid"]
    metrics = {
        key: f"{_SPLITS.get(split, f'“{split}”')} {name}"
        for split in (*study["test_sets"], "val")
        for metric, name in METRIC_NAMES.items()
        if (key := f"{split}_{metric}") in grid
    }
    # Where classes are filled to a count, the ratio only follows from that.
    axes = ["source", *["ratio"] * bool(not grid["mode"].isin(COUNTED).all()), *settings(grid)]
    steps = tables["arms"]["settings"].map(lambda own: json.loads(own)["classifier"]["steps"])
    own = ["trial", "arm", "status", "seed", "fold", "n_real", "n_synthetic", "seconds", "error"]
    learning, thumbnails = (
        tables.optional(*parts) for parts in (("learning", "trial", "loss"), ("thumbnails", "image", "jpeg"))
    )
    losses = learning["loss"].astype(float).round(4).tolist()
    verdicts = tables.where("verdicts", metric=study["metric"])
    confusions = tables["confusions"]
    if len(confusions) > _MOST_CONFUSIONS:
        confusions = confusions[confusions["arm"].isin(tables["pr_curves"]["arm"])]
    return {
        "metric": study["metric"],
        "testSets": study["test_sets"],
        "metrics": metrics | {"seconds": "Seconds"},
        "axes": axes,
        "colours": tables.colours,
        "arms": _split(tables["arms"][["arm", "words", *axes]].assign(steps=steps)),
        "trials": _split(grid[[*own, *metrics]].round(5)),
        "verdicts": _split(
            verdicts[["arm", "baseline_arm", "test_set", "effect", "low", "high", "verdict", "seeds"]].round(
                4
            )
        ),
        "confusions": _split(confusions.round(1)),
        "changes": _split(tables.optional("changes", "arm", "test_set", "image", "label", "change").round(2)),
        "learning": {
            trial: [losses[at] for at in rows] for trial, rows in learning.groupby("trial").indices.items()
        },
        "thumbnails": {
            image: f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
            for image, jpeg in thumbnails.to_numpy()
        },
    }


def _split(table: pd.DataFrame) -> dict[str, Any]:
    return {
        "columns": list(table.columns),
        "data": table.astype(object).where(table.notna(), None).to_numpy().tolist(),
    }
