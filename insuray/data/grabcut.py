"""Cuts out what a box was drawn around, by GrabCut (Rother et al. 2004)."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.decoding import resize
from insuray.data.images import Pixels

_SIZE, _COLOURS, _DIRECTIONS = 64, 16, 8
_LIGHTNESS = 0.4
"""Its weight against colour. Sheds are lit on one side and dark on the other."""


def grab_cut(pixels: Pixels) -> Pixels:
    """A small square mask for the pixels of a box.

    GrabCut usually takes all outside the box as background, but a string runs on there. So its first guess
    is the colours that gather along a line through the middle, or around the middle.
    """
    small = resize(pixels, _SIZE)
    cv2.setRNGSeed(0)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).reshape(-1, 3) * np.array([_LIGHTNESS, 1, 1], np.float32)
    stop = cv2.TERM_CRITERIA_MAX_ITER, 10, 0
    nearest = cv2.kmeans(lab, _COLOURS, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS)[1]
    colours = np.asarray(nearest, np.intp).ravel()
    counts = np.maximum(np.bincount(colours), 1)
    by_colour = np.array([(np.bincount(colours, own) / counts)[colours] for own in _distances()])
    best = (by_colour.var(axis=1) / _distances().var(axis=1)).argmax()
    distance = _distances()[best].reshape(_SIZE, _SIZE)
    subject = by_colour[best].reshape(_SIZE, _SIZE) + distance / 20 < 1 + 1 / 20
    found = np.where(subject, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    if _COLOURS < subject.sum() < subject.size - _COLOURS:
        found[_interior(subject)] = cv2.GC_FGD
        found[_interior(~subject) & (distance > 0.6)] = cv2.GC_BGD
        cv2.grabCut(
            small, found, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK
        )
    subject = np.isin(found, (cv2.GC_FGD, cv2.GC_PR_FGD))
    return np.asarray((subject if subject.any() else distance < 1) * np.uint8(255))


@cache
def _distances() -> NDArray[np.float64]:
    """Of each pixel, from each line and from the middle. Each has a mean of 1."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, _SIZE)] * 2, indexing="ij")
    lines = [y * np.cos(angle) + x * np.sin(angle) for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS]
    distances = np.abs([*lines, np.hypot(x, y)]).clip(max=0.8).reshape(-1, _SIZE**2)
    return np.asarray(distances / distances.mean(axis=1, keepdims=True))


def _interior(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
