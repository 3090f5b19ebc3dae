"""Reads a CSV table of labelled boxes."""

from collections.abc import Sequence
from pathlib import Path

from insuray.data.frames import as_photo
from insuray.data.images import Box
from insuray.data.listed import read_listed
from insuray.data.listing import is_image
from insuray.data.shapes import Drawings, parse_box
from insuray.errors import UserError, some


def read_boxes(table: Path, root: Path, files: Sequence[Path]) -> tuple[Drawings, list[str]]:
    """The boxes, and notes. There are none if the table's `content` shows it to be about other photos."""
    photos = [as_photo(file, root) for file in files if is_image(file)]
    boxes: Drawings = {}
    lacking: list[dict[str, str]] = []
    spellings: dict[str, str] = {}
    for place, row, photo in read_listed(table, ["label", *Box._fields], photos):
        if not row["label"]:
            raise UserError(f"{place}, has no label. Name the box's class.")
        if (first := spellings.setdefault(row["label"].casefold(), row["label"])) != row["label"]:
            raise UserError(f"{place}, has '{row['label']}' where others have '{first}'. Spell them alike.")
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
