"""The reader's classifier. Given a whole strip in place of one window, it answers for every other column."""

from typing import ClassVar

from pydantic import Field
from torch import Tensor, nn

from insuray.data.images import Rows
from insuray.errors import UserError
from insuray.models.classifier import Classifier
from insuray.store.steps import Output
from insuray.thermal.strips import WINDOW


class Sliding(Classifier):
    model: str = "sliding"
    width: int = Field(16, ge=1, le=256)
    slides: ClassVar[bool] = True

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        def layer(
            before: int, after: int, kernel: tuple[int, int], pool: tuple[int, int] | None
        ) -> list[nn.Module]:
            # Nothing is padded from side to side, or a window would differ from its place in a strip.
            convolution = nn.Conv2d(before, after, kernel, padding=(1 if pool else 0, 0), bias=False)
            return [
                convolution,
                *([nn.MaxPool2d(pool)] if pool else []),
                nn.BatchNorm2d(after),
                nn.ReLU(inplace=True),
            ]

        width = self.width
        return _Columns(
            *layer(3, width, (3, 3), (2, 2)),
            *layer(width, 2 * width, (3, 3), (2, 1)),
            *layer(2 * width, 3 * width, (3, 3), (2, 1)),
            *layer(3 * width, 6 * width, (3, 3), None),
            *layer(6 * width, 6 * width, (1, 9), None),
            nn.Conv2d(6 * width, classes, 1),
        )

    def turns(self, targets: Rows) -> Rows:
        """Classes are not balanced, since their shares are meant."""
        return targets * 0

    def check(self, size: int) -> None:
        if size != WINDOW:
            raise UserError(f"sliding takes windows of {WINDOW} pixels. Set data.size to that.")

    def seconds_per_image(self, size: int) -> float:
        return 2e-4 * (self.width / 16) ** 2


class _Columns(nn.Sequential):
    def forward(self, strips: Tensor) -> Tensor:
        """The logits of each class, for one window after another."""
        maps: Tensor = super().forward(strips[:, :, 4:-4])  # type: ignore[no-untyped-call]
        return maps.permute(0, 2, 3, 1).flatten(1)
