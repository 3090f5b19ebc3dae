"""The mask and boxes of each image. A mask is the user's, or else GrabCut's from the boxes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from insuray.data.decoding import decode, unreadable
from insuray.data.files import read_bytes
from insuray.data.grabcut import grab_cut
from insuray.data.images import Box, Item, Pixels, fill_by_file
from insuray.data.listing import is_image, list_files
from insuray.data.shapes import images_by_stem, photo_of
from insuray.errors import UserError, some
from insuray.hashing import digest, digest_bytes
from insuray.store.steps import Store


def attach_masks(items: Sequence[Item], folder: Path) -> tuple[list[Item], list[str]]:
    """Give each item the mask in `folder` that is named like its file. Also returns notes."""
    photos = images_by_stem({item.content for item in items if isinstance(item.content, Path)})
    masks: dict[Path | bytes, Path] = {}
    for mask in filter(is_image, list_files(folder)):
        if namesakes := photos.get(mask.stem) or photos.get(mask.stem.removesuffix("_mask")):
            masks[photo_of(mask, namesakes)] = mask
    if not masks:
        raise UserError(f"data.masks: no image in {folder} is named like one of the data's.")
    bare = dict.fromkeys(item.path for item in items if item.content not in masks)
    notes = [f"Cut out by GrabCut, having no mask in {folder.name}: {some(bare)}."] * bool(bare)
    return [replace(item, mask=masks.get(item.content)) for item in items], notes


def marks_id(item: Item) -> str:
    return digest(1, item.id, item.boxes, item.outlines, item.mask and digest_bytes(read_bytes(item.mask)))


def marks_name(items: Sequence[Item], size: int) -> str:
    return f"marks-{digest(size, [*map(marks_id, items)])}"


def load_marks(items: Sequence[Item], size: int, store: Store) -> Pixels:
    """They are made once and then kept in the store. Each depends on its own image alone."""
    shape = (size, size, 1 + max(len(item.boxes) for item in items))
    return store.cached(marks_name(items, size), lambda: {"marks": fill_by_file(items, shape, _mark)})[
        "marks"
    ]


def box_of(layer: Pixels) -> Box | None:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(layer))
    return Box(left, top, left + width, top + height) if width else None


def boxes_of(marks: Pixels) -> list[Box]:
    """Those of one image."""
    return list(filter(None, map(box_of, marks.transpose(2, 0, 1)[1:])))


def _mark(item: Item, photo: Pixels, marks: Pixels) -> None:
    view, size = item.box or Box(0, 0, photo.shape[1], photo.shape[0]), len(marks)
    given = _given_mask(item, photo)
    for layer, box in enumerate(item.boxes or [view], 1):
        inside = Box(*np.clip(box, view[:2] * 2, view[2:] * 2).tolist())
        corners = (np.reshape(inside, (2, 2)) - view[:2]) * size / (view.width, view.height)
        start = corners[0].round().clip(0, size - 1).astype(int)
        place = Box(*start.tolist(), *np.maximum(corners[1].round().astype(int), start + 1).tolist())
        mask = grab_cut(photo[inside.region]) if given is None else given[inside.region]
        scaled = cv2.resize(mask, (place.width, place.height), interpolation=cv2.INTER_AREA)
        marks[place.region][..., 0] |= (scaled > 127) * np.uint8(255)
        marks[place.region][..., layer : layer + 1] = 255


def _given_mask(item: Item, photo: Pixels) -> Pixels | None:
    if not item.mask:
        mask = np.zeros(photo.shape[:2], np.uint8)
        for outline in item.outlines:
            cv2.fillPoly(mask, [np.array(outline, np.int32)], (255,))
        return mask if item.outlines else None
    if (drawn := decode(item.mask)) is None:
        raise unreadable([item.mask])
    if drawn.shape != photo.shape:
        raise UserError(f"{item.mask} is not the size of {item.path}. Save each mask at its image's size.")
    lossy = item.mask.suffix.lower() in (".jpg", ".jpeg")
    return np.asarray((drawn.max(axis=2) > (drawn.max() // 2 if lossy else 0)) * np.uint8(255))
