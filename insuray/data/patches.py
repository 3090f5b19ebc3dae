"""Turns photos with boxes into square patches, for a classifier."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from insuray.data.frames import Frame, shown
from insuray.data.images import Box, Item
from insuray.data.shapes import Shape
from insuray.errors import UserError
from insuray.hashing import random_stream

Drawn = Sequence[tuple[Frame, Sequence[Shape]]]


def cut_patches(photos: Drawn, positive: str, negative: str) -> Iterator[Item | Frame]:
    """One patch on each box and one of the same size clear of all. A frame stands for one with no room."""
    sides = [_side(box) for frame, own in photos for box in frame.objects(own, positive)]
    usual_side, host = round(statistics.median(sides)), host_name(photos, positive)
    for frame, shapes in photos:
        objects, outlines = frame.objects(shapes, positive), frame.outlines(shapes, positive)
        squares = [square_on(box, frame) for box in objects]
        yield from (replace(frame.crop(positive, box), outlines=outlines) for box in squares)
        rng, hosts = (
            random_stream(0, "background", frame.photo.id),
            frame.objects(shapes, host) if host else [],
        )
        for side in [square.width for square in squares] or [min(usual_side, frame.width, frame.height)]:
            if hard := _on_host(side, objects, hosts, frame, rng):
                yield frame.crop(negative, hard)
            square = _clear_square(side, objects, frame, rng)  # A scan of whole photos meets mostly these.
            yield frame.crop(negative, square) if square else frame


def host_name(photos: Drawn, positive: str) -> str | None:
    """That of the boxes in which most positive ones lie, as a defect does in its insulator."""
    inside, count = Counter[str](), 0
    for frame, shapes in photos:
        if objects := frame.objects(shapes, positive):
            count += len(objects)
            for name in {shape.name for shape in shapes} - {positive}:
                inside[name] += int(
                    (shown(objects, np.array(frame.objects(shapes, name))).max(axis=1) > 0.7).sum()
                )
    return max(
        (name for name in sorted(inside) if inside[name] > count / 2), key=inside.__getitem__, default=None
    )


def cut_boxes(photos: Drawn) -> list[Item]:
    """One patch on each box, of the class that it is named."""
    items: dict[str, Item] = {}
    for frame, shapes in photos:
        for shape in shapes:
            item = frame.crop(shape.name, square_on(frame.box(shape), frame))
            if (first := items.setdefault(item.image, item).label) != shape.name:
                raise UserError(f"A box of {item.path} is named both '{first}' and '{shape.name}'. Keep one.")
    return list(items.values())


def _side(box: Box) -> int:
    """A compact object is shown whole. A long one, such as a string, is shown across its full width."""
    short, long = sorted((box.width, box.height))
    return max(1, round(1.2 * (long if long < 2 * short else short)))


def square_on(box: Box, frame: Frame) -> Box:
    side = min(_side(box), frame.width, frame.height)
    left = min(max((box.left + box.right - side) // 2, 0), frame.width - side)
    top = min(max((box.top + box.bottom - side) // 2, 0), frame.height - side)
    return Box(left, top, left + side, top + side)


def _clear_square(wanted: int, objects: list[Box], frame: Frame, rng: np.random.Generator) -> Box | None:
    """It shrinks only by half, or scale would give the class away."""
    sides = (max(1, round(wanted * scale)) for scale in (1, 0.85, 0.7, 0.5))
    return next(filter(None, (frame.clear_place(side, side, objects, rng) for side in sides)), None)


def _on_host(
    side: int, objects: list[Box], hosts: list[Box], frame: Frame, rng: np.random.Generator
) -> Box | None:
    """A hard negative: an intact part of the thing that has the defects.

    A slanting string fills little of its box. But it runs through the middle, and through its own defects.
    """
    for host in hosts:
        middle, half = np.add(host[:2], host[2:]) / 2, np.array([host.width, host.height]) / 2
        offsets = [np.add(box[:2], box[2:]) / 2 - middle for box in objects]
        way = max(
            (own for own in offsets if (abs(own) <= half).all()), key=np.linalg.norm, default=np.zeros(2)
        )
        reach = 0.7 / max(np.abs(way / half).max(), 1e-9)
        corners = (middle + rng.uniform(-reach, reach, (64, 1)) * way - side / 2).round().astype(int)
        corners = corners.clip(0, (frame.width - side, frame.height - side))
        if square := frame.first_clear(np.hstack([corners, corners + side]), objects):
            return square
    return None
