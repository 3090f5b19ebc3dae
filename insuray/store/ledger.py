"""The list of the steps that a study's last run refers to: what is left to do, and what can be freed."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from insuray.errors import UserError
from insuray.store.files import PARTIAL, Folder
from insuray.store.lease import holder, leased
from insuray.store.steps import CHECKPOINT, Store, checkpoint_name

SCRATCH = "scratch"
"""The folder of Ray's own records, which matter only while it runs."""
_FILE, _WISH = "steps/ledger.json", f"{SCRATCH}/tables-wanted"


@dataclass(frozen=True)
class Ledger:
    titles: Mapping[str, str]
    """By kind of step."""
    steps: Iterable[str]
    inputs: Iterable[str]
    """Decoded images and the like, which are no steps of the plan."""
    failures: Mapping[str, str]
    whole: bool
    """False while the plan still depends on a search or a tuning."""

    def write(self, store: Store) -> None:
        content = vars(self) | {"steps": sorted(self.steps), "inputs": sorted(self.inputs)}
        store.patiently(lambda: store.folder.write(_FILE, json.dumps(content).encode()))

    @staticmethod
    def exists(folder: Folder) -> bool:
        return folder.exists(_FILE)

    @staticmethod
    def read(folder: Folder) -> Ledger:
        try:
            return Ledger(**json.loads(folder.read(_FILE)))
        except FileNotFoundError, ValueError, TypeError:
            raise UserError(
                f"{folder.location} lists no steps. Name the --out folder of an `insuray run`."
            ) from None


def ask_for_tables(folder: Folder) -> None:
    """Have a run write its tables so far. Without being asked, it spends no time on that."""
    with contextlib.suppress(OSError):
        if holder(folder):
            folder.write(_WISH, b"")


def tables_wanted(folder: Folder) -> bool:
    """Whether anyone has asked since the last time."""
    with contextlib.suppress(OSError):
        if folder.exists(_WISH):
            folder.delete(_WISH)
            return True
    return False


def status(folder: Folder, look_inside: bool = True) -> dict[str, Any]:
    ledger, stored, running = Ledger.read(folder), Store(folder).listed(), holder(folder)
    kinds = {
        kind: {"title": title, "steps": 0, "done": 0, "failed": 0} for kind, title in ledger.titles.items()
    }
    done = Store(folder).finished(ledger.steps) if look_inside and not running else stored
    for step in ledger.steps:
        counts: dict[str, Any] = kinds[step.partition("-")[0]]
        counts["steps"] += 1
        counts["done"] += step in done
        counts["failed"] += step in ledger.failures and step not in done
    left = sum(step not in done and step not in ledger.failures for step in ledger.steps) or not ledger.whole
    failures = {step: reason for step, reason in ledger.failures.items() if step not in done}
    return {
        "state": "running" if running else "stopped" if left else "failed" if failures else "finished",
        "process": running and {key: running[key] for key in ("host", "pid")},
        "steps": kinds,
        "failures": failures,
        "bytes": sum(stored.values()),
        "freeable_bytes": 0 if running else sum(stored[step] for step in _needless(ledger, stored)),
    }


def clean(folder: Folder, dry_run: bool) -> dict[str, int]:
    """Remove what the last run does not refer to."""
    Ledger.read(folder)  # A folder that is no study is left as it is.
    if running := holder(folder):
        raise UserError(
            f"Process {running['pid']} on {running['host']} works on {folder.location}. Let it end."
        )
    with leased(folder):
        return _clean(folder, dry_run)


def _clean(folder: Folder, dry_run: bool) -> dict[str, int]:
    ledger, store = Ledger.read(folder), Store(folder)
    stored = store.listed()
    steps = _needless(ledger, stored)
    litter = {
        name: size
        for name, size in folder.sizes().items()
        if name.startswith(f"{SCRATCH}/")
        or (name.startswith(("steps/", "tables/", "report/")) and name.endswith(PARTIAL))
    }
    if not dry_run:
        for step in steps:
            store.remove(step)
        for name in litter:
            folder.delete(name)
        folder.below(SCRATCH).remove()
    return {
        "files": len(steps) + len(litter),
        "bytes": sum(stored[step] for step in steps) + sum(litter.values()),
    }


def _needless(ledger: Ledger, stored: Mapping[str, int]) -> set[str]:
    if not ledger.whole:
        return set()
    unfinished = tuple(checkpoint_name(step, "") for step in ledger.steps if step not in stored)
    needless = stored.keys() - {*ledger.steps, *ledger.inputs}
    return {step for step in needless if not (step.startswith(CHECKPOINT) and step.startswith(unfinished))}
