"""Images before decoding (`Item`) and after (`Images`)."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.decoding import Pixels as Pixels
from insuray.data.decoding import decode, dimensions, resize, unreadable
from insuray.data.files import content_ids, relative
from insuray.hashing import digest
from insuray.store.steps import Store

Rows = NDArray[np.intp]


Outline = tuple[tuple[int, int], ...]


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def region(self) -> tuple[slice, slice]:
        """Its rows and columns."""
        return slice(self.top, self.bottom), slice(self.left, self.right)


@dataclass(frozen=True)
class Item:
    """A labelled image file, or a crop of one."""

    image: str
    """Its name in the tables."""
    path: str
    """Its file, relative to the folder that was read."""
    label: str
    content: Path | bytes
    id: str
    """A hash of the file's bytes and the crop, so it survives moving and renaming."""
    box: Box | None = None
    split: str | None = None
    """The split that the user put it in."""
    group: str | None = None
    """The group that a table put it in."""
    boxes: tuple[Box, ...] = ()
    """In a tile, its objects, or else one place where an object could be. In pixels of the photo."""
    outlines: tuple[Outline, ...] = ()
    mask: Path | None = None

    @classmethod
    def of_files(cls, files: Sequence[Path], root: Path, label: str = "") -> list[Self]:
        paths = [relative(file, root) for file in files]
        ids = content_ids(root, files)
        return [cls(path, path, label, file, own) for path, file, own in zip(paths, files, ids, strict=True)]


@dataclass(frozen=True)
class Images:
    """Decoded images of one size. The `ids` of synthetic ones are those of the images they were made from."""

    pixels: Pixels
    labels: NDArray[np.str_]
    ids: NDArray[np.str_]
    marks: Pixels | None = None
    """Layers of 0 and 255: the subject's mask, and then one filled box each. Patches have no boxes."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Images:
        marks = None if self.marks is None else self.marks[rows]
        return Images(self.pixels[rows], self.labels[rows], self.ids[rows], marks)

    @property
    def layers(self) -> Pixels:
        """The pixels and their marks as one array, so that both can be moved alike."""
        return self.pixels if self.marks is None else np.concatenate([self.pixels, self.marks], axis=3)

    def with_layers(self, layers: Pixels) -> Images:
        marks = (layers[..., 3:] > 127) * np.uint8(255) if layers.shape[3] > 3 else None
        return Images(np.ascontiguousarray(layers[..., :3]), self.labels, self.ids, marks)

    def of(self, classes: Sequence[str]) -> Images:
        return self[np.isin(self.labels, classes)]

    @staticmethod
    def join(parts: Sequence[Images]) -> Images:
        """The result has marks only if all parts do."""
        marks = [part.marks for part in parts if part.marks is not None]
        most = max((own.shape[3] for own in marks), default=0)
        marks = [np.pad(own, [(0, 0)] * 3 + [(0, most - own.shape[3])]) for own in marks]
        return Images(
            np.concatenate([part.pixels for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.ids for part in parts]),
            np.concatenate(marks) if len(marks) == len(parts) else None,
        )


def first_of_each(labels: NDArray[np.str_], counts: Mapping[str, int]) -> Rows:
    """The rows of the first so many of each label, in their own order."""
    return np.sort(
        np.concatenate([np.flatnonzero(labels == label)[:count] for label, count in counts.items()])
    )


def load_images(items: Sequence[Item], size: int, store: Store) -> Images:
    """The items at `size` × `size`. They are decoded once and then kept in the store."""
    ids = [item.id for item in items]
    pixels = np.empty((0, size, size, 3), np.uint8)
    if items:
        pixels = store.cached(pixels_name(items, size), lambda: {"pixels": decode_all(items, size)})["pixels"]
    return Images(pixels, np.array([item.label for item in items], str), np.array(ids, str))


def pixels_name(items: Sequence[Item], size: int) -> str:
    return f"pixels-{digest(1, size, [item.id for item in items])}"


def decode_all(items: Sequence[Item], size: int) -> Pixels:
    def scale(item: Item, photo: Pixels, place: Pixels) -> None:
        place[:] = resize(photo[item.box.region] if item.box else photo, size)

    return fill_by_file(items, (size, size, 3), scale, size)


def load_sizes(items: Sequence[Item], store: Store) -> Rows:
    """The width and height of each item, as it was before any resizing."""

    def measure(item: Item) -> tuple[int, int]:
        return (item.box.width, item.box.height) if item.box else dimensions(item.content) or (0, 0)

    name = f"sizes-{digest([item.id for item in items])}"
    return store.cached(name, lambda: {"sizes": np.array([*map(measure, items)])})["sizes"]


def fill_by_file(
    items: Sequence[Item], shape: tuple[int, ...], draw: Callable[[Item, Pixels, Pixels], None], size: int = 0
) -> Pixels:
    """An array for each item, which `draw` fills in from the item's whole photo.

    If that is only to be resized to `size`, and no crop is cut from it, it may come already shrunk.
    """
    pixels = np.zeros((len(items), *shape), np.uint8)

    def fill(rows: list[int]) -> bool:
        photo = decode(items[rows[0]].content, 0 if any(items[row].box for row in rows) else size)
        if photo is None:
            return False
        for row in rows:
            draw(items[row], photo, pixels[row])
        return True

    # The crops of one photo are neighbours, and share its decoding.
    files = [list(rows) for _, rows in itertools.groupby(range(len(items)), lambda row: items[row].content)]
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        decoded = list(pool.map(fill, files, buffersize=64))
    if not all(decoded):
        raise unreadable([items[rows[0]].content for rows, ok in zip(files, decoded, strict=True) if not ok])
    return pixels
