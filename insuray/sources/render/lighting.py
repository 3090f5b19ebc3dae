"""Daylight on a mesh: the sun, the sky above, and the ground's own colour from below."""

import numpy as np

from insuray.sources.render.mesh import CLARITY, COLOUR, GLOSS, NORMAL, Floats, Mesh

_SKY = np.array([0.93, 0.98, 1.05])
_SUN = np.array([1.05, 1.0, 0.92])


def shade(mesh: Mesh, ground: Floats, rng: np.random.Generator) -> Floats:
    """Red, green, blue and opacity at each vertex, with the colours weighted by the opacity."""
    sun = _unit(np.array([rng.uniform(-1, 1), rng.uniform(-1, -0.3), rng.uniform(-1, 0.3)]))
    strength, exposure = rng.uniform(0.1, 0.75), rng.uniform(0.75, 1.2)
    if rng.random() < 0.1:
        exposure *= 0.4  # Against the light.
    halfway = _unit(sun - (0, 0, 1))
    directions = np.array([sun, halfway, (0, -0.5, 0), (0, 0, -1)], np.float32)
    sunlit, mirrored, upward, facing = directions @ mesh.vertices[NORMAL]

    below = 0.3 + 0.5 * ground
    lights = exposure * np.array([(1 - strength / 2) * _SKY, (1 - strength / 2) * below, strength * _SUN])
    amounts = np.stack([0.5 + upward, 0.5 - upward, sunlit.clip(0)])
    # Glaze and glass show the sun as a spot, and the sky where they are seen edge on.
    grazing = (1 - abs(facing)) ** 2
    spot = np.exp(45 * (mirrored - 1))
    shine = exposure * mesh.vertices[GLOSS] * ((0.25 + strength) * spot + 0.3 * grazing * amounts[0])
    opacity = 1 - mesh.vertices[CLARITY] * (1 - grazing)
    colour = mesh.vertices[COLOUR] * (lights.T.astype(np.float32) @ amounts) * opacity + shine
    return np.concatenate([colour, opacity[None]], dtype=np.float32)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.sqrt(vector @ vector))
