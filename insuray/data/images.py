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

from insuray.errors import UserError, some
from insuray.hashing import digest, digest_bytes
from insuray.store.steps import Store

Pixels = NDArray[np.uint8]
"""RGB, channels last."""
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
    boxes: tuple[Box, ...] = ()
    """In a tile, its objects, or else one place where an object could be. In pixels of the photo."""
    outlines: tuple[Outline, ...] = ()
    mask: Path | None = None

    @classmethod
    def of_file(cls, file: Path, root: Path, label: str, split: str | None = None) -> Self:
        path = file.relative_to(root).as_posix()
        return cls(path, path, label, file, digest_bytes(read_bytes(file)), split=split)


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


def read_bytes(content: Path | bytes) -> bytes:
    try:
        return content.read_bytes() if isinstance(content, Path) else content
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error


def read_text(file: Path) -> str:
    try:
        return read_bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not text in UTF-8. Save it as that.") from error


def decode(content: Path | bytes) -> Pixels | None:
    """An upright 8-bit RGB image, or None if the file holds none."""
    try:
        pixels = cv2.imdecode(np.frombuffer(read_bytes(content), np.uint8), cv2.IMREAD_COLOR_RGB)
    except cv2.error:
        return None
    return None if pixels is None else np.asarray(pixels, np.uint8)


def encode_png(pixels: Pixels) -> bytes:
    """Of an RGB or a grey image."""
    return cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def unreadable(files: Sequence[object]) -> UserError:
    return UserError(f"Cannot decode {some(files)}: damaged, or not an image. Replace or remove the file.")


def resize(pixels: Pixels, size: int) -> Pixels:
    shrinks = min(pixels.shape[:2]) >= size
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (size, size), interpolation=method), np.uint8)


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

    return fill_by_file(items, (size, size, 3), scale)


def fill_by_file(
    items: Sequence[Item], shape: tuple[int, ...], draw: Callable[[Item, Pixels, Pixels], None]
) -> Pixels:
    """An array for each item, which `draw` fills in from the item's whole photo."""
    pixels = np.zeros((len(items), *shape), np.uint8)

    def fill(rows: list[int]) -> bool:
        photo = decode(items[rows[0]].content)
        if photo is None:
            return False
        for row in rows:
            draw(items[row], photo, pixels[row])
        return True

    # The crops of one photo are neighbours, and share its decoding.
    files = [list(rows) for _, rows in itertools.groupby(range(len(items)), lambda row: items[row].content)]
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        decoded = list(pool.map(fill, files))
    if not all(decoded):
        raise unreadable([items[rows[0]].content for rows, ok in zip(files, decoded, strict=True) if not ok])
    return pixels
