"""Triangle meshes, and the two shapes that all hardware is made of: solids of revolution, and bars.

Lengths are metres. A subject lies along x, y points down the image, and z away from the camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]


class Part(IntEnum):
    """What a pixel of a mask shows."""

    OTHER = 0
    SUBJECT = 1
    FAULT = 2


@dataclass(frozen=True)
class Mesh:
    vertices: Floats
    """A column for each vertex. Its rows are named by the constants below."""
    faces: NDArray[np.intp]
    """A column of three vertices for each triangle."""

    def moved(self, offset: ArrayLike) -> Mesh:
        return self.repeated(np.reshape(offset, (1, 3)))

    def repeated(self, offsets: Floats) -> Mesh:
        """A copy at each of the (N, 3) offsets."""
        rows, count = self.vertices.shape
        vertices = np.repeat(self.vertices[:, None], len(offsets), axis=1)
        vertices[POINT] += offsets.T[..., None].astype(np.float32)
        faces = self.faces[:, None] + count * np.arange(len(offsets))[:, None]
        return Mesh(vertices.reshape(rows, -1), faces.reshape(3, -1))

    def turned(self, rotation: Floats, scale: float = 1) -> Mesh:
        vertices = self.vertices.copy()
        vertices[POINT] = (scale * rotation).astype(np.float32) @ vertices[POINT]
        vertices[NORMAL] = rotation.astype(np.float32) @ vertices[NORMAL]
        return replace(self, vertices=vertices)

    def marked(self, part: Part) -> Mesh:
        vertices = self.vertices.copy()
        vertices[PART] = part
        return replace(self, vertices=vertices)


POINT, NORMAL, SURFACE, PART = slice(0, 3), slice(3, 6), slice(6, 11), 11
COLOUR, GLOSS, CLARITY = slice(6, 9), 9, 10
"""A surface is a colour, how much it shines, and how much shows through it."""
EMPTY = Mesh(np.empty((12, 0), np.float32), np.empty((3, 0), np.intp))


def join(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(mesh.vertices.shape[1] for mesh in meshes)])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes], axis=1),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)], axis=1),
    )


def lathe(profile: Floats, surface: Floats, sides: int) -> Mesh:
    """Turn a profile about x. Its rows are (x, radius, shade), with the solid on the side of the axis.

    The shade darkens the colour, and stands in for the shadows that a part casts on itself.
    """
    x, radius, shade = profile.T[..., None]
    steps = np.diff(profile[:, :2], axis=0)
    steps /= np.hypot(*steps.T)[:, None]
    along = np.concatenate([steps[:1], steps[:-1] + steps[1:], steps[-1:]])
    dx, dr = (along.T / np.hypot(*along.T))[..., None]
    circle = _circle(sides)
    vertices = np.empty((12, len(profile), sides), np.float32)
    vertices[0], vertices[1:3] = x, radius * circle
    vertices[3], vertices[4:6] = -dr, dx * circle
    vertices[SURFACE], vertices[PART] = surface[:, None, None], Part.SUBJECT
    vertices[COLOUR] *= shade
    return Mesh(vertices.reshape(12, -1), _tube(len(profile), sides))


def bars(starts: ArrayLike, ends: ArrayLike, radius: ArrayLike, surface: Floats, sides: int = 5) -> Mesh:
    """Open-ended bars between (N, 3) points."""
    first, last = (np.reshape(points, (-1, 3)).T.astype(float) for points in (starts, ends))
    axis = (last - first) / np.linalg.norm(last - first, axis=0)
    across = _cross(axis, np.array([0.11, 0.23, 0.967]))  # No bar is built along this.
    across /= np.linalg.norm(across, axis=0)
    cos, sin = _circle(sides)[:, 0]
    normals = (across[..., None] * cos + _cross(axis, across)[..., None] * sin)[:, :, None]
    vertices = np.empty((12, first.shape[1], 2, sides), np.float32)
    vertices[POINT] = np.stack([first, last], axis=2)[..., None] + np.reshape(radius, (-1, 1, 1)) * normals
    vertices[NORMAL], vertices[SURFACE], vertices[PART] = normals, surface[:, None, None, None], Part.SUBJECT
    faces = _tube(2, sides)[:, None] + 2 * sides * np.arange(first.shape[1])[:, None]
    return Mesh(vertices.reshape(12, -1), faces.reshape(3, -1))


def rotation(axis: int, degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix, (a, b) = np.eye(3), ((axis + 1) % 3, (axis + 2) % 3)
    matrix[a, a], matrix[a, b], matrix[b, a], matrix[b, b] = cos, -sin, sin, cos
    return matrix


def _cross(a: Floats, b: Floats) -> Floats:
    """Of columns. On so few, `np.cross` takes ten times as long."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


@cache
def _circle(sides: int) -> Floats:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.stack([np.cos(angles), np.sin(angles)])[:, None]


@cache
def _tube(rings: int, sides: int) -> NDArray[np.intp]:
    here = np.arange((rings - 1) * sides).reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    corners = [[here, beside], [here + sides, here + sides], [beside, beside + sides]]
    return np.reshape(corners, (3, -1))
