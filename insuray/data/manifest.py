"""Reads tables that give each image its label, and any group, split and boxes."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from insuray.data.images import Box
from insuray.data.labels import Guard, Label, require_one_spelling
from insuray.data.listed import columns_of, read_rows
from insuray.data.listing import split_named
from insuray.data.shapes import Drawings, images_by_stem, parse_box, photo_at
from insuray.errors import UserError

TABLE_SUFFIXES = ".csv", ".tsv", ".parquet"


def read_manifests(files: Sequence[Path], guard: Guard) -> tuple[Drawings, dict[Path, Label]]:
    """The labels, and the boxes if that is what the rows are of. Empty if `files` hold no such table."""
    photos, drawings, labels = images_by_stem(files), Drawings(), dict[Path, Label]()
    for table in (file for file in files if file.suffix.lower() in TABLE_SUFFIXES):
        if not {"path", "label"} <= (columns := columns_of(table)):
            continue
        with guard(table):
            rows = [(f"{table}, line {line}", row) for line, row in read_rows(table, ["path", "label"])]
            require_one_spelling((place, row["label"]) for place, row in rows)
            # In a table of renders, the box only says where the subject is.
            boxed = set(Box._fields) <= columns and "mask" not in columns
            for place, row in rows:
                with guard(table):
                    photo, label = _photo(place, table, row["path"], photos), _label(place, table, row, boxed)
                    if (first := labels.setdefault(photo, label)) != label:
                        raise UserError(
                            f"{place}, has {row['path']} as {_words(label)}, and an earlier row as "
                            f"{_words(first)}. Keep one."
                        )
                    if boxed:
                        corners = {side: row[side] for side in Box._fields}
                        drawn = [parse_box(place, row["label"], corners)] if any(corners.values()) else []
                        drawings.setdefault(photo, []).extend(drawn)
    return dict(sorted(drawings.items())), dict(sorted(labels.items(), key=lambda pair: pair[0].parts))


def _photo(place: str, table: Path, written: str, photos: Mapping[str, list[Path]]) -> Path:
    exact = Path(os.path.normpath(table.parent / written.replace("\\", "/")))
    if photo := exact if exact.is_file() else photo_at(table, written, photos):
        return photo
    raise UserError(f"{place}, names '{written}', which is not there. Add the image, or remove the row.")


def _label(place: str, table: Path, row: Mapping[str, str], boxed: bool) -> Label:
    if not row["label"] and (not boxed or row["left"]):
        raise UserError(f"{place}, has no label. Name the class, or remove the row.")
    if (given := row.get("split")) and not split_named(given):
        raise UserError(f"{place}, has the split '{given}'. Choose from: train, val, test.")
    split = split_named(given or table.stem.partition("_")[0])
    group = re.sub(r"^(\d+)\.0+$", r"\1", row.get("group", ""))  # As a spreadsheet may save a number.
    return Label("" if boxed else row["label"], split, group or None)


def _words(label: Label) -> str:
    return f"'{', '.join(filter(None, label))}'"
