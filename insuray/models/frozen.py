"""A pretrained backbone that is left as it is, under a linear head. Trials share its features."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from insuray.data.images import Images, Pixels, Rows
from insuray.errors import UserError
from insuray.hashing import digest_bytes, random_stream
from insuray.models.backbones import architecture, backbone_weights, create, sized
from insuray.models.classifier import Classifier, Weights
from insuray.settings import Location
from insuray.store.steps import Output
from insuray.training import augment
from insuray.training.classifier import Lesson, minimise
from insuray.training.device import Device, as_tensors, to_signed

_BATCH, _MOST_KEPT = 4, 100_000
_kept: OrderedDict[tuple[object, ...], Tensor] = OrderedDict()
"""The features that this process has computed. Workers are reused, so most trials find theirs here."""


class Frozen(Classifier):
    model: str = "frozen"
    lr: float = Field(1e-2, gt=0)
    backbone: str = "dinov2"
    """One of the backbones that `model` takes, or `timm/NAME`."""
    pixels: int = Field(168, ge=16, le=1024)
    """The side at which the backbone sees the images."""
    views: int = Field(4, ge=1, le=64)
    """With `augment: standard`, how many of each real image there are, the first being the image itself."""
    penalty: float = Field(0.01, ge=0)
    """On the squares of the head's weights."""
    weights: Location | None = None
    fixed: ClassVar[bool] = True

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        name = architecture(self.backbone).timm_name
        backbone = create(name, num_classes=0, **sized(self.backbone, self.pixels))
        if pretrained:
            backbone.load_state_dict(as_tensors(pretrained))
        return Probe(backbone, self.pixels, classes)

    def check(self, size: int) -> None:
        if self.pixels < (least := architecture(self.backbone).smallest_size):
            raise UserError(f"{self.backbone} needs classifier.pixels of {least} or more.")

    def seconds_per_image(self, size: int) -> float:
        return architecture(self.backbone).seconds_at_80 * (self.pixels / 80) ** 2

    def passes(self, real: int, synthetic: int, scored: int) -> float:
        """About a fifth of the features are new to a worker."""
        return 10 + (real * self._views + synthetic + scored / 2) / 3 / 5

    def pretrained_weights(self, size: int) -> Weights | None:
        remedy = "Set classifier.weights to a folder that holds them."
        return backbone_weights(self.backbone, self.weights, self.pixels, remedy)

    def fit(self, network: Any, lesson: Lesson) -> Iterator[float]:
        device, pixels, real = Device.find(self.precision), lesson.images.pixels, lesson.n_real
        plain = self._features(network, pixels)
        views = [self._features(network, pixels[:real], view) for view in range(1, self._views)]
        features = torch.cat([*views, plain])
        targets = np.concatenate([*[lesson.targets[:real]] * len(views), lesson.targets])
        network.centre.copy_(plain[:real].mean(0))
        network.spread.copy_(plain[:real].var(0).mean().sqrt() * features.shape[1] ** 0.25)
        features, answers = (
            (features - network.centre) / network.spread,
            torch.tensor(targets, device=device.where),
        )

        def loss(rows: Tensor) -> Tensor:
            fit = F.cross_entropy(network.head(features[rows]), answers[rows])
            return fit + self.penalty * torch.sum(network.head.weight**2)

        return minimise(loss, network.head, self, lesson._replace(targets=targets, n_real=real * self._views))

    @torch.no_grad()
    def answer(self, network: Any, images: Images, targets: Rows) -> Output:
        return {"scores": network.judge(self._features(network, images.pixels)).softmax(1).cpu().numpy()}

    @property
    def _views(self) -> int:
        return self.views if self.augment == "standard" else 1

    @torch.no_grad()
    def _features(self, network: Probe, pixels: Pixels, view: int = 0) -> Tensor:
        """A view derives from the image alone, so that every seed and arm shares it."""
        device = Device.find(self.precision)
        device.place(network).eval()
        weights = digest_bytes(
            b"".join(own.flatten()[:64].cpu().numpy().tobytes() for own in network.backbone.parameters())
        )
        keys = [(weights, self.pixels, device, view, digest_bytes(image.tobytes())) for image in pixels]
        new = np.array([*{key: row for row, key in enumerate(keys) if key not in _kept}.values()], int)
        for start in range(0, len(new), _BATCH):
            # Every batch is full, so that an image's features do not depend on which batch it falls in.
            rows = np.resize(new[start : start + _BATCH], _BATCH).tolist()
            images = to_signed(device.hold(pixels[rows]))
            if view:
                streams = (random_stream(view, "view", keys[row][-1]) for row in rows)
                images = torch.cat([*map(augment.standard, images.split(1), streams, strict=True)])
            with device.autocast():
                _kept.update(zip((keys[row] for row in rows), network.describe(images).cpu(), strict=True))
        features = torch.stack([_kept[key] for key in keys])
        while len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
        return features.to(device.where)


class Probe(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, backbone: Any, pixels: int, classes: int) -> None:
        super().__init__()
        self.backbone, self.pixels = backbone.eval(), pixels
        width = backbone.network.num_features * (2 + bool(getattr(backbone.network, "num_prefix_tokens", 0)))
        self.head = nn.Linear(width, classes)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(()))

    def describe(self, images: Tensor) -> Tensor:
        """The mean and the maximum over places, which a small subject survives, and any class token."""
        network, own = self.backbone.network, self.backbone
        images = F.interpolate(images, self.pixels, mode="bicubic", antialias=images.shape[2] > self.pixels)
        maps = network.forward_features((images - own.mean) / own.std).float()
        if maps.ndim == 4:
            maps = maps.flatten(1, 2) if getattr(network, "output_fmt", "") == "NHWC" else maps.flatten(2).mT
        prefix = getattr(network, "num_prefix_tokens", 0)
        places = maps[:, prefix:]
        return torch.cat([places.mean(1), places.amax(1), *[maps[:, 0]] * bool(prefix)], 1)

    def judge(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            logits: Tensor = self.head((features - self.centre) / self.spread)
        return logits

    def forward(self, images: Tensor) -> Tensor:
        return self.judge(self.describe(images))
