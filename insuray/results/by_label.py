"""Tables on each pool label by label: its quality, and δ."""

import itertools

import pandas as pd

from insuray.store.steps import Store, section
from insuray.study.plan import Plan


def label_tables(store: Store, plan: Plan) -> dict[str, pd.DataFrame]:
    measures, matrices, images = [], [], []
    for pool, step in plan.by_label.items():
        if not store.has(step.name):
            continue
        output = store.load(step.name)
        labels = output["labels"].tolist()
        for measure, values in section(output, "value").items():
            measures += [
                (pool, measure, *row) for row in zip(labels, values, output[f"floor/{measure}"], strict=True)
            ]
        for name, matrix in section(output, "matrix").items():
            pairs = zip(itertools.product(labels, labels), matrix.ravel().tolist(), strict=True)
            matrices += [(pool, name, *pair, delta) for pair, delta in pairs]
        images += [
            (pool, *row)
            for row in zip(output["images/label"].tolist(), output["images/delta"].tolist(), strict=True)
        ]
    return {
        "label_quality": pd.DataFrame(measures, columns=["pool", "measure", "label", "value", "floor"]),
        "correlations": pd.DataFrame(matrices, columns=["pool", "images", "label", "other", "delta"]),
        "deltas": pd.DataFrame(images, columns=["pool", "label", "delta"]),
    }
