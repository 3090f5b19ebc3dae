"""Sorts images by the colour of their background, and pairs the resulting domains for translation."""

from collections.abc import Mapping
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Pixels, Rows

Domain = Literal["yellow", "green", "blue", "grey"]
Histogram = Literal["hue", "saturation"]
DOMAINS: tuple[Domain, ...] = ("yellow", "green", "blue", "grey")
_PARTNERS = {"yellow": "green", "green": "yellow", "blue": "grey", "grey": "blue"}
_HUES = {"yellow": (0, 62), "green": (62, 170), "blue": (170, 260)}
"""In degrees. Soil counts as yellow, down to red."""
_GREY, _COLOURED = 0.05, 0.12
"""Saturations up to which a pixel is all grey, and from which it is all colour."""


def histograms(pixels: Pixels, bins: int, kind: Histogram) -> NDArray[np.float64]:
    """A normalised hue histogram for each image.

    A grey pixel's hue is noise, so the kind `saturation` counts greyness in one more bin instead.
    """
    result = np.zeros((len(pixels), bins + 1))
    for row, image in zip(result, pixels, strict=True):
        hue, saturation, _ = cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL).reshape(-1, 3).T
        colour = (
            np.clip((saturation / 255 - _GREY) / (_COLOURED - _GREY), 0, 1) if kind == "saturation" else None
        )
        row[:bins] = np.bincount(hue.astype(int) * bins // 256, colour, bins) / len(hue)
        row[bins] = 1 - row[:bins].sum()
    return result


def find_centres(pixels: Pixels, features: NDArray[np.float64]) -> dict[str, int]:
    """For each colour that prevails in some images, the row of the most typical of those."""
    degrees = histograms(pixels, 360, "saturation")
    shares = [degrees[:, slice(*_HUES[name])].sum(axis=1) for name in DOMAINS[:3]] + [degrees[:, -1]]
    prevailing = np.argmax(shares, axis=0)
    centres: dict[str, int] = {}
    for index, name in enumerate(DOMAINS):
        if len(rows := np.flatnonzero(prevailing == index)):
            centres[name] = int(
                rows[np.linalg.norm(features[rows] - features[rows].mean(axis=0), axis=1).argmin()]
            )
    return centres


def assign(features: NDArray[np.float64], centres: Mapping[str, NDArray[np.float64]]) -> NDArray[np.str_]:
    """The name of the nearest centre, for each histogram."""
    distances = [np.linalg.norm(features - centre, axis=1) for centre in centres.values()]
    return np.asarray(np.array(list(centres))[np.argmin(distances, axis=0)], str)


def merge_small(
    features: NDArray[np.float64], centres: Mapping[str, NDArray[np.float64]], least: int
) -> NDArray[np.str_]:
    """Assign, giving up the smallest domain until each has `least` images.

    Translation needs two domains. If only one is left, it is halved along its main change of colour.
    """
    remaining = dict(centres)
    while len(remaining) > 1:
        domains = assign(features, remaining)
        sizes = {name: int((domains == name).sum()) for name in remaining}
        if min(sizes.values()) >= least:
            return domains
        del remaining[min(sizes, key=sizes.__getitem__)]
    centred = features - features.mean(axis=0)
    order: Rows = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0], kind="stable")
    (name,) = remaining
    return np.where(np.argsort(order) < len(order) // 2, f"{name} 1", f"{name} 2")


def choose_partners(domains: NDArray[np.str_]) -> dict[str, str]:
    """Where each domain is translated to: its published partner, or else the largest other domain."""
    names, sizes = np.unique(domains, return_counts=True)
    by_size: list[str] = names[np.argsort(-sizes, kind="stable")].tolist()
    return {
        name: _PARTNERS[name] if _PARTNERS.get(name) in by_size else next(n for n in by_size if n != name)
        for name in by_size
    }
