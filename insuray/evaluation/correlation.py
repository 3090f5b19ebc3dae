"""δ of Wang Kaixuan et al.: the mean Pearson correlation of an image with the images of a label.

A correlation is the dot product of two standardised images, so the mean of many is one dot product with the
mean of the label's standardised images.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from insuray.data.images import Images, Pixels


def standardised(images: Tensor) -> Tensor:
    """A unit vector with a mean of 0 for each. A blank image gives 0, and so correlates with nothing."""
    flat = images.flatten(1).float()
    return F.normalize(flat - flat.mean(1, keepdim=True), eps=1e-4)


class Templates(NamedTuple):
    labels: NDArray[np.str_]
    means: Tensor

    @classmethod
    def of(cls, images: Images) -> Self:
        labels = np.unique(images.labels)
        return cls(labels, torch.stack([_mean(images.pixels[images.labels == label]) for label in labels]))

    def matrix(self) -> NDArray[np.float32]:
        """δ between each two labels."""
        return (self.means @ self.means.T).numpy()

    def deltas(self, pixels: Pixels) -> NDArray[np.float32]:
        """δ between each image and each label."""
        return torch.cat(
            [standardised(part) @ self.means.T for part in torch.tensor(pixels).split(256)]
        ).numpy()

    def margins(self, images: Images) -> NDArray[np.float32]:
        """By how much each image's δ to its own label exceeds that label's δ with itself."""
        own = np.searchsorted(self.labels, images.labels)
        return np.asarray(
            self.deltas(images.pixels)[np.arange(len(own)), own] - self.matrix().diagonal()[own]
        )


def variety(pixels: Pixels) -> float:
    """1 less the mean correlation of two different images."""
    if (count := len(pixels)) < 2:
        return np.nan
    return max(0, 1 - (count * float(_mean(pixels).square().sum()) - 1) / (count - 1))


def _mean(pixels: Pixels) -> Tensor:
    return torch.stack([standardised(part).sum(0) for part in torch.tensor(pixels).split(256)]).sum(0) / len(
        pixels
    )
