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
    """The patches, and notes. There are none if the table is about other photos."""
    photos = [as_photo(file, root) for file in files if is_image(file)]
    boxes: dict[Item, list[NamedBox]] = {}
    lacking = []
    for place, row, photo in read_listed(table, ["label", *Box._fields], photos):
        if not row["label"]:
            raise UserError(f"{place}, has no label. Name the box's class.")
        box = parse_box(place, row["label"], {side: row[side] for side in Box._fields})
        if photo:
            boxes.setdefault(photo, []).append(box)
        else:
            lacking.append(row["path"])
    notes = []
    if lacking:
        notes.append(f"Listed in {table.name}, but not in {root.name}: {some(dict.fromkeys(lacking))}.")
    if bare := [photo.path for photo in photos if photo not in boxes]:
        notes.append(f"Not read, having no box in {table.name}: {some(bare)}.")
    return cut_boxes(boxes, store), notes
