"""The `Runner` that commands use. It starts Ray only if there is work for it."""

import contextlib
import io
import uuid
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from insuray.cluster.connection import connected
from insuray.store.ledger import SCRATCH
from insuray.store.steps import Store
from insuray.study.agenda import Agenda, Progress
from insuray.study.search import Candidate, Searching
from insuray.study.steps import Shelves, Step
from insuray.study.sweep import Resources

if TYPE_CHECKING:
    from insuray.cluster.dispatch import Dispatcher


class RayRunner(contextlib.ExitStack):
    def __init__(self, address: str | None, store: Store, resources: Resources) -> None:
        super().__init__()
        self.address, self.store, self.resources = address, store, resources

    def check(self, steps: Sequence[Step]) -> None:
        self._dispatcher.placement.check(steps)

    def run(self, agenda: Agenda, shelves: Shelves) -> None:
        self._dispatcher.run(agenda, shelves)

    def search(self, step: Searching, shelves: Shelves, progress: Progress) -> list[Candidate]:
        return self._dispatcher.search(step, shelves, progress)

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        # Train and Tune keep records of their own, which the store makes needless once they have ended.
        (every := self.store.folder.below(SCRATCH)).remove()
        scratch = every.below(uuid.uuid4().hex)
        self.callback(every.remove)
        self.enter_context(contextlib.redirect_stdout(io.StringIO()))  # Tune prints even when told not to.
        self.enter_context(warnings.catch_warnings(action="ignore"))
        self.enter_context(connected(self.address, self.resources.patience))
        from insuray.cluster.dispatch import Dispatcher

        return Dispatcher(self.store, self.resources, scratch)
