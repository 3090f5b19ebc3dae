"""The tables that say what was run, and on what."""

import json
import os
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import pandas as pd
import torch

from insuray import __version__
from insuray.data.scale import Scale
from insuray.results.axes import in_words
from insuray.study.arms import Arm
from insuray.study.plan import Plan, Study
from insuray.study.search import RUNGS, Candidate, Searching, winner
from insuray.training.device import has_fast_bfloat16

_PACKAGES = (
    "torch",
    "ray",
    "timm",
    "torchmetrics",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "opencv-python-headless",
)


def study_table(
    study: Study, recommendation: Sequence[str], advised: Arm | None, partial: bool
) -> pd.DataFrame:
    hardware = {
        "system": platform.platform(),
        "python": platform.python_version(),
        "processor": torch.cpu.get_capabilities().get("cpu_name", platform.machine()),
        "cores": os.cpu_count(),
        "bfloat16": has_fast_bfloat16(torch.device("cpu")),
        "gpus": [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())],
    }
    row = {
        "name": study.sweep.name,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "recommendation": "\n".join(recommendation),
        "advised": advised and advised.name,
        "partial": partial,
        "metric": study.metric,
        "positive": study.dataset.positive,
        "scale": json.dumps(Scale.learnt(study.dataset.sizes, bool(study.dataset.items[0].box))._asdict()),
        "rendered": not study.sweep.data.path,
        "axes": json.dumps(study.axes),
        "test_sets": json.dumps(study.dataset.test_sets),
        "sweep": json.dumps(study.grid.resolved()),
        "packages": json.dumps({"insuray": __version__} | {name: version(name) for name in _PACKAGES}),
        "hardware": json.dumps(hardware),
    }
    return pd.DataFrame([row]).astype({"positive": "string", "advised": "string"})


def arm_table(plan: Plan, described: pd.DataFrame, axes: Sequence[str]) -> pd.DataFrame:
    settings = [json.dumps(arm.settings_in_full()) for arm in plan.arms]
    return described.assign(words=[in_words(arm, axes) for arm in plan.arms], settings=settings).reset_index()


def search_table(searching: Searching | None, candidates: Sequence[Candidate]) -> pd.DataFrame:
    if not searching:
        return pd.DataFrame(columns=["candidate", "status", "score"])
    rows, best = [], winner(candidates)
    for number, candidate in enumerate(candidates):
        status = (
            "failed"
            if candidate.problem
            else "won"
            if candidate is best
            else "finished"
            if candidate.rungs == RUNGS
            else "stopped"
        )
        values = searching.values(candidate.point) if candidate.point else {}
        shown = {
            key: value
            if key in searching.grid.axes and not isinstance(searching.grid.axes[key], list)
            else str(value)
            for key, value in values.items()
        }
        rows.append(
            {
                "candidate": number,
                "status": status,
                "score": candidate.score,
                "trained": candidate.rungs / RUNGS,
                **shown,
            }
        )
    return pd.DataFrame(rows)
