"""Steps that have been handed to one worker, or one group of them."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TypedDict

from insuray.study.steps import Step


@dataclass(eq=False)
class Launch:
    steps: Sequence[Step]
    resources: dict[str, float]
    """Of each worker."""
    ended: Future[str | None] = field(default_factory=Future)
    """With what Ray says went wrong, if anything did."""
    started: dict[str, float] = field(default_factory=dict)
    """When each step was first heard from."""

    def order(self) -> Order:
        return {
            "names": [step.name for step in self.steps],
            "resources": self.resources,
            "workers": self.steps[0].workers(),
        }

    def hear(self, name: str) -> None:
        self.started.setdefault(name, time.monotonic())


class Order(TypedDict):
    """What of a launch travels to its workers."""

    names: list[str]
    resources: dict[str, float]
    workers: int
