"""The images that a study's steps refer to, by name, before any is decoded."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from insuray.data.images import Images, Item, Rows, load_images, pixels_name
from insuray.data.marks import load_marks, marks_id, marks_name
from insuray.errors import UserError
from insuray.hashing import digest
from insuray.store.steps import Store
from insuray.study.steps import Selection, Shelves

_MOST_BYTES = 16e9


class Catalogue:
    def __init__(self, positive: str | None) -> None:
        self._positive = positive
        self._marks_ids: dict[str, list[str]] = {}
        self._shelves: dict[str, tuple[str, Sequence[Item], int, bool]] = {}
        self._selections: dict[tuple[str, bytes], Selection] = {}

    def select(
        self, origin: str, items: Sequence[Item], size: int, rows: Rows, marked: bool = False
    ) -> Selection:
        """Some rows of `items`, which `origin` must name alike each time."""
        shelf = f"{origin}@{size}{' with marks' * marked}"
        if (needed := len(items) * size**2 * 3) > _MOST_BYTES:
            raise UserError(
                f"{len(items):,} images at data.size {size} take {needed / 1e9:.0f} GB of memory, and the "
                f"limit is {_MOST_BYTES / 1e9:.0f} GB. Lower data.size, or use fewer images."
            )
        self._shelves[shelf] = origin, items, size, marked
        key = shelf, np.asarray(rows, np.intp).tobytes()
        if key not in self._selections:
            name = digest(size, [(items[row].id, items[row].label) for row in rows])
            if marked:  # The positive class says whose boxes hold objects.
                if origin not in self._marks_ids:
                    self._marks_ids[origin] = [*map(marks_id, items)]
                name = digest(name, [self._marks_ids[origin][row] for row in rows], self._positive)
            self._selections[key] = Selection(name, shelf, rows, size)
        return self._selections[key]

    def stored_as(self) -> set[str]:
        """The names under which `load` keeps them in the store."""
        shelves = self._shelves.values()
        marks = {marks_name(items, size) for _, items, size, marked in shelves if marked}
        return marks | {pixels_name(items, size) for _, items, size, _ in shelves}

    def load(self, store: Store) -> Shelves:
        decoded: dict[tuple[str, int], Images] = {}
        shelves = {}
        for name, (origin, items, size, marked) in self._shelves.items():
            if (origin, size) not in decoded:
                decoded[origin, size] = load_images(items, size, store)
            shelves[name] = replace(
                decoded[origin, size], marks=load_marks(items, size, store) if marked else None
            )
        return shelves
