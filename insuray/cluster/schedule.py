"""Starts each step of an agenda as soon as it can run, and again if its worker dies."""

import math
import time
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import ray

from insuray.cluster.board import Outcome, Ref
from insuray.cluster.launch import Launch
from insuray.cluster.placement import Placement
from insuray.cluster.threads import in_background, last_line
from insuray.cluster.worker import work
from insuray.errors import StoreError
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.agenda import Agenda
from insuray.study.steps import Lane, Step
from insuray.study.synthesis import Audition

_TRIES = 4
_BUNDLE = 2
"""Classifiers that take less than these seconds together share one trial of Tune's."""
_TASKS_PER_SLOT = 4


@dataclass
class Schedule:
    agenda: Agenda
    job: Ref
    placement: Placement
    store: Store
    scratch: Folder
    _launches: set[Launch] = field(default_factory=set)
    _holders: dict[str, Launch] = field(default_factory=dict)
    """By each step that is under way."""
    _deaths: Counter[str] = field(default_factory=Counter)
    _wave: Future[None] | None = None

    @property
    def over(self) -> bool:
        """A wave is seen to its end, since Tune cannot run two."""
        return not self.agenda.open and not (self._wave and not self._wave.done())

    def ended(self) -> list[Launch]:
        """To be asked before the news is, which then holds all that their workers said."""
        return [launch for launch in list(self._launches) if launch.ended.done()]

    def update(self, shares: dict[str, float], outcomes: dict[str, Outcome], ended: list[Launch]) -> None:
        for name, share in shares.items():
            if launch := self._holders.get(name):
                launch.hear(name)
                self.agenda.progress(name, min(share, 0.999))
        for name, outcome in outcomes.items():
            if outcome.fatal:
                raise StoreError(str(outcome.problem))
            if launch := self._holders.pop(name, None):
                self._conclude(self.agenda.steps[name], launch, outcome)
        for launch in ended:
            self._launches.remove(launch)
            self._recover(launch)
        self._start_fits()
        self._start_tasks()
        self._start_wave()

    def _conclude(self, step: Step, launch: Launch, outcome: Outcome) -> None:
        if outcome.out_of_memory and self.placement.grow(step, launch.resources):
            self.agenda.put_back(step.name)
            return
        if not outcome.problem:
            self.placement.measure(step, outcome.gpu_memory)
        self.agenda.settle(step.name, outcome.problem)

    def _recover(self, launch: Launch) -> None:
        """The steps of a launch that its workers never reported on."""
        for step in (step for step in launch.steps if self._holders.get(step.name) is launch):
            del self._holders[step.name]
            error = launch.ended.exception()
            reason = last_line(error) if error else launch.ended.result() or "its worker died"
            started = launch.started.get(step.name)
            # A generator that outlived a checkpoint is getting on, however often its machine is taken.
            if (
                step.lane == "train"
                and started
                and time.monotonic() - started > 2 * self.placement.asked.checkpoint_seconds + 60
            ):
                self._deaths[step.name] = 0
            self._deaths[step.name] += bool(started) or not launch.started
            if self.store.has(step.name):
                self.agenda.settle(step.name, None)
            elif self._deaths[step.name] >= _TRIES:
                self.agenda.settle(step.name, f"it was tried {_TRIES} times. The last time: {reason}")
            else:
                if self._deaths[step.name] > 1:  # Where a machine runs out of memory, processes are killed.
                    self.placement.grow(step, launch.resources)
                self.agenda.put_back(step.name)

    def _launch(self, steps: list[Step]) -> Launch:
        launch = Launch(steps, self.placement.per_worker(steps[0]))
        self._holders.update(dict.fromkeys((step.name for step in steps), launch))
        self._launches.add(launch)
        return launch

    def _busy(self, *lanes: Lane) -> Counter[str]:
        busy = Counter[str]()
        for launch in (launch for launch in list(self._launches) if launch.steps[0].lane in lanes):
            busy.update(
                {name: amount * launch.steps[0].workers() for name, amount in launch.resources.items()}
            )
        return busy

    def _start_fits(self) -> None:
        """Runs side by side, as many as fit. Each gets an even share of the work."""
        while (first := self.agenda.ready("train")) and not isinstance(first, Audition):
            if (runs := self.placement.at_once(first, self._busy("train"))) < 1:
                return
            from insuray.cluster.train import fit  # Train and Tune each take a second to import.

            fits = self.agenda.take(
                "train", math.inf, lambda step: (step.workers(), self.placement.per_worker(step))
            )
            for own in filter(None, (fits[at::runs] for at in range(runs))):
                launch = self._launch(own)
                launch.ended = in_background(partial(fit, self.job, launch.order(), self.scratch))

    def _start_tasks(self) -> None:
        waiting = sum(launch.steps[0].lane == "task" for launch in list(self._launches))
        while (first := self.agenda.ready("task")) and waiting < _TASKS_PER_SLOT * self.placement.at_once(
            first
        ):
            # A task that took a core first would keep a Train run from being placed.
            if (
                any(launch.steps[0].lane == "train" and not launch.started for launch in list(self._launches))
                and self.placement.at_once(first, self._busy("train", "task")) < 1
            ):
                return
            launch, waiting = self._launch(self.agenda.take("task")), waiting + 1
            options = {"num_cpus": launch.resources["CPU"], "num_gpus": launch.resources.get("GPU", 0)}
            launch.ended = (
                _task.options(**options).remote([self.job], first.name, options["num_gpus"]).future()
            )

    def _start_wave(self) -> None:
        if self._wave and not self._wave.done():
            return
        if self._wave and (error := self._wave.exception()) and not isinstance(error, OSError):
            raise error
        audition = first if isinstance(first := self.agenda.ready("train"), Audition) else None
        if not (first := audition or self.agenda.ready("tune")):
            return
        # Its actors keep the cores that they get, so it waits until generators and tasks leave one free.
        if self.placement.at_once(first, self._busy("train", "task")) < 1:
            return
        from insuray.cluster.tune import run_wave

        def launch() -> Launch | None:
            steps = self.agenda.take(first.lane, 0 if audition else _BUNDLE, lambda step: step.footprint())
            return self._launch(steps) if steps else None

        slots = self.placement.at_once(first)
        if not audition and self.placement.cluster.get("GPU"):  # Shares shrink as they are measured.
            slots = max(slots, int(self.placement.cluster["CPU"]))
        self._wave = in_background(partial(run_wave, self.job, launch, slots, bool(audition), self.scratch))


def _run_task(jobs: list[Ref], name: str, gpus: float) -> None:
    work(jobs[0], name, gpus)


_task: Any = ray.remote(max_calls=0, max_retries=0)(_run_task)
