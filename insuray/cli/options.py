"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

SweepArgument = Annotated[
    str, typer.Argument(help="A sweep file, or a bundled name such as demo or expansion.")
]
Data = Annotated[
    str | None, typer.Option(metavar="PATH", help="Class folders, photos with boxes, or a manifest.")
]
Out = Annotated[str | None, typer.Option(metavar="DIR", help="The study's folder.", show_default="runs/NAME")]
Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="A preset of the sweep, such as smoke or paper.")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]
Address = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="A Ray cluster.", show_default="RAY_ADDRESS, or this machine"),
]
Pages = Annotated[
    Path | None, typer.Option("--pages", metavar="DIR", help="Your own pages. See `insuray pages`.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="The file of a source or model of your own."),
]
Table = Annotated[Path | None, typer.Option(metavar="FILE", help="A table, .csv or .parquet.")]
