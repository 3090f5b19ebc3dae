"""Finds one object in several photos: pasted on other backgrounds, or shot again from nearby."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from insuray.data.decoding import resize
from insuray.data.images import Item, Pixels, fill_by_file
from insuray.hashing import digest
from insuray.store.steps import Output, Store

_SIDE, _POINTS, _NEIGHBOURS = 128, 48, 8
_NEAREST, _AGREEING = 260, 7
"""The most that two matching SIFT descriptors differ, and how many must fit one turn, scale and shift."""
_AT_ONCE = 20_000


def find_repeats(crops: Sequence[Item], store: Store) -> list[tuple[int, int]]:
    """Pairs of crops from different photos. Beyond 20,000 crops, each is compared within its own 20,000."""

    def search() -> Output:
        pairs = [
            (start + one, start + other)
            for start in range(0, len(crops), _AT_ONCE)
            for one, other in _search(crops[start : start + _AT_ONCE])
        ]
        return {"pairs": np.array(pairs, int).reshape(-1, 2)}

    found = store.cached(f"repeats-{digest(1, [crop.id for crop in crops])}", search)
    return [(one, other) for one, other in found["pairs"].tolist()]


def _search(crops: Sequence[Item]) -> list[tuple[int, int]]:
    points = fill_by_file(crops, (_POINTS, 130), _describe)
    owners = np.nonzero(used := points.any(axis=2))[0].tolist()
    places, descriptors = points[used][:, :2].astype(np.float32), points[used][:, 2:].astype(np.float32)
    if len(descriptors) <= _NEIGHBOURS:
        return []
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(descriptors, {"algorithm": 1, "trees": 2})
    neighbours, squares = index.knnSearch(descriptors, _NEIGHBOURS, params={"checks": 32})
    matches = defaultdict(set)
    for row, column in np.argwhere(squares < _NEAREST**2).tolist():
        first, second = sorted((row, int(neighbours[row, column])))
        if crops[owners[first]].path != crops[owners[second]].path:
            matches[owners[first], owners[second]].add((first, second))
    pairs = []
    for pair, own in sorted(matches.items()):
        if len(own) >= _AGREEING:
            here, there = places[np.transpose(sorted(own))]
            fitting = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=2)[1].ravel() > 0
            # SIFT gives some places twice, and sheds are all alike, so only distinct places count.
            if min(len(np.unique(side[fitting], axis=0)) for side in (here, there)) >= _AGREEING:
                pairs.append(pair)
    return pairs


def _describe(crop: Item, photo: Pixels, points: Pixels) -> None:
    """The x, y and descriptor of its strongest points."""
    grey = cv2.cvtColor(resize(photo[crop.box.region] if crop.box else photo, _SIDE), cv2.COLOR_RGB2GRAY)
    keys, descriptors = cv2.SIFT.create(_POINTS).detectAndCompute(grey, None)
    if keys:
        points[: len(keys)] = np.hstack([np.round([key.pt for key in keys]), descriptors])[:_POINTS]
