"""Finds images that show the same thing: copies that were renamed, re-encoded, resized or mirrored."""

import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Images, Pixels

THUMBNAIL = 32
_ALIKE = 0.95
"""The least correlation of fine detail between two copies."""
_BLOCK = 1024


def find_twins(images: Images, among: Images) -> list[tuple[int, int]]:
    """Pairs (row of `images`, row of `among`) that come from the same bytes."""
    rows_by_id: dict[str, list[int]] = {}
    for row, name in enumerate(among.ids):
        rows_by_id.setdefault(name, []).append(row)
    return [(row, other) for row, name in enumerate(images.ids) for other in rows_by_id.get(name, ())]


def find_copies(images: Images, among: Images) -> list[tuple[int, int]]:
    """Those, and the pairs that show the same. Both hold thumbnails."""
    pairs = set(find_twins(images, among))
    known = _detail(among.pixels).T
    for start in range(0, len(images) if len(among) else 0, _BLOCK):
        block = images.pixels[start : start + _BLOCK]
        likeness = np.maximum(_detail(block) @ known, _detail(block[:, :, ::-1]) @ known)
        for row in np.flatnonzero(likeness.max(axis=1) > _ALIKE).tolist():
            # Where many images are alike by nature, such as glyphs, a copy must stand out from them.
            usual = np.quantile(likeness[row], 0.8, method="lower") if len(among) >= 10 else 0
            least = max(_ALIKE, 1 - (1 - usual) / 5)
            pairs.update((start + row, int(other)) for other in np.flatnonzero(likeness[row] > least))
    return sorted(pairs)


def _detail(pixels: Pixels) -> NDArray[np.float32]:
    """Unit vectors of the Laplacian. Brightness and smooth shading are gone, so two skies do not match."""
    grey = pixels.sum(axis=3, dtype=np.float32) / 3
    around = grey[:, :-2, 1:-1] + grey[:, 2:, 1:-1] + grey[:, 1:-1, :-2] + grey[:, 1:-1, 2:]
    detail = (grey[:, 1:-1, 1:-1] - around / 4).reshape(len(grey), -1)
    # The floor leaves a blank image too short to match anything.
    length = np.maximum(np.linalg.norm(detail, axis=1, keepdims=True), 8)
    return np.asarray(detail / length, np.float32)
