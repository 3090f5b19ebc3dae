"""The `insuray` command. Subcommands import what they need, so that `--help` starts at once."""

import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from insuray.errors import ClusterError, UserError

app = typer.Typer(
    help="Find out whether synthetic images help your classifier, which kind, and how many.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

SweepArgument = Annotated[
    str, typer.Argument(help="A sweep file, or a bundled name such as demo or expansion.")
]
Data = Annotated[
    str | None, typer.Option(metavar="PATH", help="Class folders, or photos with VOC or YOLO boxes.")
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


@app.command()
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


@app.command()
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
    """Show the steps to run and to reuse, with estimated time and disk. Trains and writes nothing."""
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


@app.command()
def status(folder: Annotated[str, typer.Argument(metavar="DIR")], as_json: Json = False) -> None:
    """Show whether a study is running, which of its steps are done or failed, and its disk use."""
    from insuray.cli.status import status_text
    from insuray.store import ledger
    from insuray.store.files import Folder

    found = ledger.status(Folder.at(folder))
    print(json.dumps(found) if as_json else status_text(found))


@app.command()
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


@app.command()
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


@app.command()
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


@app.command()
def pages(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the definitions of the pages, to change them and pass them as --pages."""
    from insuray.bundled import DASHBOARDS
    from insuray.cli.writing import require_empty

    require_empty(folder)
    shutil.copytree(DASHBOARDS, folder, dirs_exist_ok=True)
    print(folder / "pages")


@app.command()
def render(
    classes: Annotated[
        list[str] | None,
        typer.Argument(help="Such as glass, missing_disc or tower.", show_default="background insulator"),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")] = Path("renders"),
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Images of each class.")] = 100,
    size: Annotated[int, typer.Option(min=8, max=2048, help="Their side, in pixels.")] = 128,
    seed: int = 0,
    backgrounds: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A folder of images to draw on.")
    ] = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Render images into class folders, with masks and a manifest of boxes and parameters."""
    from insuray.cli.rendering import render_folder

    _print_written(
        render_folder(classes, out, count, size, seed, backgrounds, assignments or ()), out, as_json
    )


@app.command()
def generate(
    study: Annotated[str, typer.Argument(metavar="DIR", help="A study's folder.")],
    images: Annotated[
        list[Path] | None, typer.Argument(help="For a CycleGAN: photos, or folders of them.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")] = Path("generated"),
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Images of each class, from noise.")] = 100,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A source or a pool.", show_default="best on validation"),
    ] = None,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Make images with a study's trained generator, with a manifest."""
    from insuray.cli.writing import require_empty, written
    from insuray.handover.generate import open_generator, write_images
    from insuray.store.files import Folder

    require_empty(out)
    generator = open_generator(Folder.at(study), source, translating=bool(images))
    print(f"Using {generator.words}.", file=sys.stderr)
    _print_written(
        written(*write_images(generator, out, images or (), count, seed), "Generating"), out, as_json
    )


@app.command()
def export(
    study: Annotated[str, typer.Argument(metavar="DIR", help="A study's folder.")],
    out: Annotated[str, typer.Option(metavar="PATH", help="A new or empty folder.")] = "export",
    images: Annotated[bool, typer.Option(help="Whether to write the training set too.")] = True,
    as_json: Json = False,
) -> None:
    """Write the recommended classifier, as safetensors and ONNX, with its training set and a model card."""
    from insuray.cli.writing import require_empty, written
    from insuray.handover.export import write_export
    from insuray.store.files import Folder

    require_empty(out)
    count = written(write_export(Folder.at(study), Folder.at(out), images), None, "Exporting")
    print(json.dumps({"export": out, "images": count}) if as_json else Folder.at(out).show("README.md"))


@app.command()
def predict(
    model: Annotated[str, typer.Argument(help="An export, or a study's folder.")],
    images: Annotated[list[Path], typer.Argument(help="Patches, or folders of them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A table, .csv or .parquet.")] = None,
    as_json: Json = False,
) -> None:
    """Classify images, each as a whole."""
    from insuray.cli.predicting import predict_images

    predict_images(model, images, out, as_json)


@app.command()
def read(
    images: Annotated[list[Path], typer.Argument(help="Thermal pictures, or folders of them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A table, .csv or .parquet.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An annotated sheet, .png or .jpg.")
    ] = None,
    hot: Annotated[
        str | None,
        typer.Option("--hot", "--threshold", metavar="80C", help="Flag a spot or max of this or more."),
    ] = None,
    unit: Annotated[
        Literal["C", "F"] | None,
        typer.Option(case_sensitive=False, help="For --hot: that of pictures that show none."),
    ] = None,
    regions: Annotated[
        list[str] | None,
        typer.Option("--region", metavar="ROLE=L,T,R,B", help="Read only here, in pixels. May be repeated."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="DIR", help="A study or export of your camera's glyphs.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Read the temperatures that are burned into thermal pictures."""
    from insuray.cli.reading import open_reader, read_pictures
    from insuray.thermal.survey import Threshold

    threshold = None if hot is None else Threshold.parse(hot, unit)
    read_pictures(open_reader(model, regions or ()), images, threshold, out, sheet, as_json)


@app.command()
def explain(
    model: Annotated[str, typer.Argument(help="A study's folder.")],
    images: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    out: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="For the page and its pictures.", show_default="MODEL/explain"),
    ] = None,
    channels: Annotated[int, typer.Option(min=0, help="How many of each layer's strongest to show.")] = 8,
    as_json: Json = False,
) -> None:
    """Show what a study's classifiers respond to in some images, side by side."""
    from insuray.explain.page import write_explanation
    from insuray.store.files import Folder

    study = Folder.at(model)
    page, answers = write_explanation(
        study, images, Folder.at(out) if out else study.below("explain"), channels
    )
    print(json.dumps(answers) if as_json else page)


def _print_written(count: int, out: Path, as_json: bool) -> None:
    manifest = str(out / "manifest.csv")
    print(json.dumps({"images": count, "manifest": manifest}) if as_json else f"{count} images: {manifest}")


def main() -> None:
    try:
        app(prog_name="insuray")
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except ClusterError as error:
        print(f"Error: {error}\nFinished steps are kept. Repeat the command to go on.", file=sys.stderr)
        sys.exit(1)
