"""For the commands that go through many images."""

import sys
from collections.abc import Iterable
from pathlib import Path

from insuray.errors import UserError
from insuray.report.sheets import check_sheet_name
from insuray.store.files import Folder


def require_empty(out: str | Path) -> None:
    if Folder.at(out).entries():
        raise UserError(f"{out} is not empty. Name another folder.")


def check_outputs(inputs: Iterable[Path], table: Path | None, sheet: Path | None) -> None:
    if table:
        from insuray.store.spreadsheets import check_table_name  # It imports pandas.

        check_table_name(table)
    if sheet:
        check_sheet_name(sheet)
        if sheet.resolve() in {path.resolve() for path in inputs}:
            raise UserError(f"--sheet would write over {sheet}, which is to be read. Name another file.")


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
