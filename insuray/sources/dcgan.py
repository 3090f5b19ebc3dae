"""Draws new images from noise with a DCGAN (Yang Yanli and Jiao), under its own loss or a rival's."""

import re

import torch
from pydantic import Field, field_validator
from torch import nn

from insuray.data.images import Pixels, Rows
from insuray.models import dcgan
from insuray.models.backbones import backbone_weights
from insuray.models.classifier import Weights
from insuray.settings import Location
from insuray.sources.noise import NoiseGan
from insuray.store.steps import Output
from insuray.training.device import Device
from insuray.training.noise import Loss, NoiseGame

_CLIP = 0.01
"""c of Arjovsky et al. 2017."""


class Dcgan(NoiseGan):
    kind: str = "dcgan"
    lr: float = Field(1e-3, gt=0)
    loss: Loss = "dcgan"
    updates: str = "1:1"
    """Of the generator, to those of the discriminator, in a step."""
    augment: bool = True
    spectral: bool = False
    r1: float = Field(0, ge=0)
    features: bool = True
    weights: Location | None = None
    """A folder with `resnet18/model.safetensors` for `features`, in place of Hugging Face."""

    @field_validator("updates")
    @classmethod
    def _two_counts(cls, value: str) -> str:
        if not (counts := re.fullmatch(r"\s*([1-9]\d?)\s*:\s*([1-9]\d?)\s*", value)):
            raise ValueError("should be the generator's to the discriminator's, such as 5:1 or 1:5")
        return ":".join(counts.groups())

    def schedule(self) -> tuple[int, int]:
        forging, judging = map(int, self.updates.split(":"))
        return forging, judging

    def optimizer(self, side: nn.Module) -> torch.optim.Optimizer:
        if self.loss == "wgan-gp":
            return torch.optim.Adam(side.parameters(), betas=(0.0, 0.9), fused=True)
        if self.loss != "wgan":
            return super().optimizer(side)
        optimizer = torch.optim.RMSprop(side.parameters())
        if isinstance(next(side.children()), dcgan.Discriminator):
            optimizer.register_step_post_hook(lambda *_: _clip(side))
        return optimizer

    def files(self) -> Weights | None:
        remedy = "Set the source's weights to a folder that holds them, or its features to false."
        return backbone_weights("resnet18", self.weights, 0, remedy) if self.features else None

    def cost(self, size: int, classes: int) -> tuple[float, float]:
        seconds, stored = super().cost(size, classes)
        images = self.batches() * self.batch_size / self.workers * (1 if self.conditional else classes)
        return seconds + self.features * images * (5e-4 + 6e-7 * size**2), stored

    def game(
        self, generator: dcgan.Generator, layers: Pixels, targets: Rows, pretrained: Output | None
    ) -> NoiseGame:
        _, size, _, depth = layers.shape
        views, features = [([depth, *dcgan.widths(size, self.width)], size)], None
        if pretrained:
            features = Device.find().place(dcgan.Features(pretrained))
            views += [([width, 2 * self.width], size // stride) for width, stride in dcgan.FEATURE_MAPS]
        # A penalty is on the slope at one image, which BatchNorm would make depend on the others.
        penalised = self.r1 or self.loss == "wgan-gp"
        norm: dcgan.Norm = "spectral" if self.spectral else "layer" if penalised else "batch"
        judges = (dcgan.Discriminator(*view, self.kernel, norm, generator.classes) for view in views)
        return NoiseGame(
            nn.ModuleList([generator]), nn.ModuleList(judges), features, self.loss, self.augment, self.r1
        )


@torch.no_grad()
def _clip(side: nn.Module) -> None:
    for parameter in side.parameters():
        parameter.clamp_(-_CLIP, _CLIP)
