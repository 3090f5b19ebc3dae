"""Finds images that show the same thing: copies that were renamed, re-encoded, resized or mirrored."""

import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Images, Pixels, Rows
from insuray.hashing import digest
from insuray.store.steps import Store

THUMBNAIL = 32
_ALIKE = 0.95
"""The least correlation of fine detail between two copies."""
_MOST_BITS = 45
"""At that correlation, two sketches differ in 26 bits, give or take 5."""
_BLOCK, _SAMPLE, _WINDOW, _TWINS = 1024, 512, 4, 32


def find_twins(images: Images, among: Images) -> list[tuple[int, int]]:
    """Pairs (row of `images`, row of `among`) that come from the same bytes."""
    rows_by_id: dict[str, list[int]] = {}
    for row, name in enumerate(among.ids):
        rows_by_id.setdefault(name, []).append(row)
    return [
        (row, other) for row, name in enumerate(images.ids) for other in rows_by_id.get(name, [])[:_TWINS]
    ]


def find_copies(images: Images, among: Images) -> list[tuple[int, int]]:
    """Those, and the pairs that show the same. Both hold thumbnails.

    Where an image has very many copies, it is paired with some, which are paired with the others.
    """
    pairs = set(find_twins(images, among))
    if not len(images) or not len(among):
        return []
    known, sample = _sketches(among.pixels), _detail(among.pixels[:: -(-len(among) // _SAMPLE)]).T
    for pixels in (images.pixels, images.pixels[:, :, ::-1]):
        candidates = _near(known if pixels is among.pixels else _sketches(pixels), known)
        candidates = candidates[images.ids[candidates[:, 0]] != among.ids[candidates[:, 1]]]
        for block in np.split(candidates, range(_BLOCK, len(candidates), _BLOCK)) if len(candidates) else ():
            own = _detail(pixels[block[:, 0]])
            likeness = np.einsum("ij,ij->i", own, _detail(among.pixels[block[:, 1]]))
            alike = likeness > _ALIKE
            # Where many images are alike by nature, such as glyphs, a copy must stand out from them.
            usual = np.quantile(own[alike] @ sample, 0.8, axis=1, method="lower") if len(among) >= 10 else 0
            pairs.update(map(tuple, block[alike][likeness[alike] > 1 - (1 - usual) / 5].tolist()))
    return sorted(pairs)


def copies_within(images: Images, store: Store) -> list[tuple[int, int]]:
    name = f"copies-{digest(1, images.ids.tolist())}"
    found = store.cached(name, lambda: {"pairs": np.array(find_copies(images, images), int).reshape(-1, 2)})
    return [(one, other) for one, other in found["pairs"].tolist() if one != other]


def _sketches(pixels: Pixels) -> Pixels:
    """On which side of each of 256 random planes the detail lies (Charikar 2002). Copies differ in few."""
    planes = np.random.default_rng(0).standard_normal(((THUMBNAIL - 2) ** 2, 256), np.float32)
    blocks = (pixels[start : start + _BLOCK] for start in range(0, len(pixels), _BLOCK))
    return np.concatenate([np.packbits(_detail(block) @ planes > 0, axis=1) for block in blocks])


def _near(sketches: Pixels, known: Pixels) -> Rows:
    """Pairs of rows that differ in few bits. They are neighbours in some of many orders of sorting."""
    found, words, known_words = [], sketches.view(np.uint64), known.view(np.uint64)
    for start in range(known.shape[1]):
        wanted, keys = (
            np.ascontiguousarray(np.roll(own, -start, 1)[:, :4]).view(">u4")[:, 0].astype(np.uint32)
            for own in (sketches, known)
        )
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys[order], wanted)
        for step in range(-_WINDOW, _WINDOW + 1):
            others = order[(places + step) % len(order)]
            rows = np.flatnonzero(np.bitwise_count(words ^ known_words[others]).sum(axis=1) <= _MOST_BITS)
            found.append(rows * len(known) + others[rows])
        found = [np.unique(np.concatenate(found))]
    return np.stack(np.divmod(found[0], len(known)), axis=1)


def _detail(pixels: Pixels) -> NDArray[np.float32]:
    """Unit vectors of the Laplacian. Brightness and smooth shading are gone, so two skies do not match."""
    grey = (pixels[..., 0].astype(np.float32) + pixels[..., 1] + pixels[..., 2]) / 3
    around = grey[:, :-2, 1:-1] + grey[:, 2:, 1:-1] + grey[:, 1:-1, :-2] + grey[:, 1:-1, 2:]
    detail = (grey[:, 1:-1, 1:-1] - around / 4).reshape(len(grey), -1)
    # The floor leaves a blank image too short to match anything.
    length = np.maximum(np.linalg.norm(detail, axis=1, keepdims=True), 8)
    return np.asarray(detail / length, np.float32)
