"""Ordinary augmentation, a batch at a time. Images are (N, 3, H, W) floats in [-1, 1]."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

_RGB_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
_YIQ_TO_RGB = np.linalg.inv(_RGB_TO_YIQ)


def standard(images: Tensor, rng: np.random.Generator) -> Tensor:
    """`augment: standard`, the control that a synthetic source has to beat."""
    return recolour(warp(images, rng), rng, hue=20, saturation=1.5, contrast=1.5, brightness=0.2)


def warp(
    images: Tensor,
    rng: np.random.Generator,
    degrees: float = 20,
    zoom: float = 1.4,
    shift: float = 0.125,
    mirror: bool = True,
) -> Tensor:
    """Turn, magnify by up to `zoom`, shift by a share of the side, and mirror each image at random."""
    count = len(images)
    linear = _turns(rng, count, degrees) / rng.uniform(1, zoom, (count, 1, 1))
    if mirror:
        linear *= rng.choice([-1, 1], (count, 1, 2))
    offset = rng.uniform(-2 * shift, 2 * shift, (count, 2, 1))
    grid = F.affine_grid(_like(images, np.concatenate([linear, offset], 2)), list(images.shape), False)
    return F.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def recolour(
    images: Tensor,
    rng: np.random.Generator,
    hue: float,
    saturation: float = 1,
    contrast: float = 1,
    brightness: float = 0,
) -> Tensor:
    """Turn hue by up to so many degrees, scale saturation and contrast by up to a factor, add brightness.

    All four are linear in YIQ, so they take one 3×3 product per pixel.
    """
    count = len(images)
    yiq = np.tile(np.eye(3), (count, 1, 1))
    yiq[:, 1:, 1:] = _turns(rng, count, hue) * saturation ** rng.uniform(-1, 1, (count, 1, 1))
    matrix = _YIQ_TO_RGB @ yiq @ _RGB_TO_YIQ * contrast ** rng.uniform(-1, 1, (count, 1, 1))
    lift = rng.uniform(-brightness, brightness, (count, 1, 1))
    changed = torch.baddbmm(_like(images, lift), _like(images, matrix), images.flatten(2))
    return changed.clamp_(-1, 1).view(images.shape)


def _turns(rng: np.random.Generator, count: int, degrees: float) -> NDArray[np.float64]:
    angle = rng.uniform(-1, 1, count) * math.radians(degrees)
    return np.stack([np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)], 1).reshape(count, 2, 2)


def _like(images: Tensor, values: NDArray[np.float64]) -> Tensor:
    return torch.as_tensor(values, dtype=images.dtype, device=images.device)
