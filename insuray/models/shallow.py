"""Classifiers of two convolutions, each with a rectifier and 2×2 max pooling: Zhai et al.'s, and LeNet."""

import itertools
from abc import abstractmethod
from typing import ClassVar, NamedTuple

from pydantic import Field
from torch import nn

from insuray.errors import UserError
from insuray.models.classifier import MOST_PARAMETERS, Classifier
from insuray.models.layers import FlattenChannelsLast
from insuray.store.steps import Output


class Convolution(NamedTuple):
    """In the order that `nn.Conv2d` takes."""

    before: int
    width: int
    kernel: int
    stride: int
    padding: int


class Shallow(Classifier):
    deconvolves: ClassVar[bool] = True

    @abstractmethod
    def shape(self) -> tuple[list[Convolution], list[int]]:
        """The convolutions, and the widths of the hidden dense layers."""

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        layers: list[nn.Module] = []
        for convolution in self.shape()[0]:
            layers += [nn.Conv2d(*convolution), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers.append(FlattenChannelsLast())
        for before, width in itertools.pairwise([*self._dense(size), classes]):
            layers += [nn.Linear(before, width), nn.ReLU(inplace=True)]
        return nn.Sequential(*layers[:-1])

    def check(self, size: int) -> None:
        for number, (layer, side) in enumerate(zip(self.shape()[0], self._sides(size), strict=True), 1):
            if side < 2:
                raise UserError(
                    f"Kernel {layer.kernel} with stride {layer.stride} leaves no pixels after layer {number} "
                    f"of {self.model} and its pooling at data.size {size}. "
                    "Use a smaller stride, or a larger size."
                )
        if self._dense(size)[0] * self._dense(size)[1] > MOST_PARAMETERS:
            raise UserError(
                f"{self.model} is limited to {MOST_PARAMETERS:,} weights. Raise a stride, or lower data.size."
            )

    def seconds_per_image(self, size: int) -> float:
        layers = zip(self.shape()[0], self._sides(size), strict=True)
        products = sum(
            side**2 * layer.width * (layer.before * layer.kernel**2 + 150) for layer, side in layers
        )
        return (products + 4 * self._dense(size)[0] * self._dense(size)[1]) / 3e10 + 3e-5

    def _sides(self, size: int) -> list[int]:
        """After each convolution, before its pooling."""
        sides = []
        for layer in self.shape()[0]:
            sides.append((size + 2 * layer.padding - layer.kernel) // layer.stride + 1)
            size = sides[-1] // 2
        return sides

    def _dense(self, size: int) -> list[int]:
        convolutions, hidden = self.shape()
        return [convolutions[-1].width * (self._sides(size)[-1] // 2) ** 2, *hidden]


class Conv2(Shallow):
    """As the paper leaves it, after looking inside."""

    model: str = "conv2"
    kernel1: int = Field(5, ge=1, le=31)
    stride1: int = Field(2, ge=1)
    kernel2: int = Field(3, ge=1, le=31)
    stride2: int = Field(2, ge=1)
    hidden: int = Field(128, ge=1)

    def shape(self) -> tuple[list[Convolution], list[int]]:
        return [
            Convolution(3, 32, self.kernel1, self.stride1, self.kernel1 // 2),
            Convolution(32, 64, self.kernel2, self.stride2, self.kernel2 // 2),
        ], [self.hidden]


class Conv2Before(Conv2):
    model: str = "conv2_before"
    stride1: int = Field(4, ge=1)
    kernel2: int = Field(5, ge=1, le=31)


class LeNet(Shallow):
    model: str = "lenet"

    def shape(self) -> tuple[list[Convolution], list[int]]:
        return [Convolution(3, 6, 5, 1, 0), Convolution(6, 16, 5, 1, 0)], [120, 84]
