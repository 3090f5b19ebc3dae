"""Checks the arguments of `insuray read`, and prints what it finds."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from insuray.cli.writing import check_outputs, tracked
from insuray.data.decoding import resize
from insuray.data.images import Box, Pixels
from insuray.data.listing import list_images
from insuray.errors import UserError, some, suggest
from insuray.report.sheets import MOST
from insuray.thermal import survey
from insuray.thermal.alphabet import DIGITS
from insuray.thermal.reader import Reader
from insuray.thermal.roles import Role
from insuray.thermal.spelling import Speller, is_speller


def open_reader(model: str | None, regions: Sequence[str]) -> Reader:
    named = dict(map(_region, regions))
    if model is None:
        return Reader(regions=named)
    if is_speller(Path(model)):
        return Reader(Speller(Path(model)), regions=named)
    from insuray.handover.export import open_model

    trained = open_model(model)
    if lacking := [digit for digit in DIGITS if digit not in trained.classes]:
        raise UserError(
            f"{model} has no class {some(lacking)}. Name a model that the sweep `thermal` trained."
        )

    def judge(glyphs: Pixels) -> list[tuple[str, float]]:
        answers = trained.predict(np.stack([resize(glyph, trained.size) for glyph in glyphs]))
        return [(trained.classes[own.argmax()], float(own.max())) for own in answers]

    return Reader(judge=judge, regions=named)


def read_pictures(
    reader: Reader,
    paths: Sequence[Path],
    threshold: survey.Threshold | None,
    out: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    files = list_images(paths)
    check_outputs(paths, out, sheet)
    pictures = list(tracked(survey.survey(reader, files), len(files), "Reading"))
    if out:
        survey.write_readouts(pictures, threshold, out)
    if sheet:
        survey.write_readout_sheet(pictures, threshold, sheet)
    if as_json:
        print(json.dumps([picture.as_json(threshold) for picture in pictures]))
    elif not out:
        for picture in (picture for picture in pictures if not picture.error):
            hot = "  HOT" * bool(threshold and picture.hot(threshold))
            print(
                f"{picture.path}: {', '.join(map(survey.describe, picture.readouts)) or 'no read-out'}{hot}"
            )
    print(
        _summary(pictures, threshold)
        + f" The sheet has the first {MOST}." * bool(sheet and len(files) > MOST),
        file=sys.stderr,
    )
    if errors := [picture.error for picture in pictures if picture.error]:
        raise UserError("\n".join(errors))


def _summary(pictures: Sequence[survey.Picture], threshold: survey.Threshold | None) -> str:
    values = [readout.value for picture in pictures for readout in picture.readouts]
    summary = f"{len(pictures)} pictures: {len(values)} read-outs, {values.count(None)} of them unsure."
    if threshold:
        flags = [picture.hot(threshold) for picture in pictures]
        summary += f" {flags.count(True)} are hot."
        if unknown := flags.count(None):
            summary += (
                f" {unknown} cannot be judged, lacking a sure spot or max read-out, or a unit (see --unit)."
            )
    return summary


def _region(text: str) -> tuple[Box, Role]:
    role, _, corners = (part.strip() for part in text.partition("="))
    if not re.fullmatch(r"\d{1,6}(\s*,\s*\d{1,6}){3}", corners):
        raise UserError(
            f"--region takes ROLE=LEFT,TOP,RIGHT,BOTTOM in pixels, such as spot=0,0,90,25, not '{text}'."
        )
    box = Box(*map(int, corners.split(",")))
    if box.width <= 0 or box.height <= 0:
        raise UserError(f"--region {text} is empty. Give its right and bottom, not its width and height.")
    for known in get_args(Role):
        if role == known:
            return box, known
    raise UserError(f"--region: '{role}' is no role. {suggest(role, get_args(Role))}")
