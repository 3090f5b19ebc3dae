"""VGG19, from scratch. It has BatchNorm, without which it does not start to learn in a short run."""

from pydantic import Field
from torch import nn

from insuray.errors import UserError
from insuray.models.classifier import MOST_PARAMETERS, Classifier
from insuray.models.layers import FlattenChannelsLast
from insuray.store.steps import Output


class Vgg19(Classifier):
    model: str = "vgg19"
    lr: float = Field(1e-4, gt=0)
    hidden: int = Field(512, ge=1, le=8192)
    """The width of both hidden dense layers. The published 4096 is meant for a thousand classes."""

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        from torchvision.models import vgg  # It takes seconds to import.

        return nn.Sequential(
            *vgg.make_layers(vgg.cfgs["E"], batch_norm=True),
            FlattenChannelsLast(),
            nn.Linear(512 * (size // 32) ** 2, self.hidden),
            nn.ReLU(inplace=True),
            nn.Linear(self.hidden, self.hidden),
            nn.ReLU(inplace=True),
            nn.Linear(self.hidden, classes),
        )

    def check(self, size: int) -> None:
        if size < 32:
            raise UserError(f"vgg19 leaves no pixels at data.size {size}. Set data.size to 32 or more.")
        if 512 * (size // 32) ** 2 * self.hidden > MOST_PARAMETERS:
            raise UserError(f"vgg19 is limited to {MOST_PARAMETERS:,} weights. Lower classifier.hidden.")

    def seconds_per_image(self, size: int) -> float:
        return 0.006 + 0.012 * (size / 32) ** 2
