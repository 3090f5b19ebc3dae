"""Whether a study is empty, running, stopped or whole, in words for a page."""

from insuray.errors import UserError
from insuray.store import ledger
from insuray.store.files import Folder
from insuray.store.lease import holder
from insuray.store.tables import has_table


def is_study(folder: Folder) -> bool:
    return has_table(folder, "study") or ledger.Ledger.exists(folder) or bool(folder.entries("running"))


def state_of(folder: Folder) -> tuple[str, int, int]:
    """That of `insuray status`, with the classifiers that are trained and their number."""
    try:
        status = ledger.status(folder, look_inside=False)
    except UserError:
        return (
            "running" if holder(folder) else "finished" if has_table(folder, "study") else "empty",
            0,
            0,
        )
    trials = status["steps"].get("trial", {})
    return status["state"], trials.get("done", 0), trials.get("steps", 0)


def state_words(folder: Folder) -> str:
    """Empty for a study that has ended and has its tables."""
    (state, done, count), tabled = state_of(folder), has_table(folder, "study")
    progress = f": {done} of {count} trials are done" if count else ""
    if state == "running":
        return f"This study is running{progress}. " + (
            "What follows will change." if tabled else "It has no results yet."
        )
    if state == "stopped":
        shown = "What follows may be partial, or from an earlier run" if tabled else "It has no tables yet"
        return f"This study stopped before its end{progress}. {shown}. Repeat its `insuray run` to go on."
    return (
        "" if tabled else "This study is empty: no run has written its tables. Start one with `insuray run`."
    )
