"""Surfaces, as (red, green, blue, gloss, clarity)."""

from typing import Literal

import numpy as np

from insuray.sources.render.mesh import Floats

Material = Literal["glass", "porcelain", "composite"]

_SURFACES: dict[str, list[tuple[float, ...]]] = {
    # Toughened glass is green to blue where it is thick, and greys with dust.
    "glass": [
        (0.30, 0.60, 0.56, 0.9, 0.30),
        (0.42, 0.70, 0.68, 0.9, 0.25),
        (0.17, 0.43, 0.42, 0.9, 0.30),
        (0.56, 0.66, 0.57, 0.6, 0.25),
    ],
    "porcelain": [
        (0.86, 0.86, 0.84, 0.6, 0),
        (0.62, 0.62, 0.60, 0.5, 0),
        (0.42, 0.42, 0.44, 0.4, 0),
        (0.40, 0.25, 0.19, 0.8, 0),
    ],
    # Silicone rubber is red or grey, and chalks in the sun.
    "composite": [
        (0.52, 0.24, 0.22, 0.10, 0),
        (0.56, 0.36, 0.35, 0.05, 0),
        (0.42, 0.28, 0.27, 0.05, 0),
        (0.52, 0.53, 0.56, 0.10, 0),
    ],
    "steel": [(0.66, 0.68, 0.69, 0.25, 0), (0.50, 0.52, 0.53, 0.2, 0), (0.36, 0.36, 0.37, 0.1, 0)],
    "wire": [(0.16, 0.16, 0.17, 0.1, 0), (0.45, 0.46, 0.48, 0.4, 0)],
}


def surface(name: Literal[Material, "steel", "wire"], rng: np.random.Generator) -> Floats:
    chosen = np.array(_SURFACES[name][rng.integers(len(_SURFACES[name]))])
    chosen[:3] *= rng.uniform(0.85, 1.1) + rng.normal(0, 0.015, 3)
    return chosen
