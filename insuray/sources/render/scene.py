"""A shot says what one image shows and from where. This builds its scene, and projects it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from insuray.sources.render import hardware
from insuray.sources.render.lighting import shade
from insuray.sources.render.materials import Material
from insuray.sources.render.mesh import EMPTY, PART, POINT, Floats, Mesh, Part, join, rotation
from insuray.sources.render.raster import Projection
from insuray.sources.render.strings import Fault, string

Subject = Literal["insulator", "tower", "damper", "conductor", "pipe", "nothing"]
Clutter = Literal["tower", "conductor"]


@dataclass(frozen=True)
class Shot:
    subject: Subject
    material: Material
    fault: Fault | None
    double: bool
    length: float
    """Of a string or pipe, in diameters."""
    scale: float
    """The subject's width, as a share of the image's side."""
    angle: float
    """Degrees anticlockwise in the image. At 0 a string is level and a tower upright."""
    tilt: float
    """Degrees by which the subject's axis points out of the image."""
    position: float
    """From the image's centre to the subject's, as a share of the side."""
    direction: float
    """Of that, in degrees anticlockwise from the right."""
    distance: float
    """From the camera, in sides of the image. The nearer, the stronger the perspective."""
    clutter: tuple[Clutter, ...]
    background: str
    """`plain`, a hue domain, or `real`."""
    haze: float
    blur: float
    noise: float
    seed: int
    """Of all else: colours, proportions and light. None of that changes with the pose."""

    def stream(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])


def project(shot: Shot, side: int, size: int, ground: Floats) -> Projection:
    """On a canvas of `side` pixels, for an image of `size`. `ground` is the background's mean colour."""
    # From here on, lengths are in sides of the image.
    reach = 0.9 * (1 + 1.5 * shot.position) / np.cos(np.radians(shot.tilt))
    model, width = _subject(shot, reach / shot.scale, shot.scale * size)
    subject = model.turned(rotation(2, -shot.angle) @ rotation(1, shot.tilt), shot.scale / width)
    mesh = join(
        [subject, *(_clutter(kind, shot.stream(f"{kind} {at}")) for at, kind in enumerate(shot.clutter))]
    )

    x, y, z = mesh.vertices[POINT]
    nearness = shot.distance / np.maximum(z + shot.distance, 0.26 * shot.distance)
    screen = np.stack([x * nearness, y * nearness])
    # The lens shifts in place of the subject, which thus looks the same anywhere.
    shift = shot.position * np.array(
        [np.cos(np.radians(shot.direction)), -np.sin(np.radians(shot.direction))]
    )
    screen[:, : subject.vertices.shape[1]] += shift[:, None].astype(np.float32)
    colours = shade(mesh, ground, shot.stream("light"))
    colours *= np.clip(1.15 - 0.15 * z, 0.4, 1)  # What is far fades into the background.
    rows = [(screen + 0.5) * side - 0.5, nearness[None] / 4, colours, mesh.vertices[PART][None]]
    return Projection(np.concatenate(rows, dtype=np.float32), mesh.faces)


def _subject(shot: Shot, reach: float, pixels: float) -> tuple[Mesh, float]:
    rng = shot.stream("subject")
    match shot.subject:
        case "insulator":
            return string(shot.material, shot.fault, shot.double, shot.length, reach, pixels, rng)
        case "pipe":
            return hardware.pipe(shot.material, shot.double, min(shot.length, 2 * reach), rng)
        case "nothing":
            return EMPTY, 1
    return {"tower": hardware.tower, "damper": hardware.damper, "conductor": hardware.conductor}[
        shot.subject
    ](reach, rng)


def _clutter(kind: Clutter, rng: np.random.Generator) -> Mesh:
    """Well behind the subject, so that it never hides a fault."""
    tower = kind == "tower"
    scale = rng.uniform(0.12, 0.4) if tower else rng.uniform(0.08, 0.3)
    model, width = (hardware.tower if tower else hardware.conductor)((1.2 if tower else 2) / scale, rng)
    turn = rotation(2, rng.normal(0, 12 if tower else 40))
    place = (*rng.uniform(-0.7, 0.7, 2), rng.uniform(2, 4))
    return model.turned(turn, scale / width).moved(place).marked(Part.OTHER)
