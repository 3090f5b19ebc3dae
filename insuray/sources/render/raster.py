"""A depth-buffered triangle rasteriser in torch, for a batch of images at a time.

Triangles are cut into rows and rows into pixels, so the work grows with the area that is covered.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from insuray.sources.render.mesh import Floats

_FACE_BITS, _DEPTH_BITS = 26, 30


class Projection(NamedTuple):
    """A shaded mesh, as the camera sees it."""

    vertices: Floats
    """Rows: x and y in pixels, nearness in (0, 1), red, green, blue and opacity in [0, 1], and the part."""
    faces: NDArray[np.intp]


def rasterise(scenes: Sequence[Projection], side: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """RGBA images with their colours already weighted by opacity, and the part at each pixel."""
    visible = [_visible(scene, side) for scene in scenes]
    corners = torch.from_numpy(np.concatenate(visible, axis=2))  # By attribute, corner and triangle.
    image = torch.repeat_interleave(torch.tensor([own.shape[2] for own in visible]))
    planes = _planes(corners)
    nearest = _nearest(corners[0], corners[1], planes[:, 0], image, len(scenes), side)

    covered = nearest.nonzero()[:, 0]
    face = nearest.index_select(0, covered) & (2**_FACE_BITS - 1)
    own = planes[:, 1:].flatten(0, 1).T.contiguous().index_select(0, face)
    row = (covered.double() / side).floor_()
    x, y = (covered - row * side).float(), (row - (row / side).floor_() * side).float()
    colours = torch.addcmul(torch.addcmul(own[:, :4], own[:, 4:8], x[:, None]), own[:, 8:], y[:, None])
    packed = colours.clamp_(0, 1).mul_(255).byte().view(torch.int32)[:, 0]
    pixels = torch.zeros(len(nearest), dtype=torch.int32).index_copy_(0, covered, packed)
    parts = torch.zeros(len(nearest), dtype=torch.uint8)
    parts.index_copy_(0, covered, corners[7, 0].byte().index_select(0, face))
    return pixels.view(torch.uint8).view(-1, side, side, 4).numpy(), parts.view(-1, side, side).numpy()


def _visible(scene: Projection, side: int) -> Floats:
    """The corners of the triangles that face the camera and cross the centres of some row of pixels."""
    x, y = scene.vertices[:2].take(scene.faces, axis=1)
    facing = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]) > 1e-4
    rows = np.ceil(y).clip(0, side)
    kept = facing & (rows.max(axis=0) > rows.min(axis=0)) & (x.max(axis=0) > 0) & (x.min(axis=0) < side)
    return scene.vertices.take(scene.faces.compress(kept, axis=1), axis=1)


def _planes(corners: Tensor) -> Tensor:
    """For nearness and each channel: its value at the origin, and its slopes in x and in y."""
    (x1, y1), (x2, y2) = (corners[:2, corner] - corners[:2, 0] for corner in (1, 2))
    first, second = ((corners[2:7, corner] - corners[2:7, 0]) / (x1 * y2 - x2 * y1) for corner in (1, 2))
    by_x, by_y = first * y2 - second * y1, second * x1 - first * x2
    return torch.stack([corners[2:7, 0] - by_x * corners[0, 0] - by_y * corners[1, 0], by_x, by_y])


def _nearest(x: Tensor, y: Tensor, nearness: Tensor, image: Tensor, images: int, side: int) -> Tensor:
    """For each pixel, the nearest triangle's nearness and number in one integer, or 0."""
    rows = y.ceil().clamp_(0, side)
    top = rows.amin(0)
    face, down = _expand(rows.amax(0) - top)

    # An edge is a line x = slope × y + offset. Two triangles that share it get the same, so no gap opens.
    rise = y.roll(-1, 0) - y
    slope = (x.roll(-1, 0) - x) / rise
    offset = (x + x.roll(-1, 0) - slope * (y + y.roll(-1, 0))) / 2
    slope, offset = slope.where(rise != 0, 0), offset.where(rise != 0, side)
    table = torch.cat([slope, offset, rise, nearness, top[None]]).T.contiguous()
    slope, offset, rise, nearness, (top,) = table.index_select(0, face).T.contiguous().split(3)
    row = top + down
    crossings = torch.addcmul(offset, slope, row).ceil_().clamp_(0, side)
    left = crossings.where(rise < 0, 0).amax(0)
    span, across = _expand((crossings.where(rise >= 0, side).amin(0) - left).clamp_(min=0))

    start = (nearness[0] + nearness[1] * left + nearness[2] * row).clamp_(1e-6, 1)
    start, step = ((values * 2**_DEPTH_BITS).long() << _FACE_BITS for values in (start, nearness[1]))
    keys = (start | face).index_select(0, span).addcmul_(step.index_select(0, span), across)
    first = image.index_select(0, face) * side**2 + (row * side + left).long()
    pixels = first.index_select(0, span).add_(across)
    return torch.zeros(images * side**2, dtype=torch.int64).scatter_reduce_(0, pixels, keys, "amax")


def _expand(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For each of the `counts[i]` members of each i: that i, and the member's place from 0."""
    counts = counts.long()
    owner = torch.repeat_interleave(counts)
    return owner, torch.arange(len(owner)).sub_((counts.cumsum(0) - counts).index_select(0, owner))
