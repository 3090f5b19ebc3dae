"""The scale at which a classifier saw its subjects, and how a photo of any size is shown to it."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from insuray.data.images import Box, Rows

_SLACK, _STEP = 1.5, 1.5


class Scale(NamedTuple):
    tiles: Sequence[Sequence[int]]
    """Widths and heights in pixels of a photo. Without any, every image is shown whole."""
    whole: Sequence[int] = (0, 0)
    """The largest width and height of an image that is shown whole."""

    @classmethod
    def learnt(cls, sizes: Rows, cropped: bool) -> Self:
        """From the sizes of a study's images. Where they vary, up to three tiles cover the middle 70%."""
        by_area = sizes[np.argsort(sizes.prod(axis=1), kind="stable")]
        low, middle, high = (by_area[int(share * len(sizes))] for share in (0.15, 0.5, 0.85))
        tiles = [
            own for own in (low, high) if abs(math.log(own.prod() / middle.prod())) > 2 * math.log(_STEP)
        ]
        largest = high if cropped else sizes.max(axis=0)
        return cls(sorted(own.tolist() for own in (middle, *tiles)), [int(side * _SLACK) for side in largest])

    def scans(self, width: int, height: int) -> bool:
        return bool(self.tiles) and (width > self.whole[0] or height > self.whole[1])

    def places(self, width: int, height: int) -> list[Box]:
        """Tiles that overlap by half or more, from edge to edge."""
        places = []
        for tile in self.tiles:
            across, down = (max(1, round(side * min(1, width / tile[0], height / tile[1]))) for side in tile)
            tops, lefts = (
                np.linspace(0, whole - side, math.ceil(2 * (whole - side) / side) + 1)
                .round()
                .astype(int)
                .tolist()
                for whole, side in ((height, down), (width, across))
            )
            places += [
                Box(left, top, left + across, top + down) for top, left in itertools.product(tops, lefts)
            ]
        return list(dict.fromkeys(places))
