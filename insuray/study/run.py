"""Runs the steps of a study that its store lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from insuray.errors import ClusterError, UserError
from insuray.store.ledger import Ledger
from insuray.study.agenda import Agenda, Progress
from insuray.study.plan import Plan, Study
from insuray.study.search import Candidate, Searching, recall, record, winner
from insuray.study.steps import Bench, Shelves, Step, stages
from insuray.study.tuning import Tuning

Watch = Callable[[Sequence[Step]], Progress]
"""Told each group of steps that is to run."""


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
        self._finish(plan.wanted(), last=True)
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

    def _finish(self, wanted: Sequence[Step], last: bool = False) -> None:
        store, groups = self.study.store, stages(wanted, self.study.store)
        self._referred |= {step.name: step for group in stages(wanted) for step in group}
        remote = [group for group in groups if group[0].lane != "driver"]
        if remote:
            self.runner.check([step for group in remote for step in group])
        self.attempted.update(step.name for group in groups for step in group)
        for group in (group for group in groups if group[0].lane == "driver"):
            progress = self.watch(group)
            for step in group:
                progress(step.name, 0)
                store.save(step.name, step.run(Bench(store, {})))
                progress(step.name, 1)
        if remote:
            shelves = self.shelves
            self._record(last)
            watchers = {
                step.name: progress for group in remote for progress in [self.watch(group)] for step in group
            }
            steps = [step for group in remote for step in group if step.name not in self.failures]
            self.runner.run(
                Agenda(steps, self.failures, lambda name, share: watchers[name](name, share)), shelves
            )
        if last:
            self._record(last)

    def _record(self, whole: bool) -> None:
        store, titles = self.study.store, {step.kind: step.title for step in self._referred.values()}
        inputs = store.in_use | self.study.planner.catalogue.stored_as()
        Ledger(titles, self._referred, inputs, self.failures, whole).write(store)
