"""Scores by which a filter keeps the better share of a source's images. Higher is better."""

import math

import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Images, Pixels, Rows
from insuray.evaluation.distances import Vectors, distances, pixel_vectors

_NEIGHBOURS = 5


def kept_count(count: int, keep: float) -> int:
    return math.ceil(round(keep * count, 6))


def best(scores: NDArray[np.float32], labels: NDArray[np.str_], keep: float) -> Rows:
    """The rows of the best share of each class, in their first order, so that a draw stays a random one."""
    kept = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        kept.append(rows[np.argsort(-scores[rows], kind="stable")[: kept_count(len(rows), keep)]])
    return np.sort(np.concatenate(kept))


def realism(images: Images, features: Vectors, real: Images, real_features: Vectors) -> NDArray[np.float32]:
    """How near each image is to real images of its class, other than the one that it was made from."""
    apart = distances(features, real_features)
    apart[(images.labels[:, None] != real.labels) | (images.ids[:, None] == real.ids)] = np.nan
    nearest = np.ma.masked_invalid(np.sort(apart, axis=1)[:, :_NEIGHBOURS])
    return np.asarray(-nearest.mean(axis=1).filled(0), np.float32)


def novelty(pixels: Pixels, real: Pixels) -> NDArray[np.float32]:
    """How far each image's pixels are from those of the nearest real image, mirrored or not."""
    known = pixel_vectors(np.concatenate([real, real[:, :, ::-1]]))
    return np.asarray(distances(pixel_vectors(pixels), known).min(axis=1), np.float32)
