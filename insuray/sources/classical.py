"""Changed copies of the real images: the cheap source that a GAN ought to beat."""

from typing import Literal

import numpy as np
import torch
from pydantic import Field

from insuray.data.images import Images
from insuray.hashing import random_stream
from insuray.sources.source import Inputs, Source
from insuray.store.steps import Output
from insuray.training.augment import shift_hue, warp
from insuray.training.device import to_pixels, to_signed


class Classical(Source):
    transform: Literal["geometric", "hue", "both"] = "geometric"
    degrees: float = Field(20, ge=0, le=180)
    zoom: float = Field(1.4, ge=1, le=8)
    shift: float = Field(0.125, ge=0, le=0.5)
    mirror: bool = True
    hue: float = Field(90, ge=0, le=180)

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        real = inputs.real.of(inputs.classes)
        rng = random_stream(inputs.seed, "classical", turn)
        changed = []
        for pixels in torch.tensor(real.layers).split(256):
            images = to_signed(pixels)
            if self.transform != "hue":
                images = warp(images, rng, self.degrees, self.zoom, self.shift, self.mirror)
            if self.transform != "geometric":
                images = shift_hue(images, rng, self.hue)
            changed.append(to_pixels(images))
        return real.with_layers(np.concatenate(changed))
