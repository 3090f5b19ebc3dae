"""Reads a CSV table of labelled boxes."""

from collections.abc import Sequence
from pathlib import Path

from insuray.data.images import Box
from insuray.data.labels import as_photos, require_one_spelling
from insuray.data.listed import read_listed
from insuray.data.listing import is_image
from insuray.data.shapes import Drawings, parse_box
from insuray.errors import UserError, some


def read_boxes(table: Path, root: Path, files: Sequence[Path]) -> tuple[Drawings, list[str]]:
    """The boxes, and notes. There are none if the table's `content` shows it to be about other photos."""
    photos = as_photos([*filter(is_image, files)], root)
    boxes: Drawings = {}
    lacking: list[dict[str, str]] = []
    rows = list(read_listed(table, ["label", *Box._fields], photos))
    require_one_spelling((place, row["label"]) for place, row, _ in rows)
    for place, row, photo in rows:
        if not row["label"]:
            raise UserError(f"{place}, has no label. Name the box's class.")
        box = parse_box(place, row["label"], {side: row[side] for side in Box._fields})
        if photo:
            boxes.setdefault(root / photo.path, []).append(box)
        else:
            lacking.append(row)
    if not boxes and not any(row.get("content") for row in lacking):
        raise UserError(f"{table} has no box on a photo in {root}. Each `path` must be the end of a photo's.")
    notes = []
    if lacking:
        paths = dict.fromkeys(row["path"] for row in lacking)
        notes.append(f"Listed in {table.name}, but not in {root.name}: {some(paths)}.")
    if bare := [photo.path for photo in photos if root / photo.path not in boxes]:
        notes.append(f"Not read, having no box in {table.name}: {some(bare)}.")
    return boxes, notes
