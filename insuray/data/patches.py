"""Turns photos with boxes into square patches."""

import statistics
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from insuray.data.folders import split_named
from insuray.data.images import Box, Item, decode, unreadable
from insuray.data.voc import NamedBox
from insuray.errors import UserError, some
from insuray.hashing import digest, random_stream
from insuray.store.steps import Store

BACKGROUND = "background"


def cut_patches(
    root: Path, boxes: Mapping[Path, list[NamedBox]], positive: str, store: Store
) -> tuple[list[Item], list[str]]:
    """One patch on each `positive` box and one of the same size clear of all of them, with notes."""
    photos = [as_photo(file, root) for file in boxes]
    wanted = [list(dict.fromkeys(box for name, box in named if name == positive)) for named in boxes.values()]
    usual_side = round(statistics.median(_side(box) for found in wanted for box in found))
    items, crowded = [], []
    for photo, found, (height, width) in zip(photos, wanted, _shapes(photos, store), strict=True):
        objects = [_clip(box, width, height, photo) for box in found]
        squares = [_square(box, width, height) for box in objects]
        items += [_crop(photo, positive, square) for square in dict.fromkeys(squares)]
        rng = random_stream(0, "background", photo.id)
        for side in [square.right - square.left for square in squares] or [min(usual_side, width, height)]:
            if square := _clear_square(side, objects, width, height, rng):
                items.append(_crop(photo, BACKGROUND, square))
            else:
                crowded.append(photo.path)
    notes = []
    if unused := Counter(name for named in boxes.values() for name, _ in named if name != positive):
        counts = ", ".join(f"{name} ({count})" for name, count in unused.items())
        notes.append(f"Unused box names: {counts}. Patches come from the '{positive}' boxes (data.positive).")
    if crowded:
        notes.append(f"{len(crowded)} boxes left no room for a background patch: {some(crowded)}.")
    return list({item.image: item for item in items}.values()), notes


def cut_boxes(boxes: Mapping[Item, list[NamedBox]], store: Store) -> list[Item]:
    """One patch on each box, of the class that it is named."""
    items: dict[str, Item] = {}
    for (photo, named), (height, width) in zip(boxes.items(), _shapes(list(boxes), store), strict=True):
        for name, box in named:
            item = _crop(photo, name, _square(_clip(box, width, height, photo), width, height))
            if (first := items.setdefault(item.image, item).label) != name:
                raise UserError(f"A box of {photo.path} is named both '{first}' and '{name}'. Keep one.")
    return list(items.values())


def as_photo(file: Path, root: Path) -> Item:
    """With no class yet, and in any split that its folders name."""
    return Item.of_file(
        file, root, "", next(filter(None, map(split_named, file.relative_to(root).parent.parts)), None)
    )


def _shapes(photos: list[Item], store: Store) -> list[list[int]]:
    """Heights and widths, from the photos themselves: an annotation's <size> is often 0 or stale."""

    def shape(photo: Item) -> tuple[int, ...]:
        if (pixels := decode(photo.content)) is None:
            raise unreadable([photo.content])
        return pixels.shape[:2]

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        step = f"shapes-{digest(1, [photo.id for photo in photos])}"
        return list(
            store.cached(step, lambda: {"shapes": np.array(list(pool.map(shape, photos)))})["shapes"].tolist()
        )


def _clip(box: Box, width: int, height: int, photo: Item) -> Box:
    inside = Box(max(box.left, 0), max(box.top, 0), min(box.right, width), min(box.bottom, height))
    if inside.left >= inside.right or inside.top >= inside.bottom:
        raise UserError(
            f"The box {tuple(box)} covers nothing of {photo.path}, which is {width}×{height}. "
            "Correct or remove it in the photo's annotation."
        )
    return inside


def _side(box: Box) -> int:
    """A compact object is shown whole. A long one, such as a string, is shown across its full width."""
    short, long = sorted((box.right - box.left, box.bottom - box.top))
    return max(1, round(1.2 * (long if long < 2 * short else short)))


def _square(box: Box, width: int, height: int) -> Box:
    side = min(_side(box), width, height)
    left = min(max((box.left + box.right - side) // 2, 0), width - side)
    top = min(max((box.top + box.bottom - side) // 2, 0), height - side)
    return Box(left, top, left + side, top + side)


def _clear_square(
    wanted: int, objects: list[Box], width: int, height: int, rng: np.random.Generator
) -> Box | None:
    """A square that touches no object. It shrinks only by half, or scale would give the class away."""
    for side in (max(1, round(wanted * scale)) for scale in (1, 0.85, 0.7, 0.5)):
        left, top = rng.integers(width - side + 1, size=256), rng.integers(height - side + 1, size=256)
        clear = np.ones(256, bool)
        for box in objects:
            clear &= (
                (left >= box.right)
                | (left + side <= box.left)
                | (top >= box.bottom)
                | (top + side <= box.top)
            )
        if clear.any():
            x, y = int(left[clear][0]), int(top[clear][0])
            return Box(x, y, x + side, y + side)
    return None


def _crop(photo: Item, label: str, box: Box) -> Item:
    name = f"{photo.path}#{','.join(map(str, box))}"
    return replace(photo, image=name, label=label, id=digest(photo.id, box), box=box)
