"""Sends each lane of steps to its part of a connected cluster."""

from collections.abc import Sequence
from typing import Any

import ray

from insuray.cluster.board import Board, follow, last_line
from insuray.cluster.placement import Placement
from insuray.cluster.worker import Job, Ref, work
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.run import Progress
from insuray.study.search import Candidate, Searching
from insuray.study.steps import Shelves, Step
from insuray.study.sweep import Resources
from insuray.study.synthesis import Audition


class Dispatcher:
    def __init__(self, store: Store, resources: Resources, scratch: Folder) -> None:
        self.store, self.patience, self.scratch = store, resources.patience, scratch
        self.placement = Placement(resources, ray.cluster_resources())
        self.board: Any = ray.remote(Board).options(num_cpus=0).remote()
        self._shelves: Ref | None = None

    def run(self, steps: Sequence[Step], shelves: Shelves, progress: Progress) -> dict[str, str]:
        # Train and Tune each take a second to import, so only when needed.
        if isinstance(steps[0], Audition):
            from insuray.cluster.tune import audition_all as run_all
        elif steps[0].lane == "train":
            from insuray.cluster.train import fit_all as run_all
        elif steps[0].lane == "tune":
            from insuray.cluster.tune import train_all as run_all
        else:
            run_all = _run_tasks
        job = self._job(steps, shelves)
        return follow(
            lambda: run_all(job, steps, self.placement, self.scratch), self.board, progress, self.patience
        )

    def search(self, step: Searching, shelves: Shelves, progress: Progress) -> list[Candidate]:
        from insuray.cluster.tune import search

        job, begun = self._job([step], shelves), set()

        def count(name: str, share: float) -> None:
            if name.startswith(step.name):
                begun.add(name)
                progress(step.name, (len(begun) - 1 + share) / step.settings.trials)

        return follow(
            lambda: search(job, step, self.placement, self.scratch), self.board, count, self.patience
        )

    def _job(self, steps: Sequence[Step], shelves: Shelves) -> Ref:
        if self._shelves is None:
            self._shelves = ray.put(shelves)
        return ray.put(Job({step.name: step for step in steps}, self.store, self._shelves, self.board))


def _run_tasks(job: Ref, steps: Sequence[Step], placement: Placement, scratch: Folder) -> dict[str, str]:
    task: Any = ray.remote(num_cpus=1, num_gpus=placement.per_worker(steps[0]).get("GPU", 0), max_calls=0)(
        _task
    )
    problems = {}
    for name, ref in {step.name: task.remote([job], step.name) for step in steps}.items():
        try:
            problems[name] = ray.get(ref)
        except ray.exceptions.RayError as error:
            problems[name] = last_line(error)
    return {name: problem for name, problem in problems.items() if problem}


def _task(jobs: list[Ref], name: str) -> str | None:
    return work(jobs[0], name)
