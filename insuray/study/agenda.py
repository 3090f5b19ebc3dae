"""The steps that a run has still to do, and which of them can start."""

import heapq
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

from insuray.study.steps import Lane, Step

Progress = Callable[[str, float], None]
"""Told a step's name, and the share of it that is done."""


class Agenda:
    """A step is ready once all that it needs is done. Several threads may take steps from it."""

    def __init__(self, steps: Sequence[Step], failures: dict[str, str], progress: Progress) -> None:
        """It adds to `failures`, which may hold some of what the steps need."""
        self.steps, self.failures, self.progress = {step.name: step for step in steps}, failures, progress
        self.open = set(self.steps)
        self._lock = threading.RLock()
        self._ready: dict[Lane, list[tuple[float, int, str]]] = defaultdict(list)
        self._places = {name: place for place, name in enumerate(self.steps)}
        self._lacking = {
            step.name: {need.name for need in step.needs() if need} & (self.open | failures.keys())
            for step in steps
        }
        self._users = defaultdict(list)
        for name, needs in self._lacking.items():
            for need in needs:
                self._users[need].append(name)
            if not needs:
                self.put_back(name)
        for name in list(failures):
            self._pass_on(name)

    def ready(self, lane: Lane) -> Step | None:
        """The one that `take` would give first."""
        with self._lock:
            return self.steps[self._ready[lane][0][2]] if self._ready[lane] else None

    def take(self, lane: Lane, seconds: float = 0, alike: Callable[[Step], object] = type) -> list[Step]:
        """The longest that is ready, lest a core be left with it at the end. Then more, up to `seconds`."""
        taken: list[Step] = []
        with self._lock:
            while (step := self.ready(lane)) and (
                not taken or (step.cost()[0] <= seconds and alike(step) == alike(taken[0]))
            ):
                seconds += heapq.heappop(self._ready[lane])[0]
                taken.append(step)
        return taken

    def put_back(self, name: str) -> None:
        step = self.steps[name]
        # Other steps wait for tasks, so those go in the order of the plan.
        with self._lock:
            heapq.heappush(
                self._ready[step.lane],
                (0 if step.lane == "task" else -step.cost()[0], self._places[name], name),
            )

    def settle(self, name: str, problem: str | None) -> None:
        with self._lock:
            if problem and name in self.open:
                self.failures[name] = f"{self.steps[name].title}: {problem}"
            self._close(name)

    def _close(self, name: str) -> None:
        if name in self.open:
            self.open.remove(name)
            self.progress(name, 1)
            self._pass_on(name)

    def _pass_on(self, name: str) -> None:
        for user in (user for user in self._users[name] if user in self.open):
            self._lacking[user].discard(name)
            if name in self.failures:
                self.failures[user] = self.failures[name]
                self._close(user)
            elif not self._lacking[user]:
                self.put_back(user)
