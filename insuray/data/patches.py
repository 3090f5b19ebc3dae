"""Turns photos with boxes into square patches, for a classifier."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from insuray.data.frames import Frame
from insuray.data.images import Box, Item
from insuray.data.shapes import Shape
from insuray.errors import UserError
from insuray.hashing import random_stream

Drawn = Sequence[tuple[Frame, Sequence[Shape]]]


def cut_patches(photos: Drawn, positive: str, negative: str) -> Iterator[Item | Frame]:
    """One patch on each box and one of the same size clear of all. A frame stands for one with no room."""
    usual_side = round(statistics.median(_side(frame.box(shape)) for frame, own in photos for shape in own))
    for frame, shapes in photos:
        objects = list(dict.fromkeys(map(frame.box, shapes)))
        squares = [_square(box, frame) for box in objects]
        yield from (replace(frame.crop(positive, box), outlines=frame.outlines(shapes)) for box in squares)
        rng = random_stream(0, "background", frame.photo.id)
        for side in [square.width for square in squares] or [min(usual_side, frame.width, frame.height)]:
            square = _clear_square(side, objects, frame, rng)
            yield frame.crop(negative, square) if square else frame


def cut_boxes(photos: Drawn) -> list[Item]:
    """One patch on each box, of the class that it is named."""
    items: dict[str, Item] = {}
    for frame, shapes in photos:
        for shape in shapes:
            item = frame.crop(shape.name, _square(frame.box(shape), frame))
            if (first := items.setdefault(item.image, item).label) != shape.name:
                raise UserError(f"A box of {item.path} is named both '{first}' and '{shape.name}'. Keep one.")
    return list(items.values())


def _side(box: Box) -> int:
    """A compact object is shown whole. A long one, such as a string, is shown across its full width."""
    short, long = sorted((box.width, box.height))
    return max(1, round(1.2 * (long if long < 2 * short else short)))


def _square(box: Box, frame: Frame) -> Box:
    side = min(_side(box), frame.width, frame.height)
    left = min(max((box.left + box.right - side) // 2, 0), frame.width - side)
    top = min(max((box.top + box.bottom - side) // 2, 0), frame.height - side)
    return Box(left, top, left + side, top + side)


def _clear_square(wanted: int, objects: list[Box], frame: Frame, rng: np.random.Generator) -> Box | None:
    """It shrinks only by half, or scale would give the class away."""
    sides = (max(1, round(wanted * scale)) for scale in (1, 0.85, 0.7, 0.5))
    return next(filter(None, (frame.clear_place(side, side, objects, rng) for side in sides)), None)
