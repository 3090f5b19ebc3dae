"""What every step is: a function of its inputs, named by them, whose output goes to the store."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, get_args

import torch

from insuray.data.images import Images, Rows
from insuray.errors import StoreError
from insuray.hashing import digest
from insuray.models.classifier import Weights
from insuray.sources.source import Advance
from insuray.store.steps import Output, Store

Lane = Literal["driver", "train", "task", "tune"]
"""Where a step runs: in the command's own process, on Ray Train, as a Ray task, or on Ray Tune."""
Shelves = Mapping[str, Images]
"""Decoded images, which all workers share."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Some images on a shelf."""

    name: str
    """A hash of their content, labels, order and size."""
    shelf: str
    rows: Rows
    size: int

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class Bench:
    """What a step works with."""

    store: Store
    shelves: Shelves
    advance: Advance = lambda share: None
    checkpoint_seconds: float = 60
    shared: Callable[[str], Output] | None = None
    """A cheaper way to the output of a step than reading the store."""

    def images(self, selection: Selection) -> Images:
        return self.shelves[selection.shelf][selection.rows]

    def load(self, step: Step | None) -> Output:
        return (self.shared or self.store.load)(step.name) if step else {}


class Step(ABC):
    kind: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it with any change to what the step computes, so that stored outputs are not reused."""
    lane: ClassVar[Lane] = "task"
    title: ClassVar[str]

    @cached_property
    def name(self) -> str:
        return f"{self.kind}-{digest(self.version, self.identity())}"

    @abstractmethod
    def identity(self) -> object:
        """JSON values that say all that the output depends on."""

    @abstractmethod
    def run(self, bench: Bench) -> Output: ...

    def needs(self) -> Sequence[Step | None]:
        """The steps whose outputs it reads."""
        return ()

    def cost(self) -> tuple[float, float]:
        """About how many seconds of one core it takes, and how many bytes it stores."""
        return 0.1, 1e4

    def workers(self) -> int:
        return 1

    def footprint(self) -> object:
        """Equal for steps that take about as much memory."""
        return self.kind


@dataclass(frozen=True, eq=False)
class Fetch(Step):
    """Puts pretrained weights in the store, so that workers need no network."""

    kind, lane, title = "weights", "driver", "Fetching weights"
    weights: Weights

    def identity(self) -> object:
        return self.weights.identity

    def run(self, bench: Bench) -> Output:
        return self.weights.fetch()

    def cost(self) -> tuple[float, float]:
        return 5, 9e7


def stages(wanted: Iterable[Step], store: Store | None = None) -> list[list[Step]]:
    """The steps that it takes to have all of `wanted`, less those in `store`, by kind and in order."""
    found: dict[str, tuple[Step, tuple[int, int]]] = {}
    wanted = list(wanted)
    finished = store.finished(step.name for group in stages(wanted) for step in group) if store else set()

    def visit(step: Step | None) -> tuple[int, int]:
        """When a step can run: its lane's turn, and for a task its place in a chain of tasks."""
        if step is None or step.name in finished:
            return 0, 0
        if step.name not in found:
            turn, place = max(map(visit, step.needs()), default=(0, 0))
            own = get_args(Lane).index(step.lane)
            # Only tasks read the outputs of their own lane or a later one, so each other lane is one group.
            found[step.name] = step, (turn, place + 1) if step.lane == "task" and turn >= own else (own, 0)
        return found[step.name][1]

    for step in wanted:
        visit(step)
    groups: dict[tuple[int, int, str], list[Step]] = {}
    for step, when in found.values():
        groups.setdefault((*when, step.kind), []).append(step)
    return [groups[key] for key in sorted(groups)]


class Failure(NamedTuple):
    problem: str
    out_of_memory: bool


def attempt(step: Step, bench: Bench, save: bool = True) -> Failure | None:
    """Run a step and commit its output. If it fails, say why: the other steps are to go on."""
    try:
        output = step.run(bench)
    except StoreError:
        raise
    except Exception as error:
        problem = "".join(traceback.format_exception_only(error)).strip()
        return Failure(
            problem,
            isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in problem,
        )
    if save:
        bench.store.save(step.name, output)
        if step.lane == "train":
            bench.store.remove_checkpoints(step.name)
    return None
