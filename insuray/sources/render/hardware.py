"""The rest of a line. Each function gives a model and the width that `scale` refers to, in metres."""

import numpy as np

from insuray.sources.render.materials import Material, surface
from insuray.sources.render.mesh import Floats, Mesh, Part, bars, join, lathe, rotation

_CORNERS = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)])
_WEIGHT = np.array([(0, 26, 0.5), (2, 30, 1), (95, 30, 1), (118, 22, 1), (128, 0, 1)]) * (1e-3, 1e-3, 1)


def tower(reach: float, rng: np.random.Generator) -> tuple[Mesh, float]:
    """An upright lattice tower, 3 m wide at the origin. Its scale is that of a fifth of this."""
    steel, taper, bay = surface("steel", rng), rng.uniform(0.02, 0.1), rng.uniform(1.6, 3)
    count = int(min(5, reach * 0.6 / bay + 1))
    heights = (np.arange(-count, count + 1) + rng.uniform(-0.5, 0.5)) * bay
    rings = _CORNERS * (1.5 + taper * heights)[:, None, None] + heights[:, None, None] * (0, 1, 0)
    beside = np.roll(rings, 1, axis=1)
    top, bottom, next_top, next_bottom = rings[:-1], rings[1:], beside[:-1], beside[1:]
    legs, crossings = (top + bottom) / 2, (top + bottom + next_top + next_bottom) / 4
    tips = np.array([(side * rng.uniform(4.5, 6), heights[count], 0) for side in (-1, 1, 1, -1)] * 2)
    members: list[tuple[Floats, Floats, float]] = [
        (rings[0], rings[-1], 0.085),
        (top, next_bottom, 0.04),
        (bottom, next_top, 0.04),
        (rings, beside, 0.04),
        (legs, (top + crossings) / 2, 0.025),
        (legs, (bottom + crossings) / 2, 0.025),
        (rings[count - 1 : count + 1], tips, 0.05),  # The cross-arms.
    ]
    starts = np.concatenate([start.reshape(-1, 3) for start, _, _ in members])
    ends = np.concatenate([end.reshape(-1, 3) for _, end, _ in members])
    radii = np.concatenate([np.full(start.size // 3, radius) for start, _, radius in members])
    lattice = bars(starts, ends, radii * rng.uniform(0.8, 1.3), steel, 3)
    return lattice.turned(rotation(1, rng.uniform(0, 180))), 0.6


def damper(reach: float, rng: np.random.Generator) -> tuple[Mesh, float]:
    """A Stockbridge damper, about 450 mm long, under its conductor. Its scale is that of its depth."""
    steel, wire = surface("steel", rng), surface("wire", rng)
    drop, (left, right) = rng.uniform(0.07, 0.11), rng.uniform(0.07, 0.13, 2)
    weight = lathe(_WEIGHT, steel, 12)
    parts = [
        weight.moved((right, 0, 0)),
        weight.turned(rotation(1, 180), rng.uniform(0.8, 1)).moved((-left, 0, 0)),
        bars([(-left, 0, 0), (0, 0.015, 0)], [(right, 0, 0), (0, -drop - 0.025, 0)], [0.007, 0.02], steel),
        bars((-0.16 * reach, -drop, 0), (0.16 * reach, -drop, 0), 0.013, wire, 6).marked(Part.OTHER),
    ]
    return join(parts).moved((0, drop / 2, 0)), 0.16


def conductor(reach: float, rng: np.random.Generator) -> tuple[Mesh, float]:
    """A bundle of one, two or four sagging wires, 400 mm apart, and at times their spacer."""
    wire, steel = surface("wire", rng), surface("steel", rng)
    offsets = 0.2 * _CORNERS[: rng.choice([1, 2, 4])][:, [1, 0, 2]]
    x = np.linspace(-0.4, 0.4, 7) * reach
    curve = np.stack([x, -(rng.uniform(0, 0.2) ** 2) * 20 * x**2 / reach, 0 * x], axis=1)
    parts = [bars(curve[:-1], curve[1:], 0.014, wire, 4).repeated(offsets)]
    if rng.random() < 0.4 and len(offsets) > 1:
        parts.append(bars(offsets, np.roll(offsets, 1, axis=0), 0.025, steel))
    return join(parts).turned(rotation(0, rng.uniform(-50, 50))), 0.4


def pipe(material: Material, double: bool, length: float, rng: np.random.Generator) -> tuple[Mesh, float]:
    """A string's look-alike, with its size and surface but no sheds, so that colour cannot be the label."""
    radius, half = rng.uniform(0.05, 0.11), 0.125 * length
    profile = np.array([(-half - 0.02, 0, 1), (-half, radius, 1), (half, radius, 1), (half + 0.02, 0, 1)])
    tracks = np.array([(0, 0, 0), (0, rng.choice([-1, 1]) * rng.uniform(0.3, 0.5), 0)])[: 1 + double]
    return lathe(profile, surface(material, rng), 12).repeated(tracks), 0.25
