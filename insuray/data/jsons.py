"""Reads the two layouts in JSON: COCO, with one file for many photos, and LabelMe, with one for each."""

import contextlib
import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from insuray.data.files import read_bytes
from insuray.data.labels import Guard, Label
from insuray.data.listing import split_named
from insuray.data.shapes import Drawings, Shape, images_by_stem, numbers, on_canvas, photo_at, photo_of
from insuray.errors import UserError, some


def read_coco(files: Sequence[Path], guard: Guard) -> tuple[Drawings, dict[Path, Label]]:
    """Also the splits, which the names of its files give. Empty if `files` hold no COCO."""
    photos, drawings, splits = images_by_stem(files), Drawings(), dict[Path, Label]()
    for file in _holding(files, b'"annotations"'):
        with guard(file), _opened(file, "COCO") as tree:
            if "images" not in tree:
                continue
            names = {str(own["id"]): str(own["name"] or "").strip() for own in tree["categories"]}
            shapes: dict[str, list[Shape]] = {str(own["id"]): [] for own in tree["images"]}
            for own in tree["annotations"]:
                shapes[str(own["image_id"])].append(_coco_shape(names[str(own["category_id"])], own))
            found = [photo_at(file, own["file_name"], photos) for own in tree["images"]]
            if lacking := [own["file_name"] for own, at in zip(tree["images"], found, strict=True) if not at]:
                raise UserError(
                    f"{file} lists photos that are not there: {some(lacking)}. Add or remove them."
                )
            split = next(filter(None, map(split_named, re.findall("[A-Za-z]+", file.stem))), None)
            for own, photo in zip(tree["images"], filter(None, found), strict=True):
                drawn = on_canvas(shapes[str(own["id"])], own.get("width"), own.get("height"))
                drawings[photo] = list(dict.fromkeys([*drawings.get(photo, ()), *drawn]))
                splits |= {photo: Label(split=split)} if split else {}
    return dict(sorted(drawings.items())), splits


def read_labelme(files: Sequence[Path], guard: Guard) -> Drawings:
    """Empty if `files` hold no LabelMe."""
    photos, drawings = images_by_stem(files), Drawings()
    for file in _holding(files, b'"shapes"'):
        with guard(file), _opened(file, "LabelMe") as tree:
            named = file.stem not in photos and photo_at(file, tree.get("imagePath") or "", photos)
            shapes = [_labelme_shape(file, own) for own in tree["shapes"]]
            drawings.setdefault(named or photo_of(file, photos.get(file.stem)), []).extend(
                on_canvas(shapes, tree.get("imageWidth"), tree.get("imageHeight"))
            )
    return dict(sorted(drawings.items()))


def _holding(files: Sequence[Path], key: bytes) -> Iterator[Path]:
    """A file that was cut short is then still known for what it is."""
    return (
        file
        for file in files
        if file.suffix.lower() == ".json" and key in read_bytes(file).replace(b"\0", b"")
    )


@contextlib.contextmanager
def _opened(file: Path, layout: str) -> Iterator[Any]:
    try:
        yield json.loads(read_bytes(file))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{file} is not readable JSON ({error}). Save it again as UTF-8.") from error
    except KeyError as error:
        raise UserError(
            f"{file} lacks the key or id {error}, which {layout} needs. Export it again."
        ) from error
    except (TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{file} is not as {layout} should be ({error}). Export it again.") from error


def _points(values: Sequence[Any]) -> tuple[tuple[float, float], ...]:
    return tuple((x, y) for x, y in itertools.batched(numbers(values), 2, strict=True))


def _coco_shape(name: str, annotation: Any) -> Shape:
    outlines = annotation.get("segmentation")
    if isinstance(outlines, list) and len(outlines) == 1 and len(outlines[0]) >= 6:
        return Shape(name, _points(outlines[0]))
    (left, top), (width, height) = _points(annotation["bbox"])
    return Shape(name, ((left, top), (left + width, top + height)))


def _labelme_shape(file: Path, shape: Any) -> Shape:
    name, kind = str(shape["label"]).strip(), shape.get("shape_type") or "polygon"
    points = _points([value for point in shape["points"] for value in point])
    if kind == "circle":
        (x, y), radius = points[0], math.dist(*points)
        points = (x - radius, y - radius), (x + radius, y + radius)
    elif kind in ("point", "points", "line", "linestrip") or len(points) < 2:
        raise UserError(
            f"{file}: '{name}' is a {kind} that encloses nothing. Draw it as a rectangle or polygon."
        )
    return Shape(name, points)
