"""DCGAN's networks (Radford et al. 2016), for any power of two and any number of classes."""

import itertools
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import spectral_norm

from insuray.models.backbones import FrozenStages
from insuray.models.layers import FlattenChannelsLast
from insuray.models.translators import small_weights
from insuray.store.steps import Output

NOISE = 100
Norm = Literal["batch", "layer", "spectral"]
FEATURE_MAPS = (64, 4), (128, 8)
"""The channels and the stride of each map that `Features` gives."""


def widths(size: int, width: int) -> list[int]:
    """The channels of each hidden layer, from half of the size down to 4×4."""
    return [width * min(2**level, 16) for level in range(size.bit_length() - 3)]


class Generator(nn.Module):
    def __init__(self, size: int, width: int, kernel: int, layers: int, classes: int, smooth: bool) -> None:
        super().__init__()
        channels = [*reversed(widths(size, width)), layers]
        self.classes, self.smooth = classes, smooth
        self.start = nn.Linear(NOISE + classes, 16 * channels[0], bias=False)
        self.grow = nn.Sequential()
        for before, after in itertools.pairwise(channels):
            self.grow += nn.Sequential(
                nn.BatchNorm2d(before),
                nn.ReLU(inplace=True),
                nn.ConvTranspose2d(before, after, kernel, 2, (kernel - 1) // 2, kernel % 2),
            )
        small_weights(self)

    def forward(self, noise: Tensor, targets: Tensor) -> Tensor:
        # The class is about as loud as all of the noise, or it would be drowned.
        told = F.one_hot(targets, self.classes) * (NOISE / 3) ** 0.5 * (self.classes > 1)
        maps = self.start(torch.cat([noise, told], 1)).unflatten(1, (4, 4, -1)).permute(0, 3, 1, 2)
        maps = self.grow(maps)
        if self.smooth:  # The mean of each 2×2 pixels has none of a transposed convolution's chequers.
            maps = torch.cat([maps[:, :, :1], maps], 2)
            maps = F.avg_pool2d(torch.cat([maps[..., :1], maps], 3), 2, 1)
        return torch.tanh(maps)


class Discriminator(nn.Module):
    """Its score has no sigmoid: a loss that needs one takes logits."""

    def __init__(self, channels: list[int], side: int, kernel: int, norm: Norm, classes: int) -> None:
        super().__init__()
        self.shrink = nn.Sequential()
        for level, (before, after) in enumerate(itertools.pairwise(channels)):
            self.shrink.append(nn.Conv2d(before, after, kernel, 2, (kernel - 1) // 2))
            if level and norm != "spectral":
                self.shrink.append(nn.BatchNorm2d(after) if norm == "batch" else nn.GroupNorm(1, after))
            self.shrink.append(nn.LeakyReLU(0.2, inplace=True))
        self.shrink.append(FlattenChannelsLast())
        # One score for all classes, and one more for each (Miyato and Koyama 2018).
        self.score = nn.Linear(channels[-1] * (side >> (len(channels) - 1)) ** 2, 1 + classes * (classes > 1))
        small_weights(self)
        for layer in self.modules() if norm == "spectral" else ():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                spectral_norm(layer)

    def forward(self, maps: Tensor, targets: Tensor) -> Tensor:
        scores: Tensor = self.score(self.shrink(maps)).float()
        own = scores[:, 1:].gather(1, targets[:, None])[:, 0] if scores.shape[1] > 1 else 0
        return scores[:, 0] + own


class Features(FrozenStages):
    """What discriminators can judge by, beside the pixels."""

    def __init__(self, pretrained: Output) -> None:
        super().__init__("resnet18", (1, 2), pretrained)

    def forward(self, images: Tensor) -> list[Tensor]:
        return [F.group_norm(maps, 1) for maps in super().forward(images[:, :3])]
