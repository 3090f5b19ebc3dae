"""CycleGAN's networks: the published ones, and a light pair for a few hundred steps on a laptop."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Residual(nn.Sequential):
    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = super().forward(maps)  # type: ignore[no-untyped-call]
        return maps + change


def instance_norm(channels: int) -> nn.Module:
    """The same as torch's own, which copies channels-last maps to the other layout and back."""
    return nn.GroupNorm(channels, channels, affine=False)


def published_generator(width: int, blocks: int) -> nn.Module:
    """Three Conv-InstanceNorm-ReLU layers, residual blocks at a quarter of the size, and three back up."""

    def normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> list[nn.Module]:
        return [layer, instance_norm(layer.out_channels), nn.ReLU(inplace=True)]

    def same(before: int, after: int, kernel: int, bias: bool = False) -> nn.Conv2d:
        return nn.Conv2d(before, after, kernel, padding=kernel // 2, padding_mode="reflect", bias=bias)

    deep = 4 * width
    layers = [
        *normalised(same(3, width, 7)),
        *normalised(nn.Conv2d(width, 2 * width, 3, 2, 1, bias=False)),
        *normalised(nn.Conv2d(2 * width, deep, 3, 2, 1, bias=False)),
        *(
            Residual(*normalised(same(deep, deep, 3)), same(deep, deep, 3), instance_norm(deep))
            for _ in range(blocks)
        ),
        *normalised(nn.ConvTranspose2d(deep, 2 * width, 3, 2, 1, 1, bias=False)),
        *normalised(nn.ConvTranspose2d(2 * width, width, 3, 2, 1, 1, bias=False)),
    ]
    return small_weights(nn.Sequential(*layers, same(width, 3, 7, bias=True), nn.Tanh()))


def published_discriminator(width: int) -> nn.Module:
    """Five convolutions that judge 70 px patches, with no normalisation on the first."""
    layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2)]
    for before, stride in ((width, 2), (2 * width, 2), (4 * width, 1)):
        convolution = nn.Conv2d(before, 2 * before, 4, stride, 1, bias=False)
        layers += [convolution, instance_norm(2 * before), nn.LeakyReLU(0.2)]
    return small_weights(nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 1)))


def small_weights(network: nn.Module) -> nn.Module:
    for parameter in network.parameters():
        if parameter.ndim > 1:
            nn.init.normal_(parameter, std=0.02)
    return network


class LightGenerator(nn.Module):
    """Repaints an image with a gain and an offset for each pixel and colour.

    Both start at zero, so it begins as the identity and never has to learn to draw: the shapes in its
    output are those of its input. It has no normalisation, which would hide the very colours that it
    has to change.
    """

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        deep = 2 * width
        self.near = nn.Sequential(nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2))
        self.far = nn.Sequential(
            nn.Conv2d(width, deep, 4, 2, 1),
            *(Residual(nn.LeakyReLU(0.2), nn.Conv2d(deep, deep, 3, padding=1)) for _ in range(blocks)),
            nn.Conv2d(deep, width, 1),
            nn.Upsample(scale_factor=2),
        )
        self.paint = nn.Conv2d(width, 6, 1)
        for parameter in self.paint.parameters():
            nn.init.zeros_(parameter)

    def forward(self, images: Tensor) -> Tensor:
        near = self.near(images)
        paint = self.paint(F.leaky_relu(near + self.far(near), 0.2)).float()
        gain, offset = F.interpolate(paint, scale_factor=2, mode="bilinear").chunk(2, dim=1)
        return torch.addcmul(images + offset, images, gain)


def light_discriminator(width: int) -> nn.Module:
    """Three convolutions that judge 18 px patches. Without normalisation, they see colour."""
    return nn.Sequential(
        nn.Conv2d(3, width, 4, 2, 1),
        nn.LeakyReLU(0.2),
        nn.Conv2d(width, 2 * width, 4, 2, 1),
        nn.LeakyReLU(0.2),
        nn.Conv2d(2 * width, 1, 3, 1, 1),
    )
