"""Finds what may be lines of digits: blobs of thin strokes that stand side by side at one height."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from insuray.data.images import Pixels
from insuray.thermal.strips import Line

_CONTRASTS = 150, 90, 42
"""By how much a stroke stands out. Bright text on a busy scene parts from it only at the first."""
_STROKE = np.ones((7, 7), np.uint8)
_LOWEST, _TALLEST = 6, 28
_LARGEST_SIDE = 1700
"""Larger pictures are not searched for the smallest text."""
_MOST_BLOBS, _MOST_LINES = 600, 20


class _Row(NamedTuple):
    line: Line
    blobs: int
    """Those that have a digit's proportions."""
    contrast: int


def find_lines(picture: Pixels, expected: Callable[[Line], bool]) -> list[Line]:
    """The likeliest first. A blob on its own counts only where a number is `expected`."""
    ranked = []
    for line, blobs, contrast in _rows(picture):
        joined = (line.right - line.left) > 1.1 * line.height
        if blobs > 1 or joined or expected(line):
            # Rows of several glyphs are text, and tiny or huge ones seldom are.
            size = min(line.height / 9, 1, max(picture.shape) / 16 / line.height) ** 2
            ranked.append(
                (-(min(blobs, 3) + 0.5 * joined) * contrast**0.3 * size * (1 + 1.5 * expected(line)), line)
            )
    lines: list[Line] = []
    for _, line in sorted(ranked):
        if not any(_holds(other, line) for other in lines):
            lines.append(line)
            if len(lines) == _MOST_LINES:
                break
    return lines


def _holds(line: Line, other: Line) -> bool:
    slack = line.height
    return (
        abs(line.middle - other.middle) < 0.2 * slack
        and abs(line.height - other.height) < 0.16 * slack
        and line.left - slack <= other.left
        and other.right <= line.right + slack
    )


def _rows(picture: Pixels) -> Iterator[_Row]:
    level, scale, lowest = picture, 1, _LOWEST
    # Text is taken to be at most a sixth of the picture's shorter side.
    while scale == 1 or min(level.shape[:2]) > 6 * (_TALLEST // 2):
        if max(level.shape[:2]) <= _LARGEST_SIDE:
            for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
                red, green, blue = cv2.split(cv2.morphologyEx(level, operation, _STROKE))
                strokes = cv2.max(cv2.max(red, green), blue)
                for contrast in _CONTRASTS:
                    for line, blobs in _chains(
                        cv2.compare(strokes, np.array([float(contrast)]), cv2.CMP_GT), lowest
                    ):
                        yield _Row(Line(*(scale * value for value in line)), blobs, contrast)
            lowest = _TALLEST // 2 - 3
        if min(level.shape[:2]) < 2:
            return
        level, scale = (
            np.asarray(cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
            2 * scale,
        )


def _chains(mask: cv2.typing.MatLike, lowest: int) -> Iterator[tuple[Line, int]]:
    stats = np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:], np.float32)
    _, _, width, height, area = stats.T
    stats = stats[
        (height >= lowest) & (height <= _TALLEST) & (width <= 4 * height) & (area > 0.18 * width * height)
    ]
    left, top, width, height, _ = stats[np.argsort(stats[:_MOST_BLOBS, 0], kind="stable")].T
    right, bottom, slack = left + width, top + height, np.maximum(1, 0.14 * height)[:, None]
    gap = left - right[:, None]
    level = (np.abs(top - top[:, None]) <= slack) & (np.abs(bottom - bottom[:, None]) <= slack)
    follows = np.triu(level & (gap >= -2) & (gap <= 1.35 * height[:, None]), 1)
    following = np.where(follows.any(axis=1), follows.argmax(axis=1), -1).tolist() if len(left) else []
    blobs = np.stack([left, right, top, bottom], axis=1).tolist()
    narrow = ((width < 1.05 * height) & (width > 0.2 * height)).tolist()
    for first in sorted(set(range(len(blobs))) - set(following)):
        chain = [first]
        while following[chain[-1]] >= 0:
            chain.append(following[chain[-1]])
        upper, lower = (sorted(blobs[at][side] for at in chain)[len(chain) // 2] for side in (2, 3))
        yield (
            Line(blobs[first][0], blobs[chain[-1]][1], (upper + lower) / 2, lower - upper),
            sum(narrow[at] for at in chain),
        )
