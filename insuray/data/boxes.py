"""Reads a CSV table of labelled boxes. Each gives one square patch of its class."""

from collections.abc import Sequence
from pathlib import Path

from insuray.data.images import Box, Item
from insuray.data.listed import read_listed
from insuray.data.listing import is_image
from insuray.data.patches import as_photo, cut_boxes
from insuray.data.voc import NamedBox, parse_box
from insuray.errors import UserError, some
from insuray.store.steps import Store


def read_boxes(table: Path, root: Path, files: Sequence[Path], store: Store) -> tuple[list[Item], list[str]]:
    """The patches, and notes. There are none if the table's `content` shows it to be about other photos."""
    photos = [as_photo(file, root) for file in files if is_image(file)]
    boxes: dict[Item, list[NamedBox]] = {}
    lacking: list[dict[str, str]] = []
    spellings: dict[str, str] = {}
    for place, row, photo in read_listed(table, ["label", *Box._fields], photos):
        if not row["label"]:
            raise UserError(f"{place}, has no label. Name the box's class.")
        if (first := spellings.setdefault(row["label"].casefold(), row["label"])) != row["label"]:
            raise UserError(f"{place}, has '{row['label']}' where others have '{first}'. Spell them alike.")
        box = parse_box(place, row["label"], {side: row[side] for side in Box._fields})
        if photo:
            boxes.setdefault(photo, []).append(box)
        else:
            lacking.append(row)
    if not boxes and not any(row.get("content") for row in lacking):
        raise UserError(f"{table} has no box on a photo in {root}. Each `path` must be the end of a photo's.")
    notes = []
    if lacking:
        paths = dict.fromkeys(row["path"] for row in lacking)
        notes.append(f"Listed in {table.name}, but not in {root.name}: {some(paths)}.")
    if bare := [photo.path for photo in photos if photo not in boxes]:
        notes.append(f"Not read, having no box in {table.name}: {some(bare)}.")
    return cut_boxes(boxes, store), notes
