"""Carries news from workers to the driver, and the outputs of steps to workers."""

from typing import Any, NamedTuple

import ray

from insuray.store.steps import Output, Store

type Ref = ray.ObjectRef[Any]
_SHARED = 256
"""How many outputs stay in Ray's object store, which spills to disk what does not fit."""


class Outcome(NamedTuple):
    problem: str | None = None
    out_of_memory: bool = False
    fatal: bool = False
    """Whether the problem is the store's, so that no step can go on."""
    gpu_memory: float = 0
    """The most that it took, as a share of its GPU."""


class Board:
    """An actor on the driver's node. It is in a file of its own so that its process need not import torch."""

    def __init__(self) -> None:
        self.shares: dict[str, float] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.outputs: dict[str, Ref] = {}

    def post(self, name: str, share: float) -> None:
        self.shares[name] = share

    def finish(self, name: str, outcome: Outcome) -> None:
        self.outcomes[name] = outcome

    def drain(self) -> tuple[dict[str, float], dict[str, Outcome]]:
        news, self.shares, self.outcomes = (self.shares, self.outcomes), {}, {}
        return news

    def output(self, store: Store, name: str) -> list[Ref]:
        """It is read from the store once, and Ray then brings it to each node once."""
        self.outputs[name] = self.outputs.pop(name) if name in self.outputs else _load.remote(store, name)
        if len(self.outputs) > _SHARED:
            del self.outputs[next(iter(self.outputs))]
        return [self.outputs[name]]


@ray.remote(num_cpus=0)
def _load(store: Store, name: str) -> Output:
    return store.load(name)
