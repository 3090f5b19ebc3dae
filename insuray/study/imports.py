"""Reads the files that a source names, and keeps copies of held-out images away from training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insuray.data.dataset import Dataset
from insuray.data.duplicates import THUMBNAIL, find_copies
from insuray.data.images import Item, Rows, load_images
from insuray.data.section import UNUSED
from insuray.errors import UserError, some, suggest
from insuray.hashing import digest
from insuray.sources.source import Source
from insuray.store.steps import Store


@dataclass(frozen=True)
class Imports:
    items: Sequence[Item]
    usable: Sequence[Rows]
    """For each fold, the items that copy none of its held-out images."""
    notes: Sequence[str]
    copies: Sequence[tuple[str, str]]
    """The path of each item that was left out, and the image that it copies."""


def files_key(source: Source) -> str:
    """Equal for sources that name the same files."""
    hidden, full = source.fingerprint(), source.model_dump()
    return digest(source.kind, {key: str(value) for key, value in full.items() if value != hidden[key]})


def read_imports(name: str, source: Source, dataset: Dataset, store: Store) -> Imports:
    items, notes = source.imports()
    if source.hands_on_imports:
        for label in sorted({item.label for item in items} - set(dataset.classes)):
            raise UserError(
                f"sources.{name} has the class folder '{label}', which the data lacks. "
                f"{suggest(label, dataset.classes)}"
            )
    pairs = find_copies(load_images(items, THUMBNAIL, store), dataset.thumbnails) if items else []
    unused = np.flatnonzero(dataset.table["split"] == UNUSED)
    usable, copies = [], dict[str, str]()
    for fold in range(dataset.folds):
        harmless = {*dataset.rows("train", fold).tolist(), *unused.tolist()}
        leaks = {row: dataset.items[other].image for row, other in pairs if other not in harmless}
        usable.append(np.array([row for row in range(len(items)) if row not in leaks], np.intp))
        copies |= {items[row].path: image for row, image in leaks.items()}
    if copies:
        named = some((f"{path} (as {image})" for path, image in copies.items()), 20)
        if not source.hands_on_imports:
            raise UserError(f"sources.{name} names a validation or test image: {named}. Choose another.")
        notes.append(f"Left out of the source '{name}', for copying a validation or test image: {named}.")
    return Imports(items, usable, notes, list(copies.items()))
