"""The `self_tests` table: scores on generated images."""

import numpy as np
import pandas as pd

from insuray.store.steps import section
from insuray.study.plan import Plan, Study


def self_test_table(study: Study, plan: Plan) -> pd.DataFrame:
    rows: list[tuple[object, ...]] = []
    for trial, step in plan.self_tests.items():
        output = study.store.load(step.name) if study.store.has(step.name) else {}
        scores = section(output, "metrics")
        if "generated_before" in scores:
            scores["generated_gain"] = scores["generated"] - scores["generated_before"]
        for name, values in scores.items():
            metrics = zip(study.classifier.answers.metrics, values, strict=True)
            rows += [(trial, name, metric, None, value) for metric, value in metrics]
        for name, values in section(output, "recall").items():
            recalls = zip(study.dataset.classes, values, strict=True)
            rows += [(trial, name, "recall", label, value) for label, value in recalls if np.isfinite(value)]
    columns = ["trial", "test_set", "metric", "label", "value"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns, "string") | {"value": "float64"})
