"""Procedural backgrounds in the four hue domains."""

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.sources.domains import Domain

Canvas = NDArray[np.float32]
"""RGB in [0, 1], channels last."""

_PALETTES: dict[Domain, tuple[tuple[float, float, float], tuple[float, float, float], float]] = {
    # The darkest and lightest colour, and how much of the texture is fine grain.
    "yellow": ((0.48, 0.37, 0.22), (0.80, 0.68, 0.46), 0.5),
    "green": ((0.14, 0.30, 0.12), (0.45, 0.62, 0.28), 0.7),
    "blue": ((0.32, 0.52, 0.82), (0.64, 0.78, 0.95), 0.05),
    "grey": ((0.52, 0.53, 0.54), (0.84, 0.84, 0.85), 0.1),
}


def background(domain: Domain, size: int, rng: np.random.Generator) -> Canvas:
    dark, light, grain = _PALETTES[domain]

    def noise(cells: int) -> NDArray[np.float32]:
        coarse = rng.random((cells, cells), np.float32)
        return np.asarray(cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC), np.float32)

    shade = (noise(3) + 0.5 * noise(7) + grain * (noise(19) + noise(43))) / (1.5 + 2 * grain)
    colour = np.array(dark) + shade[..., None] * np.subtract(light, dark)
    return np.asarray(colour * rng.uniform(0.85, 1.1), np.float32)
