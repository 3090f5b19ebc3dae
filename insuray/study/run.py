"""Runs the steps of a study that its store lacks."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from insuray.errors import ClusterError, StoreError, UserError
from insuray.store.ledger import Ledger, tables_wanted
from insuray.study.agenda import Agenda, Progress
from insuray.study.plan import Plan, Study
from insuray.study.search import Candidate, Searching, recall, record, winner
from insuray.study.steps import Bench, Shelves, Step, stages
from insuray.study.tuning import Tuning

Watch = Callable[[Sequence[Step]], Progress]
"""Told each group of steps that is to run."""
_SECONDS_BETWEEN_TABLES = 4


class Runner(Protocol):
    def check(self, steps: Sequence[Step]) -> None:
        """Raise a `UserError` if a step could never be placed."""

    def run(self, agenda: Agenda, shelves: Shelves) -> None:
        """Settle every step."""

    def search(self, step: Searching, shelves: Shelves, progress: Progress) -> list[Candidate]: ...


@dataclass
class Run:
    study: Study
    runner: Runner
    watch: Watch
    interim: Callable[[Run, Plan, set[str]], object] | None = None
    """Writes the tables so far, given the steps that are still open. It is called while a dashboard asks."""
    failures: dict[str, str] = field(default_factory=dict)
    """What went wrong, by step."""
    attempted: set[str] = field(default_factory=set)
    candidates: list[Candidate] = field(default_factory=list)
    _referred: dict[str, Step] = field(default_factory=dict)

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
        self._finish(plan.wanted(), plan)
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
        store, self._referred[step.name] = self.study.store, step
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

    def _finish(self, wanted: Sequence[Step], plan: Plan | None = None) -> None:
        """With the `plan` if it is the final one."""
        store, groups = self.study.store, stages(wanted, self.study.store)
        self._referred |= {step.name: step for group in stages(wanted) for step in group}
        remote = [group for group in groups if group[0].lane != "driver"]
        if remote:
            self.runner.check([step for group in remote for step in group])
        self.attempted.update(step.name for group in groups for step in group)
        for group in (group for group in groups if group[0].lane == "driver"):
            tell = self.watch(group)
            for step in group:
                tell(step.name, 0)
                store.save(step.name, step.run(Bench(store, {})))
                tell(step.name, 1)
        if remote:
            shelves = self.shelves
            self._record(bool(plan))
            watchers = {
                step.name: progress for group in remote for progress in [self.watch(group)] for step in group
            }
            steps = [step for group in remote for step in group if step.name not in self.failures]
            look_at = time.monotonic()

            def progress(name: str, share: float) -> None:
                nonlocal look_at
                watchers[name](name, share)
                if plan and self.interim and share < 1 and (now := time.monotonic()) > look_at:
                    if tables_wanted(store.folder):
                        with contextlib.suppress(OSError, StoreError):
                            self.interim(self, plan, set(agenda.open))
                    look_at = now + max(_SECONDS_BETWEEN_TABLES, 10 * (time.monotonic() - now))

            self.runner.run(agenda := Agenda(steps, self.failures, progress), shelves)
        if plan:
            self._record(True)

    def _record(self, whole: bool) -> None:
        store, titles = self.study.store, {step.kind: step.title for step in self._referred.values()}
        inputs = store.in_use | self.study.planner.catalogue.stored_as()
        Ledger(titles, self._referred, inputs, self.failures, whole).write(store)
