"""What lies behind a subject: a plain colour, land or sky in one of the four hue domains, or a real image."""

from functools import cache

import cv2
import numpy as np

from insuray.data.images import Pixels
from insuray.sources.domains import Domain
from insuray.sources.render.mesh import Floats

_SIDE = 512
_PALETTES: dict[Domain, tuple[tuple[int, int, int], ...]] = {
    # The mean colour, and what each of the three textures adds at its strongest: grain, clouds and plots.
    "yellow": ((158, 140, 112), (95, 88, 78), (30, 18, 18), (48, 30, 44)),
    "green": ((92, 122, 72), (115, 130, 85), (32, 30, 8), (55, 30, 38)),
    "blue": ((128, 162, 208), (3, 3, 3), (105, 80, 45), (0, 0, 0)),
    "grey": ((178, 180, 184), (4, 4, 4), (55, 53, 48), (0, 0, 0)),
}


def plain(size: int, rng: np.random.Generator) -> Pixels:
    return np.full((size, size, 3), rng.integers(180, 240), np.uint8)


def procedural(domain: Domain, size: int, rng: np.random.Generator) -> Pixels:
    """A slanting view of some part of one large texture."""
    turn, step = rng.uniform(0, 2 * np.pi), rng.uniform(50, 170) / size
    cos, sin, (x, y), squash = np.cos(turn), np.sin(turn), rng.uniform(0, _SIDE, 2), rng.uniform(1, 2)
    view = np.array([[cos * step, -sin * step * squash, x], [sin * step, cos * step * squash, y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    textures = cv2.warpAffine(_textures(), view, (size, size), flags=flags, borderMode=cv2.BORDER_REFLECT)
    mean, *changes = np.array(_PALETTES[domain]) * rng.uniform(0.7, 1.2)
    weights = np.transpose(changes) * rng.uniform(0.2, 1.3, 3) / 128
    mixing = np.column_stack([weights, mean + rng.normal(0, 2.5, 3) - 128 * weights.sum(axis=1)])
    return np.asarray(cv2.transform(textures, mixing), np.uint8)


def varied(real: Pixels, size: int, rng: np.random.Generator) -> Pixels:
    """Some of a real image, mirrored half of the time, so that a few serve many renders."""
    side = round(len(real) * rng.uniform(0.75, 1))
    top, left = rng.integers(len(real) - side + 1, size=2)
    part = real[top : top + side, left : left + side][:, :: rng.choice([-1, 1])]
    return np.asarray(
        cv2.resize(np.ascontiguousarray(part), (size, size), interpolation=cv2.INTER_CUBIC), np.uint8
    )


@cache
def _textures() -> Pixels:
    rng = np.random.default_rng(0)

    def fractal(roughness: float) -> Floats:
        total = np.zeros((_SIDE, _SIDE))
        for cells in (8, 16, 32, 64, 128, 256):
            coarse = rng.standard_normal((cells, cells))
            total += cells**roughness * cv2.resize(coarse, total.shape, interpolation=cv2.INTER_CUBIC)
        return np.divide(total, total.std())

    plots = np.zeros((_SIDE, _SIDE))
    for left, top, width, height in rng.integers((0, 0, 15, 40), (_SIDE, _SIDE, 90, 220), (110, 4)):
        plot = plots[top : top + height, left : left + width]
        furrows = np.sin(np.arange(plot.shape[1]) * rng.uniform(0.5, 1.6)) * rng.uniform(0, 0.7) ** 2
        plot[:] = rng.normal(0, 0.9) + furrows
        plot[:, : rng.integers(4)] = rng.choice([-1.5, 2.5])  # A ditch or a track.
    layers = np.stack([0.6 * fractal(0.1), fractal(-1), plots], axis=2)
    return np.asarray((128 + 48 * layers).clip(0, 255), np.uint8)
