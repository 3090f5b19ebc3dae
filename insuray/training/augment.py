"""Augmentation, a batch at a time. Images are (N, C, H, W) floats in [-1, 1]: RGB, and then any marks."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

_RGB_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
_YIQ_TO_RGB = np.linalg.inv(_RGB_TO_YIQ)


Changes = NDArray[np.float32]
"""For each image, a matrix and one more column that is added."""


def standard(images: Tensor, rng: np.random.Generator, degrees: float = 20) -> Tensor:
    """`augment: standard`, the control that a synthetic source has to beat."""
    return changed(images, *(_like(images, own) for own in standard_changes(len(images), rng, degrees)))


def standard_changes(count: int, rng: np.random.Generator, degrees: float = 20) -> tuple[Changes, Changes]:
    """All that is random in `standard`, for `changed` to carry out."""
    return _views(count, rng, degrees), _colours(count, rng, 20, saturation=1.5, contrast=1.5, brightness=0.2)


def changed(images: Tensor, views: Tensor, colours: Tensor) -> Tensor:
    return _recoloured(_warped(images, views), colours)


def warp(
    images: Tensor,
    rng: np.random.Generator,
    degrees: float = 20,
    zoom: float = 1.4,
    shift: float = 0.125,
    mirror: bool = True,
) -> Tensor:
    """Turn, magnify by up to `zoom`, shift by a share of the side, and mirror each image at random."""
    return _warped(images, _like(images, _views(len(images), rng, degrees, zoom, shift, mirror)))


def shift_hue(images: Tensor, rng: np.random.Generator, degrees: float) -> Tensor:
    return _recoloured(images, _like(images, _colours(len(images), rng, degrees)))


def _views(
    count: int,
    rng: np.random.Generator,
    degrees: float,
    zoom: float = 1.4,
    shift: float = 0.125,
    mirror: bool = True,
) -> Changes:
    linear = _turns(rng, count, degrees) / rng.uniform(1, zoom, (count, 1, 1))
    if mirror:
        linear *= rng.choice([-1, 1], (count, 1, 2))
    return np.concatenate([linear, rng.uniform(-2 * shift, 2 * shift, (count, 2, 1))], 2, dtype=np.float32)


def _warped(images: Tensor, views: Tensor) -> Tensor:
    grid = F.affine_grid(views, list(images.shape), False)
    return F.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def _colours(
    count: int,
    rng: np.random.Generator,
    hue: float,
    saturation: float = 1,
    contrast: float = 1,
    brightness: float = 0,
) -> Changes:
    """Turn hue by up to so many degrees, scale saturation and contrast by up to a factor, add brightness.

    All four are linear in YIQ, so they take one 3×3 product per pixel.
    """
    yiq = np.tile(np.eye(3), (count, 1, 1))
    yiq[:, 1:, 1:] = _turns(rng, count, hue) * saturation ** rng.uniform(-1, 1, (count, 1, 1))
    matrix = _YIQ_TO_RGB @ yiq @ _RGB_TO_YIQ * contrast ** rng.uniform(-1, 1, (count, 1, 1))
    lift = rng.uniform(-brightness, brightness, (count, 1, 1))
    return np.concatenate([matrix, lift.repeat(3, axis=1)], 2, dtype=np.float32)


def _recoloured(images: Tensor, colours: Tensor) -> Tensor:
    mixed = torch.baddbmm(colours[..., 3:], colours[..., :3], images[:, :3].flatten(2))
    return _with_marks(mixed.clamp_(-1, 1).unflatten(2, images.shape[2:]), images)


LOTS = 5
"""How many numbers from -1 to 1 `differentiable` takes for each image."""


def differentiable(images: Tensor, lots: Tensor) -> Tensor:
    """The colour changes and shifts of Zhao et al. 2020, which a discriminator sees all images through."""
    count, _, side, _ = images.shape
    brightness, saturation, contrast = lots[:, :3].T[..., None, None, None]
    colours = images[:, :3].float()
    colours = colours.lerp(colours.mean(1, keepdim=True), saturation)
    colours = colours.lerp(colours.mean((1, 2, 3), keepdim=True), contrast / 2) + brightness / 2
    reach = max(1, side // 8)
    padded = F.pad(_with_marks(colours, images), [reach] * 4).permute(0, 2, 3, 1)
    steps = torch.arange(side, device=images.device)
    rows, columns = ((lots[:, 3:] + 1) * reach).round().long().T[..., None] + steps
    places = (rows[:, :, None] * (side + 2 * reach) + columns[:, None, :]).view(count, -1, 1)
    moved: Tensor = padded.flatten(1, 2).gather(1, places.expand(-1, -1, padded.shape[3]))
    return moved.view(count, side, side, -1).permute(0, 3, 1, 2)


def _with_marks(colours: Tensor, images: Tensor) -> Tensor:
    return torch.cat([colours, images[:, 3:]], 1) if images.shape[1] > 3 else colours


def _turns(rng: np.random.Generator, count: int, degrees: float) -> NDArray[np.float64]:
    angle = rng.uniform(-1, 1, count) * math.radians(degrees)
    return np.stack([np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)], 1).reshape(count, 2, 2)


def _like(images: Tensor, values: Changes) -> Tensor:
    return torch.as_tensor(values, dtype=images.dtype, device=images.device)
