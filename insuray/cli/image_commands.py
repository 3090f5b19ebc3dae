"""The commands that make images, or apply a model to them."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from insuray.cli.options import (
    Assignments,
    Json,
    Plugins,
    Table,
)

commands = typer.Typer()


@commands.command()
def export(
    study: Annotated[str, typer.Argument(metavar="DIR", help="A study's folder.")],
    out: Annotated[str, typer.Option(metavar="PATH", help="A new or empty folder.")] = "export",
    images: Annotated[bool, typer.Option(help="Whether to write the training set too.")] = True,
    false_alarms: Annotated[
        str, typer.Option(metavar="5%", help="The rate to choose the alarm's threshold for.")
    ] = "5%",
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Write the recommended classifier, as safetensors and ONNX, with its training set and a model card."""
    from insuray.cli.writing import require_empty, written
    from insuray.handover.export import AlarmSettings, write_export
    from insuray.store.files import Folder
    from insuray.study.plugins import load_plugins
    from insuray.study.validation import validate

    require_empty(out)
    load_plugins(plugins or ())
    rate = validate(AlarmSettings, {"false_alarms": false_alarms}, "", Path.cwd()).false_alarms
    count = written(write_export(Folder.at(study), Folder.at(out), images, rate), None, "Exporting")
    print(json.dumps({"export": out, "images": count}) if as_json else Folder.at(out).show("README.md"))


@commands.command()
def predict(
    model: Annotated[str, typer.Argument(help="An export, or a study's folder.")],
    images: Annotated[list[Path], typer.Argument(help="Patches or whole photos, or folders of them.")],
    out: Table = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The most suspect, as .png or .jpg.")
    ] = None,
    tile: Annotated[
        int | None,
        typer.Option(min=8, metavar="PIXELS", help="Scan in tiles of this side.", show_default="as learnt"),
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Never scan.")] = False,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Classify patches. Scan larger photos in tiles, rank them, and mark where."""
    from insuray.cli.predicting import predict_images
    from insuray.study.plugins import load_plugins

    load_plugins(plugins or ())
    predict_images(model, images, 0 if whole else tile, out, sheet, as_json)


@commands.command()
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


@commands.command()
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


@commands.command()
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


@commands.command()
def read(
    images: Annotated[list[Path], typer.Argument(help="Thermal pictures, or folders of them.")],
    out: Table = None,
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


def _print_written(count: int, out: Path, as_json: bool) -> None:
    manifest = str(out / "manifest.csv")
    print(json.dumps({"images": count, "manifest": manifest}) if as_json else f"{count} images: {manifest}")
