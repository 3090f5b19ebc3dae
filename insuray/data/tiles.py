"""Turns photos with boxes into tiles, for a detector: crops of one size, with objects anywhere in them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from insuray.data.frames import Frame, shown
from insuray.data.images import Box, Item
from insuray.data.patches import Drawn
from insuray.errors import UserError
from insuray.hashing import random_stream

_CONTEXT = 2.5
"""A tile's sides, in those of the median box."""
_VISIBLE = 0.4
"""The share of an object that a tile must show for it to count there."""
_MOST_OBJECTS = 32


def cut_tiles(photos: Drawn, positive: str, negative: str) -> Iterator[Item | Frame]:
    """One tile around each box, and one clear of all. A frame stands for one that had no room."""
    sizes = np.array(
        [(box.width, box.height) for frame, own in photos for box in frame.objects(own, positive)]
    )
    usual = np.median(sizes, axis=0) * _CONTEXT
    for frame, shapes in photos:
        objects = frame.objects(shapes, positive)
        rng = random_stream(0, "tiles", frame.photo.id)
        width, height = np.minimum(usual, (frame.width, frame.height)).astype(int).tolist()
        for box in objects:
            places = frame.places(max(width, box.width), max(height, box.height), rng, around=box)
            shares = shown(objects, places)
            best = np.lexsort((frame.padded(places), ((shares > 0) & (shares < 1)).sum(axis=0)))[0]
            held = tuple(
                own for own, share in zip(objects, shares[:, best], strict=True) if share >= _VISIBLE
            )
            if len(held) > _MOST_OBJECTS:
                raise UserError(f"A tile of {frame.photo.path} holds over {_MOST_OBJECTS} boxes, the limit.")
            tile = frame.crop(positive, Box(*places[best].tolist()))
            yield replace(tile, boxes=held, outlines=frame.outlines(shapes, positive))
        for _ in range(max(1, len(objects))):
            if not (place := frame.clear_place(width, height, objects, rng)):
                yield frame
                continue
            # Sources treat this box as they treat an object's, so that their traces are in both classes.
            size = np.minimum(usual / _CONTEXT, (width, height)).astype(int).clip(1)
            corner = place[:2] + rng.integers(np.subtract((width, height), size) + 1)
            yield replace(
                frame.crop(negative, place), boxes=(Box(*corner.tolist(), *(corner + size).tolist()),)
            )
