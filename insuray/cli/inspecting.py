"""Prints what `insuray inspect` finds, and draws its sheet."""

import itertools
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from insuray.audit import leaks
from insuray.audit.shortcuts import shortcuts
from insuray.audit.survey import Survey, take_survey
from insuray.data.decoding import decode
from insuray.report import sheets
from insuray.store.mirror import refresh
from insuray.store.steps import user_cache
from insuray.study.document import read_data

_SHOWN, _CARDS = 5, 48


def inspect_data(path: str, assignments: Sequence[str], sheet: Path | None, as_json: bool) -> None:
    data = read_data(path, assignments)
    assert data.path
    if sheet:
        sheets.check_sheet_name(sheet)
    refresh(data.path)
    store = user_cache()
    survey = take_survey(data.path, data.format, store)
    if survey.photos:
        survey.problems += [*shortcuts(survey), *leaks.split_groups(survey, data.group)]
        survey.problems += [*leaks.copies(survey, store), *leaks.repeated_objects(survey, store)]
    if as_json:
        found = {"images": len(survey.photos), "classes": dict(sorted(survey.classes.items()))}
        problems = [problem._asdict() for problem in survey.problems]
        print(json.dumps(found | {"problems": problems, "format": survey.format}))
    else:
        print("\n".join(_lines(survey)))
    if sheet and sheet.resolve().is_relative_to(survey.root):
        print(
            f"No sheet: {sheet} would lie among the data. Name another place with --sheet.", file=sys.stderr
        )
    elif sheet:
        sheets.write_sheet(_cards(survey), sheet, 200, 150)
        print(f"Sheet: {sheet}", file=sys.stderr)


def _lines(survey: Survey) -> Iterator[str]:
    splits = Counter(photo.split for photo in survey.photos if photo.split)
    yield f"{len(survey.photos):,} images ({survey.format})" + "".join(
        f", {n:,} {own}" for own, n in splits.items()
    )
    if len(survey.sizes):
        by_area = survey.sizes[np.argsort(survey.sizes.prod(axis=1))]
        least, usual, most = ("{}×{}".format(*by_area[at]) for at in (0, len(by_area) // 2, -1))
        yield (
            f"Sizes: all {least}" if least == most else f"Sizes: {least} to {most}, with a median of {usual}"
        )
    unit = "boxes" if survey.drawn else "glyphs" if survey.format == "thermal" else "images"
    yield from (f"{count:10,} {unit}: {name}" for name, count in sorted(survey.classes.items()))
    by_kind = defaultdict(list)
    for problem in survey.problems:
        by_kind[problem.kind].append(problem)
    for kind, problems in by_kind.items():
        yield f"\n{kind.capitalize()} ({len(problems):,})"
        yield from (f"  {own.path}: {own.problem}".replace("  .: ", "  ", 1) for own in problems[:_SHOWN])
        yield from ["  --json lists them all."] * (len(problems) > _SHOWN)
    yield from ["\nNo problems were found."] * (not by_kind)


def _cards(survey: Survey) -> Iterator[sheets.Card]:
    """As many of each class, or of each set of box names."""
    drawn, kinds = {frame.photo.path: (frame, shapes) for frame, shapes in survey.drawn}, defaultdict(list)
    for photo in sorted(survey.photos, key=lambda photo: photo.id):
        kinds[photo.label, frozenset(own.name for own in drawn[photo.path][1]) if drawn else None].append(
            photo
        )
    each = -(-_CARDS // max(len(kinds), 1))
    for photo in itertools.islice((photo for own in kinds.values() for photo in own[:each]), sheets.MOST):
        if (pixels := decode(photo.content)) is not None:
            frame, shapes = drawn.get(photo.path, (None, []))
            boxes = [(frame.box(shape), shape.name, sheets.PLAIN) for shape in shapes if frame]
            yield sheets.Card(pixels, photo.label or Path(photo.path).name, boxes)
