"""The size of each photo, where it is padded with black, and where a crop can be placed in it."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.decoding import decode, orientation, unreadable
from insuray.data.images import Box, Item, Outline, Pixels
from insuray.data.shapes import Shape
from insuray.errors import UserError
from insuray.hashing import digest
from insuray.store.steps import Output, Store

Places = NDArray[np.int64]
"""Rows of left, top, right and bottom."""
_CELLS, BLACK = 64, 3
_TRIES, _MOST_PADDING = 256, 0.05


@dataclass(frozen=True)
class Frame:
    photo: Item
    width: int
    height: int
    padding: NDArray[np.uint8]
    """A packed bit for each cell of a coarse grid."""

    def box(self, shape: Shape) -> Box:
        box = shape.box(self.width, self.height)
        inside = Box(
            max(box.left, 0), max(box.top, 0), min(box.right, self.width), min(box.bottom, self.height)
        )
        if inside.width <= 0 or inside.height <= 0:
            raise UserError(
                f"The box {tuple(box)} covers nothing of {self.photo.path}, which is "
                f"{self.width}×{self.height}. Correct or remove it in the photo's annotation."
            )
        return inside

    def upright(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Some tools ignore EXIF, and draw on the pixels as they are stored. The stated size tells."""
        stated = next((shape.canvas for shape in shapes if shape.canvas), None)
        if not stated or stated == (self.width, self.height):
            return list(shapes)
        if stated == (self.height, self.width) and (turn := orientation(self.photo.content)) > 4:
            return [
                shape._replace(
                    points=tuple(
                        (self.width - y if turn in (6, 7) else y, self.height - x if turn in (7, 8) else x)
                        for x, y in shape.points
                    )
                )
                for shape in shapes
            ]
        if math.isclose(
            max(stated) / min(stated), max(self.width / self.height, self.height / self.width), rel_tol=0.01
        ):
            raise UserError(
                f"{self.photo.path} is {self.width}×{self.height}, but its boxes were drawn on "
                f"{stated[0]}×{stated[1]}. If it was resized or turned since, bring back the original. "
                "If not, correct the stated size."
            )
        return list(shapes)

    def objects(self, shapes: Iterable[Shape], name: str) -> list[Box]:
        return list(dict.fromkeys(self.box(shape) for shape in shapes if shape.name == name))

    def outlines(self, shapes: Iterable[Shape], name: str) -> tuple[Outline, ...]:
        polygons = (shape for shape in shapes if shape.name == name and len(shape.points) > 2)
        return tuple(shape.outline(self.width, self.height) for shape in polygons)

    def crop(self, label: str, box: Box) -> Item:
        name = f"{self.photo.path}#{','.join(map(str, box))}"
        return replace(self.photo, image=name, label=label, id=digest(self.photo.id, box), box=box)

    def places(self, width: int, height: int, rng: np.random.Generator, around: Box | None = None) -> Places:
        """Many at random, for a crop of this size that holds all of `around`."""
        starts = []
        for axis, (side, whole) in enumerate(((width, self.width), (height, self.height))):
            low, high = (around[axis + 2] - side, around[axis]) if around else (0, whole)
            starts.append(rng.integers(max(low, 0), min(high, whole - side) + 1, size=_TRIES))
        return np.stack([*starts, starts[0] + width, starts[1] + height], axis=1)

    def padded(self, places: Places) -> NDArray[np.float64]:
        """The share of each place that is padding, beyond the little that does not matter."""
        sums = cv2.integral(np.unpackbits(self.padding).reshape(_CELLS, _CELLS))
        cells = places * _CELLS / np.tile([self.width, self.height], 2)
        (left, top), (right, bottom) = np.floor(cells.T[:2]).astype(int), np.ceil(cells.T[2:]).astype(int)
        count = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return np.asarray(np.maximum(count / ((right - left) * (bottom - top)) - _MOST_PADDING, 0))

    def clear_place(
        self, width: int, height: int, objects: Sequence[Box], rng: np.random.Generator
    ) -> Box | None:
        return self.first_clear(self.places(width, height, rng), objects)

    def first_clear(self, places: Places, objects: Sequence[Box]) -> Box | None:
        """One that touches no object, and is not padding, which would give its class away."""
        clear = places[~shown(objects, places).any(axis=0) & (self.padded(places) == 0)]
        return Box(*clear[0].tolist()) if len(clear) else None


def shown(objects: Sequence[Box], places: Places) -> NDArray[np.float64]:
    """The share of each object that lies in each place."""
    boxes = np.reshape(objects, (-1, 1, 4))
    common = np.minimum(boxes[..., 2:], places[:, 2:]) - np.maximum(boxes[..., :2], places[:, :2])
    return np.asarray(common.clip(0).prod(axis=2) / (boxes[..., 2:] - boxes[..., :2]).prod(axis=2))


def measure_frames(photos: Sequence[Item], store: Store) -> list[Frame]:
    """From the photos themselves: the size that an annotation states is often 0 or stale."""

    def measure(photo: Item) -> tuple[tuple[int, ...], NDArray[np.uint8]]:
        if (pixels := decode(photo.content)) is None:
            raise unreadable([photo.content])
        return pixels.shape[1::-1], np.packbits(_padding(pixels))

    def measure_all() -> Output:
        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            measured = list(pool.map(measure, photos, buffersize=64))
        return {
            name: np.array([pair[at] for pair in measured]) for at, name in enumerate(("size", "padding"))
        }

    found = store.cached(f"frames-{digest(1, [photo.id for photo in photos])}", measure_all)
    return [
        Frame(photo, width, height, padding)
        for photo, (width, height), padding in zip(
            photos, found["size"].tolist(), found["padding"], strict=True
        )
    ]


def _padding(pixels: Pixels) -> NDArray[np.bool_]:
    """The black cells that are joined to the edge by black."""
    black = cv2.resize(pixels, (_CELLS, _CELLS), interpolation=cv2.INTER_NEAREST_EXACT).max(axis=2) <= BLACK
    regions = cv2.connectedComponents(np.pad(black, 1, constant_values=True).view(np.uint8))[1]
    return np.asarray(regions[1:-1, 1:-1] == regions[0, 0])
