"""Runs the steps of a study that its store lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from insuray.errors import ClusterError, UserError
from insuray.study.plan import Plan, Study
from insuray.study.search import Candidate, Searching, recall, record, winner
from insuray.study.steps import Bench, Shelves, Step, stages
from insuray.study.tuning import Tuning

Progress = Callable[[str, float], None]
"""Told a step's name, and the share of it that is done."""
Watch = Callable[[Sequence[Step]], Progress]
"""Told each group of steps as it starts."""


class Runner(Protocol):
    def check(self, steps: Sequence[Step]) -> None:
        """Raise a `UserError` if a step could never be placed."""

    def run(self, steps: Sequence[Step], shelves: Shelves, progress: Progress) -> dict[str, str]:
        """Run steps of one lane, and return what went wrong with each that failed."""

    def search(self, step: Searching, shelves: Shelves, progress: Progress) -> list[Candidate]: ...


@dataclass
class Run:
    study: Study
    runner: Runner
    watch: Watch
    failures: dict[str, str] = field(default_factory=dict)
    """What went wrong, by step."""
    attempted: set[str] = field(default_factory=set)
    candidates: list[Candidate] = field(default_factory=list)

    def complete(self) -> Plan:
        """Do what is missing, and return the plan that was carried out."""
        study = self.study
        searching = study.searching()
        arms = study.arms[:1] if searching else study.arms
        plan = study.plan(arms)  # Refusals come before any download.
        if not self._fetch_extractors():
            plan = study.plan(arms)
        if auditions := self.tuning.wanted():
            self._finish(auditions)
            plan = study.plan(self.tuning.settled())
        if searching:
            plan = study.plan([searching.arm(self._search(searching).point)])
        self._finish(plan.wanted())
        return plan

    @cached_property
    def tuning(self) -> Tuning:
        return Tuning(self.study.arms, self.study.planner)

    @cached_property
    def shelves(self) -> Shelves:
        return self.study.planner.catalogue.load(self.study.store)

    def _fetch_extractors(self) -> bool:
        """Whether all of them could be had."""
        wanted = dict(self.study.extractors)
        for name, fetch in wanted.items():
            try:
                self._finish([fetch])
            except UserError as error:
                self.study.go_without(name, str(error))
        return len(self.study.extractors) == len(wanted)

    def _search(self, step: Searching) -> Candidate:
        store = self.study.store
        if store.has(step.name):
            self.candidates = recall(store.load(step.name))
        else:
            self.runner.check([step])
            self._finish([need for need in step.needs() if need])
            if self.failures:
                raise ClusterError(f"A generator of the search failed: {next(iter(self.failures.values()))}")
            self.candidates = self.runner.search(step, self.shelves, self.watch([step]))
        if not (best := winner(self.candidates)):
            problems = (candidate.problem for candidate in self.candidates if candidate.problem)
            raise ClusterError(f"No trial of the search finished: {next(problems, 'none reported a score')}")
        store.save(step.name, record(self.candidates))
        return best

    def _finish(self, wanted: Sequence[Step]) -> None:
        store = self.study.store
        groups = stages(wanted, store)
        if remote := [step for group in groups for step in group if step.lane != "driver"]:
            self.runner.check(remote)
        for group in groups:
            self.attempted.update(step.name for step in group)
            for step in group:
                for need in step.needs():
                    if need and need.name in self.failures:
                        self.failures[step.name] = self.failures[need.name]
            if not (ready := [step for step in group if step.name not in self.failures]):
                continue
            progress = self.watch(ready)
            if ready[0].lane == "driver":
                for step in ready:
                    store.save(step.name, step.run(Bench(store, {})))
                    progress(step.name, 1)
                continue
            problems = self.runner.run(ready, self.shelves, progress)
            for step in ready:
                if not store.has(step.name):
                    lost = f"it left no output. Every node must reach {store.folder.location} at that path."
                    self.failures[step.name] = f"{step.title}: {problems.get(step.name, lost)}"
                progress(step.name, 1)
