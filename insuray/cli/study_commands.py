"""The commands that run a study and show it."""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from insuray.cli.options import (
    Address,
    Assignments,
    Data,
    Json,
    Out,
    Pages,
    Preset,
    SweepArgument,
)
from insuray.errors import UserError

commands = typer.Typer()


@commands.command()
def run(
    sweep: SweepArgument,
    data: Data = None,
    out: Out = None,
    preset: Preset = None,
    assignments: Assignments = None,
    address: Address = None,
    as_json: Json = False,
) -> None:
    """Run or resume a study, and write its tables and report."""
    from insuray.cli.running import open_study, run_study, stop_on_sigterm

    stop_on_sigterm()
    summary, page = run_study(
        open_study(sweep, data, out, preset, assignments or (), read_only=False), address
    )
    from insuray.cli.printing import summary_text

    print(summary_text(summary, page), file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(summary.counts))
    raise typer.Exit(1 if summary.counts["failed"] else 0)


@commands.command()
def plan(
    sweep: SweepArgument,
    data: Data = None,
    out: Out = None,
    preset: Preset = None,
    assignments: Assignments = None,
    address: Annotated[
        str | None, typer.Option(hidden=True)
    ] = None,  # So that any `run` line can be planned.
    as_json: Json = False,
) -> None:
    """Show the steps to run and to reuse, with estimated time and disk. Trains nothing."""
    from insuray.cli.running import open_study

    study = open_study(sweep, data, out, preset, assignments or (), read_only=True)
    from insuray.cli.printing import plan_text
    from insuray.study.estimate import estimate_work

    work = estimate_work(study)
    print(
        json.dumps({kind: asdict(entry) for kind, entry in work.items()})
        if as_json
        else plan_text(study, work)
    )


@commands.command()
def status(folder: Annotated[str, typer.Argument(metavar="DIR")], as_json: Json = False) -> None:
    """Show whether a study is running, which of its steps are done or failed, and its disk use."""
    from insuray.cli.status import status_text
    from insuray.store import ledger
    from insuray.store.files import Folder

    found = ledger.status(Folder.at(folder))
    print(json.dumps(found) if as_json else status_text(found))


@commands.command()
def clean(
    folder: Annotated[str, typer.Argument(metavar="DIR")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    as_json: Json = False,
) -> None:
    """Free the steps that a study's last run does not refer to, and old checkpoints."""
    from insuray.store import ledger
    from insuray.store.files import Folder

    freed = ledger.clean(Folder.at(folder), dry_run)
    words = (
        f"{'Would free' if dry_run else 'Freed'} {freed['bytes'] / 1e6:,.1f} MB in {freed['files']} files."
    )
    print(json.dumps(freed) if as_json else words)


@commands.command()
def report(
    folder: Annotated[str, typer.Argument(metavar="DIR")],
    figures: Annotated[
        Literal["svg", "png"] | None, typer.Option(help="Also write each figure, for print.")
    ] = None,
    every_table: Annotated[
        bool, typer.Option("--csv", help="Write every table as CSV, not just the main ones.")
    ] = False,
    own_pages: Pages = None,
    as_json: Json = False,
) -> None:
    """Write a study's report again, from its tables."""
    from insuray.report.files import write_report
    from insuray.store.files import Folder

    page = write_report(Folder.at(folder), own_pages, figures, every_table)
    print(json.dumps({"report": page}) if as_json else page)


@commands.command()
def dashboard(
    folder: Annotated[
        str, typer.Argument(metavar="DIR", help="A study, or a folder or prefix of them.")
    ] = "runs",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8050,
    own_pages: Pages = None,
) -> None:
    """Serve the pages of studies on this machine alone, updating while they run."""
    from insuray.report.server import Dashboard
    from insuray.store.files import Folder

    if (root := Folder.at(folder)).is_local and not Path(root.root).is_dir():
        raise UserError(f"{folder} is no folder. Name that of a study, or one that holds studies.")
    try:
        server = Dashboard(root, port, own_pages)
    except OSError as error:
        raise UserError(
            f"Cannot listen on port {port}: {error.strerror}. Name another with --port."
        ) from error
    with server:
        print(server.url, flush=True)
        server.serve_forever()


@commands.command()
def pages(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the definitions of the pages, to change them and pass them as --pages."""
    from insuray.bundled import DASHBOARDS
    from insuray.cli.writing import require_empty

    require_empty(folder)
    shutil.copytree(DASHBOARDS, folder, dirs_exist_ok=True)
    print(folder / "pages")
