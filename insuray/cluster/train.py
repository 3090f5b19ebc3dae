"""Fits generators on Ray Train. A run takes seconds to start, so each does several fits in turn."""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any

import ray.train
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from insuray.cluster.board import in_background, last_line
from insuray.cluster.placement import Placement
from insuray.cluster.worker import Ref, work
from insuray.store.files import Folder
from insuray.study.steps import Step


class _Alone(TorchConfig):
    """One worker needs no process group, whose port would be open to the whole network."""

    @property
    def backend_cls(self) -> type[Backend]:
        return Backend


def fit_all(job: Ref, steps: Sequence[Step], placement: Placement, scratch: Folder) -> dict[str, str]:
    problems: dict[str, str] = {}
    for workers in sorted({step.workers() for step in steps}):
        alike = sorted(
            (step for step in steps if step.workers() == workers), key=lambda step: -step.cost()[0]
        )
        count = min(placement.at_once(alike[0]), len(alike))
        runs = [
            in_background(partial(fit_in_one_run, job, alike[at::count], placement, scratch))
            for at in range(count)
        ]
        for run in runs:
            problems |= run.result()
    return problems


def fit_in_one_run(job: Ref, steps: Sequence[Step], placement: Placement, scratch: Folder) -> dict[str, str]:
    workers, resources, names = (
        steps[0].workers(),
        placement.per_worker(steps[0]),
        [step.name for step in steps],
    )
    trainer = TorchTrainer(
        _fit_in_turn,  # type: ignore[arg-type]
        train_loop_config={"job": job, "names": names},
        torch_config=TorchConfig() if workers > 1 else _Alone(),
        scaling_config=ScalingConfig(
            num_workers=workers, use_gpu="GPU" in resources, resources_per_worker=resources
        ),
        run_config=RunConfig(
            name=f"fit-{uuid.uuid4().hex}",
            storage_path=scratch.root,
            storage_filesystem=scratch.filesystem,
            # The default tries for ever. Ray's annotations are those of Train v1, which lacks this.
            failure_config=FailureConfig(controller_failure_limit=0),  # type: ignore[call-arg]
        ),
    )
    try:
        return dict(trainer.fit().return_value or {})  # type: ignore[attr-defined]
    except TrainingFailedError as error:
        return dict.fromkeys(names, last_line(error))


def _fit_in_turn(config: dict[str, Any]) -> dict[str, str]:
    first = ray.train.get_context().get_world_rank() == 0
    return {name: problem for name in config["names"] if (problem := work(config["job"], name, save=first))}
