"""For the commands that go through many images."""

import sys
from collections.abc import Iterable
from pathlib import Path

from insuray.errors import UserError
from insuray.store.files import Folder


def require_empty(out: str | Path) -> None:
    if Folder.at(out).entries():
        raise UserError(f"{out} is not empty. Name another folder.")


def tracked[Item](items: Iterable[Item], total: int | None, title: str) -> Iterable[Item]:
    """Behind a bar, in a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, title, total, console=Console(stderr=True), transient=True)


def written(writing: Iterable[None], total: int | None, title: str) -> int:
    """Run `writing` to its end, and count its images."""
    return sum(1 for _ in tracked(writing, total, title))
