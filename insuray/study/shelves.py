"""The images that a study's steps refer to, by name, before any is decoded."""

from collections.abc import Sequence

import numpy as np

from insuray.data.images import Item, Rows, load_images
from insuray.errors import UserError
from insuray.hashing import digest
from insuray.store.steps import Store
from insuray.study.steps import Selection, Shelves

_MOST_BYTES = 16e9


class Catalogue:
    def __init__(self) -> None:
        self._shelves: dict[str, tuple[Sequence[Item], int]] = {}
        self._selections: dict[tuple[str, bytes], Selection] = {}

    def select(self, origin: str, items: Sequence[Item], size: int, rows: Rows) -> Selection:
        """Some rows of `items`, which `origin` must name alike each time."""
        shelf = f"{origin}@{size}"
        if (needed := len(items) * size**2 * 3) > _MOST_BYTES:
            raise UserError(
                f"{len(items):,} images at data.size {size} take {needed / 1e9:.0f} GB of memory, and the "
                f"limit is {_MOST_BYTES / 1e9:.0f} GB. Lower data.size, or use fewer images."
            )
        self._shelves[shelf] = items, size
        key = shelf, np.asarray(rows, np.intp).tobytes()
        if key not in self._selections:
            content = [(items[row].id, items[row].label) for row in rows]
            self._selections[key] = Selection(digest(size, content), shelf, rows, size)
        return self._selections[key]

    def load(self, store: Store) -> Shelves:
        return {name: load_images(items, size, store) for name, (items, size) in self._shelves.items()}
