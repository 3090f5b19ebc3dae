"""Cuts lines of text, and single glyphs, out of a picture at one size."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from insuray.data.images import Pixels

WINDOW = 32
"""The height of a strip, and the side of a window on it and of a glyph's image."""
_TALL = 14
"""A digit's height in a strip."""
_STRETCH = 1.2
"""Strips are widened, so that there is room between narrow digits."""
_GLYPH_TALL = 22
_BROAD = 19
"""In the pixels of a glyph: wider than two strokes."""


class Line(NamedTuple):
    """A stretch of a line of text, in pixels of the picture."""

    left: float
    right: float
    middle: float
    """Of its digits, from top to bottom."""
    height: float

    @property
    def step(self) -> float:
        """How far apart two columns of its strip are in the picture."""
        return self.height / _TALL / _STRETCH

    def widened(self, before: float, after: float) -> Line:
        """By so many of its heights."""
        return self._replace(left=self.left - before * self.height, right=self.right + after * self.height)


def strip(picture: Pixels, line: Line) -> Pixels:
    """The window at its left end has `line.left` in its middle, and the one at its right end `line.right`."""
    width = WINDOW + 2 * max(0, round((line.right - line.left) / line.step / 2))
    return _view(picture, line.left, line.middle, (line.step, line.height / _TALL), width)


def glyphs(picture: Pixels, line: Line, centres: Sequence[float]) -> Pixels:
    """The glyph at each of a line's `centres`, alone, light on black and centred on its ink."""
    step, edge = line.height / _GLYPH_TALL, (WINDOW - _GLYPH_TALL) // 2 - 2
    views = [
        cv2.cvtColor(_view(picture, x, line.middle, (step, step), WINDOW), cv2.COLOR_RGB2GRAY)
        for x in centres
    ]
    offsets = (np.arange(WINDOW) - (WINDOW - 1) / 2) * step
    nearest = np.abs(np.add.outer(centres, offsets)[..., None] - centres).argmin(axis=2)
    own = (nearest == np.arange(len(centres))[:, None]) & (np.abs(offsets) < 0.5 * line.height)
    # Ink is what is thin. The scene behind a translucent box may be brighter or darker still, but is broad.
    grounds = [cv2.medianBlur(view, _BROAD) for view in views]
    details = np.subtract(views, grounds, dtype=np.float32)[:, edge:-edge] * own[:, None]
    light = np.sign((details**3).sum(axis=(1, 2)) / (np.abs(details**3).sum(axis=(1, 2)) + 1))
    thin = cv2.MORPH_TOPHAT if (light.sum() or (details**3).sum()) > 0 else cv2.MORPH_BLACKHAT
    strokes = np.stack([cv2.morphologyEx(view, thin, np.ones((_BROAD // 2,) * 2)) for view in views])
    cells = strokes[:, edge:-edge].astype(np.float32) * own[:, None]
    full = np.percentile(cells, 99, axis=(1, 2), keepdims=True)
    inks = (cells / np.maximum(full, 0.5 * np.median(full) + 1) * 1.25 - 0.25).clip(0, 1)
    made = np.zeros((len(centres), WINDOW, WINDOW), np.uint8)
    for image, ink in zip(made, inks, strict=True):
        columns = ink.sum(axis=0) + 1e-6
        shift = (WINDOW - 1) / 2 - columns @ np.arange(WINDOW) / columns.sum()
        image[:] = cv2.warpAffine(ink * 255, np.array([[1, 0, shift], [0, 1, edge]]), (WINDOW, WINDOW))
    return made[..., None].repeat(3, axis=3)


def _view(picture: Pixels, x: float, y: float, steps: tuple[float, float], width: int) -> Pixels:
    """`width` by `WINDOW` samples, `steps` apart, whose first window has (x, y) in its middle."""
    finer = max(1, round(min(steps)))  # Large text is sampled densely and then averaged.
    across, down = steps[0] / finer, steps[1] / finer
    half = (finer * WINDOW - 1) / 2
    placing = np.array([[across, 0, x - 0.5 - half * across], [0, down, y - 0.5 - half * down]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(picture, placing, (finer * width, finer * WINDOW), None, flags, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.resize(view, (width, WINDOW), interpolation=cv2.INTER_AREA), np.uint8)
