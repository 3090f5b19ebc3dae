"""Distances between images, as features or as pixels."""

import numpy as np
import torch
from numpy.typing import NDArray

from insuray.data.decoding import resize
from insuray.data.images import Pixels

Vectors = NDArray[np.float32]
_SIDE = 32


def distances(these: Vectors, those: Vectors) -> NDArray[np.float32]:
    """Euclidean, with a row for each of `these`."""
    return torch.cdist(torch.tensor(these).double(), torch.tensor(those).double()).float().numpy()


def pixel_vectors(pixels: Pixels) -> Vectors:
    """Thumbnails, scaled so that a distance is the root mean square difference as a share of full scale."""
    small = np.stack([resize(image, _SIDE) for image in pixels]).reshape(len(pixels), -1)
    return np.asarray(small / (255 * np.sqrt(small.shape[1])), np.float32)
