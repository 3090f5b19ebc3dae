"""What a labelling tool drew on a photo, and which photo a file of such drawings is about."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from insuray.data.images import Box, Outline
from insuray.data.listing import is_image
from insuray.errors import UserError, some


class Shape(NamedTuple):
    name: str
    points: tuple[tuple[float, float], ...]
    """Two opposite corners of a box, or the corners of a polygon."""
    relative: bool = False
    """Whether the points are shares of the photo's width and height."""
    canvas: tuple[int, int] | None = None
    """The width and height that the tool took the photo to have."""

    def outline(self, width: int, height: int) -> Outline:
        across, down = (width, height) if self.relative else (1, 1)
        return tuple((round(x * across), round(y * down)) for x, y in self.points)

    def box(self, width: int, height: int) -> Box:
        xs, ys = zip(*self.outline(width, height), strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))


Drawings = dict[Path, list[Shape]]
"""By photo. An empty list means that the photo holds no object."""


def parse_box(place: str, name: str, corners: Mapping[str, str]) -> Shape:
    try:
        x0, y0, x1, y1 = numbers(corners.values())
    except ValueError:
        raise UserError(
            f"{place}: the box '{name}' needs numbers for {', '.join(corners)}, not {[*corners.values()]}."
        ) from None
    return Shape(name, ((x0, y0), (x1, y1)))


def on_canvas(shapes: Iterable[Shape], width: object, height: object) -> list[Shape]:
    """Tools often state no size, or one of 0."""
    try:
        across, down = map(round, numbers([str(width), str(height)]))
    except ValueError:
        return list(shapes)
    return [shape._replace(canvas=(across, down) if min(across, down) > 0 else None) for shape in shapes]


def numbers(texts: Iterable[str]) -> list[float]:
    values = [float(text) for text in texts]
    if not all(map(math.isfinite, values)):
        raise ValueError("not finite")
    return values


def images_by_stem(files: Iterable[Path]) -> Mapping[str, list[Path]]:
    images = defaultdict(list)
    for file in filter(is_image, files):
        images[file.stem].append(file)
    return dict(images)


def photo_of(file: Path, namesakes: Sequence[Path] | None) -> Path:
    """Of the photos with an annotation's name, the one whose folders are most like its own."""
    if not namesakes:
        raise UserError(f"No photo is named like {file}. Add the photo, or remove the annotation.")
    if len(namesakes) == 1:
        return namesakes[0]
    likeness = {
        photo: (len(Path(os.path.commonpath([file, photo])).parts), len({*file.parts} & {*photo.parts}))
        for photo in namesakes
    }
    nearest = [photo for photo in namesakes if likeness[photo] == max(likeness.values())]
    if len(nearest) > 1:
        raise UserError(f"{file} could describe any of {some(nearest)}. Give each photo a name of its own.")
    return nearest[0]


def photo_at(file: Path, written: str, photos: Mapping[str, list[Path]]) -> Path | None:
    """The photo that a file of labels gives a path for. That may be stale, or lack its suffix."""
    path = PureWindowsPath(written.strip())
    namesakes = photos.get(path.name) or photos.get(path.stem, [])
    namesakes = [own for own in namesakes if own.name.lower() == path.name.lower()] or namesakes
    for depth in range(len(path.parts), 1, -1) if len(namesakes) > 1 else ():
        if alike := [own for own in namesakes if own.parts[-depth:-1] == path.parts[-depth:-1]]:
            namesakes = alike
            break
    return photo_of(file, namesakes) if namesakes else None
