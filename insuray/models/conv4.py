"""The four-layer classifier of Wang Jinna et al."""

from typing import Literal

from pydantic import Field, PositiveInt
from torch import nn

from insuray.errors import UserError
from insuray.models.classifier import MOST_PARAMETERS, Classifier
from insuray.models.layers import FlattenChannelsLast, WindowDropout
from insuray.store.steps import Output


class Conv4(Classifier):
    model: str = "conv4"
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128, 256)
    kernel: int = Field(3, ge=1)
    stride: int = Field(2, ge=1)
    padding: int = Field(1, ge=0, le=64)
    dropout: float = Field(0.2, ge=0, lt=1)
    head: Literal["dense", "max"] = "dense"
    """`max` pools each channel over the image first, so that the answer does not depend on position."""

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        layers: list[nn.Module] = []
        for before, width in self._channels():
            layers += [
                nn.Conv2d(before, width, self.kernel, self.stride, self.padding, bias=False),
                nn.BatchNorm2d(width),
                # Dropout and LeakyReLU commute, and in this order both can work in place.
                WindowDropout(self.dropout),
                nn.LeakyReLU(0.2, inplace=True),
            ]
        side = self._sides(size)[-1]
        if self.head == "max":
            layers.append(nn.MaxPool2d(side))
            side = 1
        return nn.Sequential(*layers, FlattenChannelsLast(), nn.Linear(self.widths[-1] * side**2, classes))

    def check(self, size: int) -> None:
        for layer, side in enumerate(self._sides(size), 1):
            if side < 1:
                raise UserError(
                    f"classifier.kernel {self.kernel} with stride {self.stride} and padding {self.padding} "
                    f"leaves no pixels after layer {layer} of conv4 at data.size {size}. "
                    "Use a smaller kernel or stride, more padding, or a larger size."
                )
        if self.kernel**2 * sum(before * width for before, width in self._channels()) > MOST_PARAMETERS:
            raise UserError(f"conv4 is limited to {MOST_PARAMETERS:,} weights. Lower classifier.widths.")

    def seconds_per_image(self, size: int) -> float:
        layers = zip(self._channels(), self._sides(size), strict=True)
        return (
            sum(side**2 * width * (before * self.kernel**2 + 150) for (before, width), side in layers) / 3e10
        )

    def _channels(self) -> list[tuple[int, int]]:
        return list(zip((3, *self.widths), self.widths, strict=False))

    def _sides(self, size: int) -> list[int]:
        sides = [size]
        for _ in self.widths:
            sides.append((sides[-1] + 2 * self.padding - self.kernel) // self.stride + 1)
        return sides[1:]
