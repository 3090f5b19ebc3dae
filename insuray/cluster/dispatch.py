"""The driver's side of a connected cluster: it hands out jobs, and follows them until they end or stall."""

import time
from collections.abc import Sequence
from typing import Any

import ray

from insuray.cluster import nodes
from insuray.cluster.board import Board, Outcome, Ref
from insuray.cluster.placement import Placement
from insuray.cluster.schedule import Schedule
from insuray.cluster.threads import in_background, last_line
from insuray.cluster.worker import Job
from insuray.errors import ClusterError
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.agenda import Agenda, Progress
from insuray.study.search import Candidate, Searching
from insuray.study.steps import Shelves, Step
from insuray.study.sweep import Resources

_PAUSE = 0.1


class Dispatcher:
    def __init__(self, store: Store, resources: Resources, scratch: Folder) -> None:
        self.store, self.resources, self.scratch = store, resources, scratch
        self.placement = Placement(resources, nodes.capacity(), nodes.most_cpus())
        self.board: Any = ray.remote(Board).options(**nodes.on_node()).remote()
        store.patiently(lambda: nodes.require_shared(scratch, store.folder.location))
        self._shelves: Ref | None = None
        self._heard = 0.0

    def run(self, agenda: Agenda, shelves: Shelves) -> None:
        job = self._job(list(agenda.steps.values()), shelves)
        schedule = Schedule(agenda, job, self.placement, self.store, self.scratch)
        schedule.update({}, {}, [])
        while not schedule.over:
            ended = schedule.ended()
            schedule.update(*self._news(), ended)

    def search(self, step: Searching, shelves: Shelves, progress: Progress) -> list[Candidate]:
        from insuray.cluster.search import search

        job, begun = self._job([step], shelves), set()
        found = in_background(lambda: search(job, step, self.placement.per_worker(step), self.scratch))
        while not found.done():
            for name, share in self._news()[0].items():
                if name.startswith(step.name):
                    begun.add(name)
                    progress(step.name, (len(begun) - 1 + share) / step.settings.trials)
        return found.result()

    def _job(self, steps: Sequence[Step], shelves: Shelves) -> Ref:
        if self._shelves is None:
            self._shelves = ray.put(shelves)
        by_name, seconds = {step.name: step for step in steps}, self.resources.checkpoint_seconds
        job = ray.put(Job(by_name, self.store, self.scratch, self._shelves, self.board, seconds))
        self._heard = time.monotonic()
        return job

    def _news(self) -> tuple[dict[str, float], dict[str, Outcome]]:
        patience = self.resources.patience
        time.sleep(_PAUSE)
        try:
            shares, outcomes = ray.get(self.board.drain.remote(), timeout=max(patience, 60))
        except ray.exceptions.RayError as error:
            raise ClusterError(f"The Ray cluster stopped answering: {last_line(error)}") from error
        if shares or outcomes:
            self._heard = time.monotonic()
        elif time.monotonic() - self._heard > patience:
            raise ClusterError(
                f"No step made progress for {patience:g} s. If the cluster is busy, its nodes are slow to "
                "start, or a step is very large, raise resources.patience."
            )
        return shares, outcomes
