"""Reads thermal pictures with a table of their values. Each digit and minus sign gives one glyph."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from insuray.data.decoding import decode, encode_png, unreadable
from insuray.data.images import Item
from insuray.data.labels import as_photos
from insuray.data.listed import columns_of, read_listed
from insuray.data.listing import is_image
from insuray.errors import UserError, some
from insuray.hashing import digest, digest_bytes
from insuray.store.steps import Output, Store
from insuray.thermal.reader import Reader
from insuray.thermal.strips import WINDOW
from insuray.thermal.survey import survey

_ROLES = {
    **{role: (role,) for role in ("scale_max", "scale_min", "max", "min", "mean")},
    "spot": ("spot", "max"),
}
"""By column, the read-outs that its value may be of. A camera shows its hot spot where it shows its spot."""
_FEWEST_PICTURES = 3


def find_values(files: Sequence[Path]) -> Path | None:
    tables = [file for file in files if file.suffix.lower() == ".csv"]
    tables = [file for file in tables if "path" in (names := columns_of(file)) and _ROLES.keys() & names]
    if len(tables) > 1:
        raise UserError(f"Each of {some(tables)} could be the table of values. Keep one.")
    return tables[0] if tables else None


def read_glyphs(root: Path, files: Sequence[Path], table: Path, store: Store) -> tuple[list[Item], list[str]]:
    """The glyphs, and notes. Their labels come from the table alone."""
    values: dict[Item, dict[str, str]] = {}
    lacking = []
    for place, cells, picture in read_listed(table, [], as_photos([*filter(is_image, files)], root)):
        if picture:
            values[picture] = {
                column: _labels(place, cells[column]) for column in _ROLES if cells.get(column)
            }
        else:
            lacking.append(cells["path"])
    reader, items, disagreeing = Reader(), list[Item](), []
    step = f"glyphs-{digest(2, digest_bytes(reader.speller.content), [picture.id for picture in values])}"
    cut = store.cached(step, lambda: _cut(reader, list(values)))
    found = defaultdict[tuple[int, str], dict[int, list[int]]](dict)
    for row, (number, role, readout) in enumerate(
        zip(cut["picture"], cut["role"], cut["readout"], strict=True)
    ):
        found[number, role].setdefault(readout, []).append(row)
    for number, (picture, own) in enumerate(values.items()):
        rows = {
            column: next(filter(None, (found[number, role] for role in _ROLES[column])), {}) for column in own
        }
        if any(
            [len(glyphs) for glyphs in rows[column].values()] != [len(labels)]
            for column, labels in own.items()
        ):
            disagreeing.append(picture.path)
            continue
        for column, labels in own.items():
            for at, (label, row) in enumerate(zip(labels, *rows[column].values(), strict=True)):
                content, name = encode_png(cut["pixels"][row]), f"{picture.path}#{column}.{at}"
                identity = digest(picture.id, column, at, digest_bytes(content))
                items.append(replace(picture, image=name, label=label, content=content, id=identity))
    pictures = {
        label: {item.path for item in items if item.label == label}
        for label in {item.label for item in items}
    }
    rare = sorted(label for label, paths in pictures.items() if len(paths) < _FEWEST_PICTURES)
    notes = [
        f"{what}: {some(names, 50)}."
        for what, names in (
            (f"Listed in {table.name}, but not in {root.name}", lacking),
            ("Left out, since the glyphs that were found are not as many as the values have", disagreeing),
            (f"Labels left out, being in fewer than {_FEWEST_PICTURES} pictures", rare),
        )
        if names
    ]
    if not (items := [item for item in items if item.label not in rare]):
        raise UserError(" ".join([f"{table} gives no glyphs.", *notes]))
    return items, notes


def _labels(place: str, value: str) -> str:
    plain = re.sub(r"[\s~°ºCF℃℉+']", "", value).replace("−", "-")
    if not re.fullmatch(r"-?\d+([.,]\d+)?", plain, re.ASCII):
        raise UserError(
            f"{place}: '{value}' is no temperature. Write it as the picture shows it, such as -20.0."
        )
    return re.sub(r"[.,]", "", plain)


def _cut(reader: Reader, pictures: Sequence[Item]) -> Output:
    """Every glyph of every read-out, sure or not."""
    pixels, rows = [np.empty((0, WINDOW, WINDOW), np.uint8)], []
    files = [item.content for item in pictures if isinstance(item.content, Path)]
    for number, picture in enumerate(survey(reader, files)):
        if (image := decode(picture.path)) is None:
            raise unreadable([picture.path])
        for at, readout in enumerate(picture.readouts):
            pixels.append(readout.glyphs(image)[..., 0])
            rows += [(number, readout.role, at)] * len(pixels[-1])
    columns = {
        name: np.array([row[at] for row in rows]) for at, name in enumerate(("picture", "role", "readout"))
    }
    return columns | {"pixels": np.concatenate(pixels)}
