"""Reads a folder of labelled images in any known layout."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from insuray.data.boxes import read_boxes
from insuray.data.folders import read_folders
from insuray.data.images import Item
from insuray.data.listing import is_image, list_files
from insuray.data.patches import cut_patches
from insuray.data.voc import read_voc
from insuray.errors import UserError, some, suggest
from insuray.store.steps import Store

USUAL_POSITIVE = "insulator"


class Reading(NamedTuple):
    items: list[Item]
    notes: list[str]
    positive: str | None = None
    """The class that the boxes make the positive one."""


def read_items(root: Path, positive: str | None, store: Store, table: Path | None = None) -> Reading:
    files = list_files(root)
    if table:
        items, notes = read_boxes(table, root, files, store)
        if items:
            return Reading(items, notes, choose_positive(positive, {item.label for item in items}, "class"))
        own = read_items(root, positive, store)
        return own._replace(
            notes=[f"{table.name} lists no photo of this data, so its own labels are used.", *own.notes]
        )
    boxes = read_voc(files)
    if not boxes:
        return Reading(*read_folders(root, files))
    names = {name for named in boxes.values() for name, _ in named}
    if not names:
        raise UserError(f"The annotations in {root} hold no boxes. Add some, or use class folders.")
    positive = choose_positive(positive, names, "box name") or (min(names) if len(names) == 1 else None)
    if positive is None:
        raise UserError(f"{root} has boxes named {some(sorted(names), 20)}. Choose one with data.positive.")
    items, notes = cut_patches(root, boxes, positive, store)
    if bare := [file.relative_to(root).as_posix() for file in files if is_image(file) and file not in boxes]:
        notes.append(f"Not read, having no annotation: {some(bare)}.")
    return Reading(items, notes, positive)


def choose_positive(named: str | None, choices: Collection[str], what: str) -> str | None:
    if named is None:
        return next((choice for choice in sorted(choices) if choice.lower() == USUAL_POSITIVE), None)
    if named not in choices:
        raise UserError(f"data.positive: the data has no {what} '{named}'. {suggest(named, sorted(choices))}")
    return named
