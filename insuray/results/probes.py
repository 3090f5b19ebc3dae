"""Tables on what trained classifiers make of renders: sensitivity to pose, and the views inside them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insuray.evaluation.metrics import Floats
from insuray.results.pictures import small_png
from insuray.sources.render.series import FACTORS
from insuray.store.steps import Output, Store, section
from insuray.study.plan import Plan

Reading = tuple[float, Floats]
"""A measure, and the same with each scene left out."""


def load_looks(store: Store, plan: Plan) -> dict[str, Output]:
    """By trial, for those that were measured."""
    return {trial: store.load(look.name) for trial, look in plan.looks.items() if store.has(look.name)}


def readings(look: Output) -> dict[str, Reading]:
    """Every measure of one classifier, by the name that claims use."""
    found = {"centre": leave_each_out(look["right"][0, 0], np.mean)}
    for factor, right in zip(FACTORS, look["right"], strict=True):
        found[f"{factor}_mean"] = leave_each_out(right, np.mean)
        found[f"{factor}_effect"] = leave_each_out(right, lambda right: np.ptp(right.mean(axis=1)))
    for name in ("focus", "cover"):
        for layer, shares in section(look, name).items():
            found[f"{name}_{layer.removeprefix('layer ').lower().replace('-', '_')}"] = leave_each_out(
                shares, np.mean
            )
    return found


def leave_each_out(by_scene: NDArray[Any], measure: Callable[[NDArray[Any]], Any]) -> Reading:
    without = [measure(np.delete(by_scene, scene, axis=-1)) for scene in range(by_scene.shape[-1])]
    return float(measure(by_scene)), np.array(without, float)


def probe_tables(store: Store, plan: Plan, looks: Mapping[str, Output]) -> dict[str, pd.DataFrame]:
    curves, measures, series = [], [], {}
    for trial, look in looks.items():
        if (name := plan.looks[trial].series.name) not in series:
            output = store.load(name, without=("pixels",))
            series[name] = output["values"], output["masks"][:, ::2].mean()
        values, mask_share = series[name]
        for factor, levels, right in zip(FACTORS, values, look["right"].mean(axis=2), strict=True):
            curves += [(trial, factor, *point) for point in zip(levels, right.tolist(), strict=True)]
        measures += [(trial, measure, value) for measure, (value, _) in readings(look).items()]
        measures.append((trial, "mask_share", mask_share))
    views = []
    for arm, step in plan.views.items():
        for key, pictures in (store.load(step.name) if store.has(step.name) else {}).items():
            views += [
                (arm, *key.split("/"), place, small_png(pixels)) for place, pixels in enumerate(pictures)
            ]
    return {
        "sensitivity": pd.DataFrame(curves, columns=["trial", "factor", "value", "probability"]),
        "responses": pd.DataFrame(measures, columns=["trial", "measure", "value"]),
        "views": pd.DataFrame(views, columns=["arm", "subject", "layer", "place", "png"]),
    }
