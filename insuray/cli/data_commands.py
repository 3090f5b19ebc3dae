"""The commands that come before a study."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from insuray.cli.options import (
    Assignments,
    Json,
)

commands = typer.Typer()


DataArgument = Annotated[str, typer.Argument(help="Class folders, photos with boxes, or a manifest.")]


@commands.command()
def inspect(
    data: DataArgument,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A contact sheet.", show_default="inspect.jpg, unless --json"),
    ] = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Count the images, and find unreadable ones, duplicates, conflicts, leaks and shortcuts."""
    from insuray.cli.inspecting import inspect_data

    inspect_data(data, assignments or (), sheet or (None if as_json else Path("inspect.jpg")), as_json)


@commands.command()
def init(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new file.")] = Path("sweep.yaml"),
    minutes: Annotated[
        float, typer.Option("--minutes", "--budget", min=1, help="The time for its run here.")
    ] = 30,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Write a commented sweep that suits the data and the time, and a schema for editors."""
    from insuray.study.starter import write_starter

    estimate = write_starter(data, out, minutes, assignments or ())
    words = f"Wrote {out}. `insuray run {out}` takes about {estimate:.0f} minutes here."
    print(json.dumps({"sweep": str(out), "minutes": estimate}) if as_json else words)


@commands.command()
def schema() -> None:
    """Print the JSON Schema of sweep files."""
    from insuray.study.schema import sweep_schema

    print(json.dumps(sweep_schema(), indent=1))


@commands.command()
def download(
    name: Annotated[Literal["cplid"], typer.Argument(case_sensitive=False)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")] = Path("cplid"),
    url: Annotated[
        str | None, typer.Option(help="A mirror of the zip.", show_default="its authors' GitHub")
    ] = None,
) -> None:
    """Fetch a public data set of 848 drone photos from its authors: 440 MB."""
    from insuray.cli.writing import require_empty, written
    from insuray.data.download import CPLID, CREDIT, download_cplid

    require_empty(out)
    written(download_cplid(out, url or CPLID), None, "Downloading")
    print(f"{CREDIT}\n\nIt is in {out}. Next: insuray inspect {out}")
