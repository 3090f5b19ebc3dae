"""Draws images of a wanted class with a conditional GAN: plain, or guided by δ (Wang Kaixuan et al.)."""

from typing import Literal

import numpy as np
from pydantic import Field
from torch import nn

from insuray.data.images import Images, Pixels, Rows
from insuray.evaluation.correlation import Templates
from insuray.models import dcgan
from insuray.settings import Share
from insuray.sources.noise import NoiseGan
from insuray.store.steps import Output
from insuray.training.device import Device
from insuray.training.guided import Guide, GuidedGame


class Cgan(NoiseGan):
    """Its defaults leave out what would spoil a glyph, and what its paper does not have."""

    kind: str = "cgan"
    steps: int = Field(1000, ge=1, le=10_000_000)
    batch_size: int = Field(32, ge=2, le=4096)
    lr: float = Field(1e-3, gt=0)
    decay: float = Field(0, ge=0, le=1)
    width: int = Field(16, ge=1, le=256)
    conditional: Literal[True] = True
    smooth: bool = False
    mirror: bool = False
    warmup: float = Field(0, ge=0, le=100)
    guide: Guide = "product"
    flip: Share | None = Field(None, ge=0, lt=0.5)
    """The share of real images that are called fake. The default is 0.1 with a guide, and none without."""

    def game(
        self, generator: dcgan.Generator, layers: Pixels, targets: Rows, pretrained: Output | None
    ) -> GuidedGame:
        _, size, _, depth = layers.shape
        channels = [depth, *dcgan.widths(size, self.width)]
        templates = Templates.of(Images(layers[..., :3], targets.astype(str), np.full(len(targets), "")))
        return GuidedGame(
            nn.ModuleList([generator]),
            nn.ModuleList([dcgan.Discriminator(channels, size, self.kernel, "batch", generator.classes)]),
            features=None,
            loss="dcgan",
            augmented=False,
            r1=0,
            guide=self.guide,
            flip=0.1 * (self.guide != "none") if self.flip is None else self.flip,
            templates=templates.means.to(Device.find().where),
        )
