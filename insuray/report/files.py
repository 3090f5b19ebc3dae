"""Writes a study's report folder: the page, its tables as CSV, and its figures for print."""

import re
import tempfile
from pathlib import Path
from typing import Literal

from insuray.errors import UserError
from insuray.report.page import Report
from insuray.report.state import is_study
from insuray.store.files import Folder
from insuray.store.spreadsheets import as_csv

Format = Literal["svg", "png"]
_PAGE = "report/index.html"
_USUAL = "trials", "verdicts", "recommendation", "claims", "quality"
_WIDTH, _PRINT_SCALE = 1000, 3


def write_report(
    folder: Folder, own_pages: Path | None = None, figures: Format | None = None, every_table: bool = False
) -> str:
    """Returns where the page is."""
    if not is_study(folder) and not (folder.is_local and Path(folder.root).is_dir() and not folder.entries()):
        raise UserError(f"{folder.location} holds no study. Name the --out folder of an `insuray run`.")
    report = Report(folder, own_pages)
    folder.write(_PAGE, report.html().encode(errors="replace"))
    # Those of an earlier run would pass for this one's.
    for stale in ("report/csv", "report/figures"):
        folder.below(stale).remove()
    for name in filter(report.tables.has, report.tables.names() if every_table else _USUAL):
        table = report.tables[name]
        table = table.drop(columns=[column for column in table if str(column).endswith(("png", "jpeg"))])
        folder.write(f"report/csv/{name}.csv", as_csv(table))
    if figures and report.figures:
        _write_figures(report, figures, folder)
    return folder.show(_PAGE)


def _write_figures(report: Report, form: Format, folder: Folder) -> None:
    import kaleido

    with tempfile.TemporaryDirectory() as scratch:
        jobs = [
            {
                "fig": figure,
                "path": Path(
                    scratch, f"{number:02}-{re.sub(r'\W+', '-', name.lower())[:60].strip('-')}.{form}"
                ),
                "opts": {
                    "width": _WIDTH,
                    "height": figure.layout.height,
                    "scale": _PRINT_SCALE if form == "png" else 1,
                },
            }
            for number, (name, figure) in enumerate(report.figures.items(), 1)
        ]
        try:
            kaleido.write_fig_from_object_sync(jobs, kopts={"mathjax": False}, cancel_on_error=True)
        except kaleido.errors.ChromeNotFoundError:
            raise UserError(
                "--figures needs Chrome or Chromium. Install one, or use the buttons on each figure."
            ) from None
        for job in jobs:
            folder.write(f"report/figures/{job['path'].name}", job["path"].read_bytes())
