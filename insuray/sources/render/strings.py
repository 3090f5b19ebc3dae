"""Insulator strings, part by part, with their fittings and faults.

A cap-and-pin unit is 255 mm across and 146 mm long, the commonest size. A composite rod has sheds of 150 and
110 mm in turn. Profiles are in millimetres, as (x, radius, shade).
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from insuray.sources.render.materials import Material, surface
from insuray.sources.render.mesh import COLOUR, GLOSS, Floats, Mesh, Part, bars, join, lathe

Fault = Literal["missing_disc", "broken_shed", "flashover"]


def _profile(*points: tuple[float, float, float]) -> Floats:
    return np.multiply(points, (1e-3, 1e-3, 1))


@dataclass(frozen=True)
class _Unit:
    """What repeats along a string. Each part has a profile for far away and one for near by."""

    pitch: float
    cores: tuple[Floats, Floats]
    sheds: tuple[Floats, Floats]

    @property
    def diameter(self) -> float:
        return 2 * float(self.sheds[1][:, 1].max())


# fmt: off
_CAPS = (
    _profile((-125, 13, 0.3), (-84, 36, 0.85), (-14, 50, 1)),
    _profile((-125, 13, 0.3), (-100, 13, 0.5), (-99, 27, 0.7), (-84, 33, 0.9), (-72, 42, 1), (-24, 47, 1),
             (-20, 53, 0.95), (-13, 52, 0.6)),
)
_DISC = _Unit(0.146, _CAPS, (
    _profile((-17, 46, 0.6), (-6, 112, 1), (10, 127.5, 1.1), (22, 116, 0.8), (22, 14, 0.45)),
    _profile((-17, 48, 0.55), (-13, 78, 0.85), (-7, 104, 1), (0, 120, 1.05), (9, 127.5, 1.2), (19, 125, 1.1),
             (20, 118, 0.8), (11, 110, 0.5), (27, 100, 1), (11, 88, 0.45), (28, 73, 0.95), (11, 58, 0.35),
             (25, 44, 0.8), (18, 12, 0.25)),
))
_DOUBLE_SHED = _Unit(0.146, _CAPS, (
    _profile((-22, 46, 0.6), (-2, 127.5, 1), (8, 85, 0.4), (32, 120, 0.95), (38, 14, 0.45)),
    _profile((-24, 48, 0.6), (-18, 85, 0.95), (-9, 118, 1), (-2, 127.5, 1), (5, 123, 0.8), (6, 76, 0.3),
             (18, 84, 0.55), (27, 114, 0.9), (34, 121, 1), (40, 115, 0.75), (36, 60, 0.45), (30, 12, 0.25)),
))
_SHEATH = _profile((-41, 17, 0.5), (41, 17, 0.5))
_ROD = _Unit(0.08, (_SHEATH, _SHEATH), (
    _profile((-32, 17, 0.5), (-20, 75, 1.1), (-13, 17, 0.4), (11, 17, 0.5), (20, 55, 1), (26, 17, 0.4)),
    _profile((-34, 17, 0.5), (-28, 40, 0.85), (-23, 72, 1.05), (-20, 75, 1.15), (-17, 72, 0.8),
             (-14, 17, 0.4), (9, 17, 0.5), (17, 52, 1), (20, 55, 1.1), (23, 52, 0.8), (26, 17, 0.4)),
))
_END_FITTING = _profile((-30, 0, 1), (-29, 26, 1), (90, 26, 1), (100, 14, 0.8), (150, 14, 0.8), (160, 32, 1),
                        (215, 32, 1), (230, 12, 0.8), (330, 12, 0.8))
_CORONA_RING = _profile((-16, 125, 0.8), (0, 141, 1), (16, 125, 0.8), (0, 109, 0.6), (-15.9, 124.9, 0.8))
# fmt: on


def string(
    material: Material,
    fault: Fault | None,
    double: bool,
    length: float,
    reach: float,
    pixels: float,
    rng: np.random.Generator,
) -> tuple[Mesh, float]:
    """A string of `length` diameters, and its diameter. Any fault is at the origin, where the camera aims.

    What lies over `reach` diameters from there is left out, and one diameter will cover so many `pixels`.
    """
    twin_shed, flipped = rng.random(2) < 0.5
    unit = {"composite": _ROD, "glass": _DISC, "porcelain": _DOUBLE_SHED if twin_shed else _DISC}[material]
    skin, steel, wire = surface(material, rng), surface("steel", rng), surface("wire", rng)
    stretch = rng.uniform(0.92, 1.2)  # Units of other ratings are longer or shorter for their width.
    roll, gap = rng.uniform(-1, 1) + np.pi * rng.integers(2), unit.diameter * rng.uniform(1.4, 2.2)
    tracks = np.array([(0, 0, 0), (0, gap * np.cos(roll), gap * abs(np.sin(roll)))])[: 1 + double]

    near, sides = pixels > 30, 2 * int(np.clip(pixels / 6, 3, 16))
    shed = lathe(unit.sheds[near], skin, sides)
    core = lathe(unit.cores[near], skin if material == "composite" else steel, max(6, sides // 2))
    last = max(1, round(length * unit.diameter / unit.pitch / 2))
    seen = min(last, math.ceil(reach * unit.diameter / unit.pitch))
    steps = np.arange(-seen, seen + 1)
    places = (tracks[:, None] + steps[:, None] * (unit.pitch, 0, 0)).reshape(-1, 3)
    faulty = np.zeros(len(places), bool)
    faulty[: len(steps)] = bool(fault) & (abs(steps) <= (fault == "flashover"))

    parts = [core.repeated(places[~faulty]), shed.repeated(places[~faulty])]
    if fault:
        damaged = {"missing_disc": _stub, "broken_shed": _broken, "flashover": _scorched}[fault](shed, rng)
        parts.append(join([core, damaged]).repeated(places[faulty]).marked(Part.FAULT))
    if seen == last:
        parts += _fittings((last + 0.4) * unit.pitch, tracks, material == "composite", steel, wire, reach)
    whole = join(parts)
    whole.vertices[0] *= stretch
    return (_mirrored(whole) if flipped else whole), unit.diameter


def _fittings(
    end: float, tracks: Floats, ring: bool, steel: Floats, wire: Floats, reach: float
) -> list[Mesh]:
    """At both ends: a socket and clevis, any corona ring, a yoke between twin strings, and the line."""
    fitting = [lathe(_END_FITTING, steel, 8), *([lathe(_CORONA_RING, steel, 14)] if ring else [])]
    hook = tracks.mean(axis=0) + np.array([end + 0.55, 0, 0])
    pins = tracks + np.array([end + 0.32, 0, 0])
    yoke = bars(pins, np.broadcast_to(hook, pins.shape), 0.018, steel)
    line = bars(hook, hook + np.array([0.3 * reach, 0, 0]), 0.012, wire).marked(Part.OTHER)
    one_end = join([join(fitting).repeated(tracks + np.array([end, 0, 0])), yoke, line])
    return [one_end, _mirrored(one_end)]


def _mirrored(mesh: Mesh) -> Mesh:
    return replace(mesh.turned(np.diag([-1.0, 1, 1])), faces=mesh.faces[::-1])


def _stub(shed: Mesh, rng: np.random.Generator) -> Mesh:
    """Toughened glass shatters whole, and leaves a crust under the cap."""
    return _cut(shed, np.full(shed.vertices.shape[1], 0.25))


def _broken(shed: Mesh, rng: np.random.Generator) -> Mesh:
    """A sector is gone. It takes in the outline, so that it shows from any angle."""
    gone = _away(shed, np.pi * rng.integers(2) + rng.uniform(-0.3, 0.3)) < rng.uniform(0.8, 1.4)
    return _cut(shed, np.where(gone, rng.uniform(0.35, 0.5) + 0.08 * np.sin(9 * _away(shed, 1)), 1))


def _scorched(shed: Mesh, rng: np.random.Generator) -> Mesh:
    """An arc burns the surface white along its track, on the camera's side, and leaves soot around that."""
    away = _away(shed, -np.pi / 2 + rng.uniform(-0.5, 0.5)) / rng.uniform(0.7, 1.1)
    soot, chalk = np.clip(2.5 * (1.3 - away), 0, 0.9), np.clip(5 * (0.3 - away), 0, 1) * rng.uniform(0.3, 1)
    vertices = shed.vertices.copy()
    vertices[COLOUR] = vertices[COLOUR] * (1 - soot) + 0.75 * chalk
    vertices[GLOSS : GLOSS + 2] *= 1 - soot
    return replace(shed, vertices=vertices)


def _away(shed: Mesh, direction: float) -> Floats:
    """Each vertex's angle about the axis from a direction, in radians."""
    angles = np.arctan2(shed.vertices[2], shed.vertices[1])
    return np.asarray(abs((angles - direction + np.pi) % (2 * np.pi) - np.pi))


def _cut(shed: Mesh, left: Floats) -> Mesh:
    """Cut back to a share of the radius at each vertex."""
    vertices = shed.vertices.copy()
    radii = np.hypot(*vertices[1:3])
    vertices[1:3] *= np.minimum(1, left * radii.max() / radii)
    return replace(shed, vertices=vertices)
