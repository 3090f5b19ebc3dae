"""What runs in a worker process, whichever part of Ray started it."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ray
import torch

from insuray.cluster.board import Outcome, Ref
from insuray.cluster.nodes import unseen
from insuray.errors import StoreError
from insuray.store.files import Folder
from insuray.store.steps import Output, Store
from insuray.study.steps import Bench, Step, attempt
from insuray.training.device import make_repeatable

_CONTEXT = 7e8
"""The bytes of a GPU that a process takes beside its tensors."""


@dataclass(frozen=True)
class Job:
    steps: Mapping[str, Step]
    store: Store
    scratch: Folder
    shelves: Ref
    board: Any
    checkpoint_seconds: float

    def bench(self, name: str) -> Bench:
        """With progress posted under `name`, at most once a second."""
        done, posted = 0.0, 0.0

        def advance(share: float) -> None:
            nonlocal done, posted
            done += share
            if time.monotonic() - posted > 1:
                posted = time.monotonic()
                self.board.post.remote(name, done)

        advance(0)
        shared = None if self.store.folder.is_local else self._shared
        return Bench(self.store, ray.get(self.shelves), advance, self.checkpoint_seconds, shared)

    def _shared(self, name: str) -> Output:
        (ref,) = ray.get(self.board.output.remote(self.store, name))
        output: Output = ray.get(ref)
        return output


@lru_cache(maxsize=1)
def open_job(ref: Ref) -> Job:
    """Processes are reused, so each unpacks a job once."""
    if not ray.get_gpu_ids():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    make_repeatable()
    job: Job = ray.get(ref)
    return job


@lru_cache(maxsize=1)
def _require_folder(ref: Ref) -> None:
    """A node may have joined since the driver looked at them all."""
    job = open_job(ref)
    if problem := job.store.patiently(lambda: unseen(job.scratch, job.store.folder.location)):
        raise StoreError(problem)


def work(ref: Ref, name: str, gpus: float, leads: bool = True) -> None:
    """Run a step on a share of a GPU, or on none. Only the worker that `leads` its group saves."""
    job, whole = open_job(ref), 0
    # Not asked of torch: when one worker dies, Ray Train dissolves the group under the others.
    in_group = job.steps[name].workers() > 1
    if torch.cuda.is_available():
        whole = torch.cuda.get_device_properties().total_memory
        # To Ray a share is only a count. With a limit, the step that takes too much is the one that fails.
        torch.cuda.set_per_process_memory_fraction(float(max(gpus - _CONTEXT / whole * (gpus < 1), gpus / 2)))
        torch.cuda.reset_peak_memory_stats()
    try:
        _require_folder(ref)
        failure = attempt(job.steps[name], job.bench(name), save=leads)
        outcome = Outcome(*failure) if failure else Outcome()
    except StoreError as error:
        outcome = Outcome(str(error).strip().rpartition("\n")[2], fatal=True)
    if whole:
        outcome = outcome._replace(gpu_memory=(torch.cuda.max_memory_reserved() + _CONTEXT) / whole)
        torch.cuda.empty_cache()
    if outcome.problem and in_group and not (outcome.fatal or outcome.out_of_memory):
        # It may only be that another of the group has died. The run ends, and the driver starts a new one.
        raise RuntimeError(outcome.problem)
    if leads or outcome.problem:
        ray.get(job.board.finish.remote(name, outcome))
    if outcome.problem and in_group:
        raise RuntimeError(outcome.problem)  # The rest of the group would wait for this worker for ever.
