"""Finds a picture's colour bars: thin straight bands whose colour changes along them and not across."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Pixels
from insuray.thermal.strips import Line

_SIDE = 480
_ACROSS, _ALONG = 22, 60
"""The most that a colour changes across a bar, over three pixels, and along it, over one."""
_SHORTEST, _WIDEST = 0.2, 0.09
_STEADY = 14
"""The least that its colour changes in each twelfth of its length. From black to white it is 37."""
_PLAIN, _MOST = 110, 3


class Bar(NamedTuple):
    vertical: bool
    across: tuple[float, float]
    ends: tuple[float, float]
    """Where its highest and its lowest temperature are: the top and bottom, or the right and left."""
    plain: bool
    """Whether it is too like a bar to be part of the scene."""

    def distances(self, line: Line) -> tuple[float, float]:
        """From each end, as a share of how far away a number can be and still belong to it."""
        spans = (line.left, line.right), (line.middle - line.height / 2, line.middle + line.height / 2)
        across, along = spans if self.vertical else spans[::-1]
        aside = max(0, across[0] - self.across[1], self.across[0] - across[1]) / (3 * line.height)
        reach = max(3 * line.height, 0.12 * abs(self.ends[0] - self.ends[1]))
        high, low = (math.hypot(aside, max(0, along[0] - end, end - along[1]) / reach) for end in self.ends)
        return high, low


def find_bars(picture: Pixels) -> list[Bar]:
    """The likeliest first."""
    shrink = min(1, _SIDE / max(picture.shape[:2]))
    if min(picture.shape[:2]) * shrink < 16:
        return []
    small = cv2.resize(
        picture,
        None,
        fx=shrink,
        fy=shrink,
        interpolation=cv2.INTER_LINEAR if shrink > 0.5 else cv2.INTER_AREA,
    )
    bars = []
    for vertical, image in ((True, small), (False, cv2.transpose(small))):
        for score, sides in _upright(image):
            left, right, top, bottom = (float(side) / shrink for side in sides)
            bars.append(
                (
                    score,
                    Bar(
                        vertical, (left, right), (top, bottom) if vertical else (bottom, top), score > _PLAIN
                    ),
                )
            )
    return [bar for _, bar in sorted(bars, reverse=True)[:_MOST]]


def _upright(image: cv2.typing.MatLike) -> Iterator[tuple[float, tuple[float, ...]]]:
    """How like a bar each is, and its left, right, top and bottom."""
    height, width = image.shape[:2]
    padded = cv2.copyMakeBorder(image, 1, 0, 1, 1, cv2.BORDER_REPLICATE)
    edge = cv2.bitwise_not(_alike(padded[1:, 2:], padded[1:, :-2], _ACROSS))
    even = _alike(padded[1:, 1:-1], padded[:-1, 1:-1], _ALONG)
    # Ticks may cross a bar.
    flat = cv2.morphologyEx(cv2.subtract(even, edge), cv2.MORPH_CLOSE, np.ones((3, 1), np.uint8)) > 0
    rows = np.arange(1, height + 1, dtype=np.int16)[:, None]
    runs = rows - np.maximum.accumulate(rows * ~flat, axis=0)
    bottom = runs.argmax(axis=0) + 1
    top = bottom - runs.max(axis=0)
    columns = np.flatnonzero(bottom - top >= _SHORTEST * height)
    # It has an edge on each side for much of its length, unless the picture ends there.
    counts = cv2.integral(edge // 255)
    near = columns[:, None] + np.arange(-(reach := round(_WIDEST * width)), reach + 1)
    inside, ends = near.clip(0, width - 1), (bottom[columns, None], top[columns, None])
    lower, upper = (counts[end, inside + 1] - counts[end, inside] for end in ends)
    lined = (lower - upper > 0.4 * (ends[0] - ends[1])) | (near != inside)
    bounded = lined[:, :reach].any(axis=1) & lined[:, reach + 1 :].any(axis=1)
    columns = columns[bounded & (lined & (near == inside)).any(axis=1)]
    places = top[columns, None] + np.linspace(0.04, 0.96, 13) * (bottom - top)[columns, None]
    steadiness = _steadiness(np.asarray(image[places.astype(int), columns[:, None]], np.float32))
    columns, steadiness = columns[steady := steadiness > _STEADY], steadiness[steady]
    for own in np.split(np.arange(len(columns)), np.flatnonzero(np.diff(columns) > 2) + 1):
        if len(own):
            ends = np.median(top[columns[own]]), np.median(bottom[columns[own]])
            yield float(steadiness[own][:6].sum()), (columns[own[0]] - 1, columns[own[-1]] + 2, *ends)


def _steadiness(colours: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row of colours, its usual step, if it keeps on and never comes back, as a palette does."""
    steps = np.diff(colours, axis=1)
    sizes = np.linalg.norm(steps, axis=2)
    onward = (steps[:, 1:] * steps[:, :-1]).sum(axis=2) > -0.1 * sizes[:, 1:] * sizes[:, :-1]
    apart = np.linalg.norm(colours[:, 4:] - colours[:, :-4], axis=2)
    usual = np.minimum(np.sort(sizes, axis=1)[:, 4], np.sort(apart, axis=1)[:, 1] / 2.5)
    return np.asarray(usual * (onward.sum(axis=1) >= 9))


def _alike(these: cv2.typing.MatLike, those: cv2.typing.MatLike, most: int) -> cv2.typing.MatLike:
    return cv2.inRange(cv2.absdiff(these, those), np.zeros(3), np.full(3, most, float))
