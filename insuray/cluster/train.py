"""Fits generators on Ray Train. A run takes seconds to start, so each does several fits in turn."""

import os
import uuid
from typing import Any

import ray.train
from ray.train import FailureConfig, RunConfig, ScalingConfig, TrainingFailedError
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer
from torch import distributed

from insuray.cluster.board import Ref
from insuray.cluster.connection import MEETING_PLACE
from insuray.cluster.launch import Order
from insuray.cluster.threads import last_line
from insuray.cluster.worker import work
from insuray.store.files import Folder


class _NoRendezvous(TorchConfig):
    """torch's own listens on every interface. One worker needs none, and a local Ray's meet in a file."""

    @property
    def backend_cls(self) -> type[Backend]:
        return Backend


def fit(job: Ref, order: Order, scratch: Folder) -> str | None:
    """What went wrong with the run as a whole."""
    name, workers, place = f"fit-{uuid.uuid4().hex}", order["workers"], os.environ.get(MEETING_PLACE)
    trainer = TorchTrainer(
        _fit_in_turn,
        train_loop_config={
            "job": job,
            "meeting": workers > 1 and place and f"file://{place}/{name}",
            **order,
        },
        torch_config=_NoRendezvous() if workers == 1 or place else TorchConfig(),
        scaling_config=ScalingConfig(
            num_workers=workers, use_gpu="GPU" in order["resources"], resources_per_worker=order["resources"]
        ),
        run_config=RunConfig(
            name=name,
            storage_path=scratch.root,
            storage_filesystem=scratch.filesystem,
            # The driver retries. Ray's annotations are those of Train v1, which lacks this.
            failure_config=FailureConfig(controller_failure_limit=0),  # type: ignore[call-arg]
        ),
    )
    try:
        trainer.fit()
    except (TrainingFailedError, ray.exceptions.RayError, OSError) as error:
        return last_line(error)
    return None


def _fit_in_turn(config: dict[str, Any]) -> None:
    rank, gpus = ray.train.get_context().get_world_rank(), config["resources"].get("GPU", 0)
    if config["meeting"]:
        distributed.init_process_group(
            "nccl" if gpus else "gloo", config["meeting"], world_size=config["workers"], rank=rank
        )
    for name in config["names"]:
        work(config["job"], name, gpus, leads=rank == 0)
