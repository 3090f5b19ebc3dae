"""Lets a long loop go on from where it was, after its process has died.

Every random draw of a step derives from the step's number, or lies in one of the parts that are saved. So a
loop that was resumed ends with the same numbers as one that was not.
"""

import io
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import distributed

from insuray.hashing import digest
from insuray.store.steps import Store, checkpoint_name
from insuray.training.device import Device

_STEPS_BETWEEN_LOOKS = 10
"""At the clock. Workers have to agree on it, which stalls a GPU."""


class Stateful(Protocol):
    def state_dict(self) -> Any: ...

    def load_state_dict(self, state: Any, /) -> object: ...


class Stream(NamedTuple):
    """Random draws, as a part to save."""

    rng: np.random.Generator

    def state_dict(self) -> Mapping[str, Any]:
        return self.rng.bit_generator.state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.rng.bit_generator.state = state


@dataclass(frozen=True)
class Keeper:
    """Without a store, it keeps nothing."""

    store: Store | None = None
    step: str = ""
    seconds: float = 60
    loop: str = ""
    parts: Mapping[str, Stateful] = field(default_factory=dict)

    def of(self, loop: str = "", **parts: Stateful) -> Keeper:
        """For one of a step's loops, or with more to save."""
        return replace(self, loop=f"{self.loop}/{loop}", parts={**self.parts, **parts})

    def steps(self, count: int) -> Iterator[int]:
        """Those that are still to do. The parts are saved now and then, when the next is asked for."""
        name, done, saved = checkpoint_name(self.step, digest(self.loop)), 0, time.monotonic()
        if self.store and self.store.has(name):
            content = io.BytesIO(self.store.load(name)["state"].tobytes())
            done, states = torch.load(content, Device.find().where, weights_only=True)
            for key, part in self.parts.items():
                part.load_state_dict(states[key])
        for step in range(done, count):
            yield step
            if (
                self.store
                and (step + 1) % _STEPS_BETWEEN_LOOKS == 0
                and _any_worker(time.monotonic() - saved > self.seconds)
            ):
                states = {key: part.state_dict() for key, part in self.parts.items()}
                if not distributed.is_initialized() or distributed.get_rank() == 0:
                    torch.save((step + 1, states), content := io.BytesIO())
                    self.store.save(name, {"state": np.frombuffer(content.getbuffer(), np.uint8)})
                saved = time.monotonic()


NO_KEEPER = Keeper()


def _any_worker(wants: bool) -> bool:
    if not distributed.is_initialized():
        return wants
    distributed.all_reduce(votes := torch.tensor(int(wants), device=Device.find().where))
    return bool(votes)
