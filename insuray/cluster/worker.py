"""What runs in a worker process, whichever part of Ray started it."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ray

from insuray.store.steps import Store
from insuray.study.steps import Bench, Step, attempt
from insuray.training.device import make_repeatable

type Ref = ray.ObjectRef[Any]


@dataclass(frozen=True)
class Job:
    steps: Mapping[str, Step]
    store: Store
    shelves: Ref
    board: Any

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
        return Bench(self.store, ray.get(self.shelves), advance)


@lru_cache(maxsize=1)
def open_job(ref: Ref) -> Job:
    """Processes are reused, so each unpacks a job once."""
    if not ray.get_gpu_ids():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    make_repeatable()
    job: Job = ray.get(ref)
    return job


def work(ref: Ref, name: str, save: bool = True) -> str | None:
    job = open_job(ref)
    problem = attempt(job.steps[name], job.bench(name), save)
    job.board.post.remote(name, 1)
    return problem
