"""Turns shots into images, with the faults of a real camera."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Box, Pixels
from insuray.data.marks import box_of
from insuray.sources.domains import DOMAINS
from insuray.sources.render import backgrounds
from insuray.sources.render.mesh import Part
from insuray.sources.render.raster import rasterise
from insuray.sources.render.scene import Shot, project

_PIXELS_AT_ONCE = 150_000
"""A batch's canvases should fit in the processor's cache."""


class Picture(NamedTuple):
    pixels: Pixels
    parts: NDArray[np.uint8]
    """The `Part` at each pixel."""
    behind: int | None
    """Which of the real backgrounds it is on."""

    @property
    def mask(self) -> NDArray[np.bool_]:
        return np.asarray(self.parts >= Part.SUBJECT)

    def box(self, part: Part = Part.SUBJECT) -> Box | None:
        return box_of((self.parts >= part).view(np.uint8))

    def marks(self) -> Pixels:
        """Its mask, and the box of its fault, or else of its subject."""
        marks = np.dstack([self.mask, np.zeros_like(self.mask)]) * np.uint8(255)
        if box := self.box(Part.FAULT) or self.box():
            marks[box.region][..., 1] = 255
        return np.asarray(marks)


def photograph(shots: Sequence[Shot], size: int, real: Sequence[Pixels] | Pixels = ()) -> Iterator[Picture]:
    """`real` holds the backgrounds for shots that ask for one."""
    side = 2 * size if size <= 64 else round(1.5 * size)  # Thin sheds and wires need several samples a pixel.
    count = max(1, _PIXELS_AT_ONCE // side**2)
    for batch in (shots[start : start + count] for start in range(0, len(shots), count)):
        behind = [_background(shot, size, real) for shot in batch]
        grounds = [np.array(cv2.mean(pixels)[:3]) / 255 for pixels, _ in behind]
        scenes = [project(shot, side, size, ground) for shot, ground in zip(batch, grounds, strict=True)]
        for shot, (pixels, row), ground, layer, parts in zip(
            batch, behind, grounds, *rasterise(scenes, side), strict=True
        ):
            parts = cv2.resize(parts, (size, size), interpolation=cv2.INTER_NEAREST_EXACT)
            yield Picture(_expose(shot, cv2.resize(layer, (size, size)), pixels, ground), parts, row)


def _background(shot: Shot, size: int, real: Sequence[Pixels] | Pixels) -> tuple[Pixels, int | None]:
    rng = shot.stream("background")
    if shot.background == "real":
        return backgrounds.varied(real[row := int(rng.integers(len(real)))], size, rng), row
    if shot.background in DOMAINS:
        return backgrounds.procedural(shot.background, size, rng), None
    return backgrounds.plain(size, rng), None


def _expose(shot: Shot, layer: cv2.typing.MatLike, behind: Pixels, ground: NDArray[np.float64]) -> Pixels:
    """Haze, blur and noise fall on subject and background alike, so that no seam gives a render away."""
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2RGB)
    image = cv2.add(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), cv2.multiply(behind, clear, scale=1 / 255))
    air = 255 * shot.haze * (ground + 0.6) / 2
    image = cv2.transform(image, np.column_stack([np.eye(3) * (1 - shot.haze), air]))
    if shot.blur:
        image = cv2.GaussianBlur(image, (0, 0), shot.blur * len(image) / 128)
    top, left = shot.stream("noise").integers(len(image), size=2)
    grain = _grain(len(image))[top : top + len(image), left : left + len(image)]
    return np.asarray(cv2.addWeighted(image, 1, grain, shot.noise * 8, -128 * shot.noise * 8), np.uint8)


@cache
def _grain(size: int) -> Pixels:
    """With a mean of 128 and a standard deviation of an eighth of full scale."""
    rng = np.random.default_rng(0)
    grain = rng.normal(128.5, 30, (2 * size, 2 * size, 1)) + rng.normal(0, 11, (2 * size, 2 * size, 3))
    return np.asarray(grain.clip(0, 255), np.uint8)
