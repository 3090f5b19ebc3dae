"""For the commands that fill a folder with images."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import track

from insuray.errors import UserError


def require_empty(out: Path) -> None:
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty. Name another folder with --out.")


def written(writing: Iterator[None], total: int, title: str) -> int:
    """Run `writing` to its end behind a bar, and count its images."""
    console = Console(stderr=True)
    return sum(1 for _ in track(writing, title, total, console=console, disable=not console.is_terminal))
