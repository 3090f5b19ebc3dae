"""A pretrained backbone that is left as it is, under a linear head. Trials share its features."""

import math
from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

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

_BATCH, _MOST_BYTES, _ENOUGH = 4, 1e9, 1000
_SHARPNESS = 6
"""Between the mean over places, at 0, and their maximum."""
_kept: OrderedDict[tuple[object, ...], Tensor] = OrderedDict()
"""The features that this process has computed. Workers are reused, so most trials find theirs here."""


class Frozen(Classifier):
    model: str = "frozen"
    lr: float = Field(1e-2, gt=0)
    backbone: str = "dinov2"
    """One of the backbones that `model` takes, or `timm/NAME`."""
    places: bool = True
    """Whether the head also judges each place. Without, it is the usual one on the whole image's features."""
    pixels: int = Field(112, ge=32, le=1024)
    """Smaller images are enlarged to this side."""
    views: int = Field(4, ge=1, le=64)
    """With `augment: standard`, the most of each real image that there are, itself included."""
    penalty: float = Field(8, ge=0)
    """On the squares of the head's weights, shared out over the real images."""
    weights: Location | None = None

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        side, name = max(size, self.pixels), architecture(self.backbone).timm_name
        backbone = create(name, num_classes=0, **sized(self.backbone, side))
        if pretrained:
            backbone.load_state_dict(as_tensors(pretrained))
        return Probe(backbone, side, classes, self.places)

    def check(self, size: int) -> None:
        if max(size, self.pixels) < (least := architecture(self.backbone).smallest_size):
            raise UserError(f"{self.backbone} needs classifier.pixels of {least} or more.")

    def seconds_per_image(self, size: int) -> float:
        return architecture(self.backbone).seconds_at_80 * (max(size, self.pixels) / 80) ** 2

    def passes(self, real: int, synthetic: int, scored: int) -> float:
        """A pass with no gradients is a third of one. Most real images are known to a worker already."""
        return 20 + (synthetic + (real * self._views(real) + scored) / 8) / 3

    def pretrained_weights(self, size: int) -> Weights | None:
        remedy = "Set classifier.weights to a folder that holds them."
        return backbone_weights(self.backbone, self.weights, max(size, self.pixels), remedy)

    def fit(self, network: Any, lesson: Lesson) -> Iterator[float]:
        pixels, real = lesson.images.pixels, lesson.n_real
        views = [self._features(network, pixels[:real], view) for view in range(1, self._views(real))]
        features = torch.cat([*views, self._features(network, pixels)])
        targets = np.concatenate([*[lesson.targets[:real]] * len(views), lesson.targets])
        network.head.prepare(features[: min(real, _ENOUGH)].float(), lesson.positive)
        answers = torch.tensor(targets, device=features.device)

        def loss(rows: Tensor) -> Tensor:
            fit = F.cross_entropy(network.head(features[rows]), answers[rows])
            return fit + self.penalty / real * torch.sum(network.head.weight**2)

        return minimise(
            loss, network.head, self, lesson._replace(targets=targets, n_real=real * self._views(real))
        )

    @torch.no_grad()
    def answer(self, network: Any, images: Images, targets: Rows) -> Output:
        parts = np.split(images.pixels, range(256, len(images), 256))
        logits = torch.cat([network.head(self._features(network, part)) for part in parts])
        return {"scores": logits.softmax(1).cpu().numpy()}

    def _views(self, real: int) -> int:
        """Beyond a few thousand, more views teach a linear head nothing."""
        return min(self.views, -(-2 * _ENOUGH // real)) if self.augment == "standard" else 1

    @torch.no_grad()
    def _features(self, network: Probe, pixels: Pixels, view: int = 0) -> Tensor:
        """A view derives from the image alone, so that every seed and arm shares it."""
        device = Device.find(self.precision)
        device.place(network).eval()
        sample = torch.cat([own.flatten()[:64] for own in network.backbone.parameters()])
        maker = digest_bytes(sample.cpu().numpy().tobytes()), network.side, self.places, device, view
        keys = [(maker, digest_bytes(image.tobytes())) for image in pixels]
        new = np.array([*{key: row for row, key in enumerate(keys) if key not in _kept}.values()], int)
        for start in range(0, len(new), _BATCH):
            # Every batch is full, so that an image's features do not depend on which batch it falls in.
            rows = np.resize(new[start : start + _BATCH], _BATCH).tolist()
            images = to_signed(device.hold(pixels[rows]))
            if view:
                streams = (random_stream(view, "view", keys[row][1]) for row in rows)
                images = torch.cat([*map(augment.standard, images.split(1), streams, strict=True)])
            with device.autocast():
                _kept.update(
                    zip((keys[row] for row in rows), network.describe(images).half().cpu(), strict=True)
                )
        for key in keys:
            _kept.move_to_end(key)
        features = torch.stack([_kept[key] for key in keys])
        while len(_kept) * features[0].nbytes > _MOST_BYTES:
            _kept.popitem(last=False)
        return features.to(device.where)


class Probe(nn.Module):
    def __init__(self, backbone: Any, side: int, classes: int, places: bool) -> None:
        super().__init__()
        self.backbone, self.side, self.places = backbone.eval(), side, places
        self.head = Head(backbone.network.num_features, classes)

    def describe(self, images: Tensor) -> Tensor:
        """By image, place and channel. The first place is the whole: the class token, or else the mean."""
        network, own = self.backbone.network, self.backbone
        if images.shape[2] < self.side:
            images = F.interpolate(images, self.side, mode="bicubic")
        maps: Tensor = network.forward_features((images - own.mean) / own.std)
        if maps.ndim == 4:
            maps = maps.flatten(1, 2) if getattr(network, "output_fmt", "") == "NHWC" else maps.flatten(2).mT
        prefix = getattr(network, "num_prefix_tokens", 0)
        whole = maps[:, :1] if prefix else maps.mean(1, keepdim=True)
        return torch.cat([whole, maps[:, prefix:]], 1) if self.places else whole

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.head(self.describe(images))
        return logits


class Head(nn.Module):
    """Judges the whole image, and adds the evidence of the places that most show each class.

    So a thin string counts in full, however little of the image it fills.
    """

    centre: Tensor
    gain: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        # The first of each pair is for the whole, and the second for a place.
        self.weight, self.bias = (
            nn.Parameter(torch.zeros(2, classes, width)),
            nn.Parameter(torch.zeros(classes)),
        )
        self.register_buffer("centre", torch.zeros(2, 1, width))
        self.register_buffer("gain", torch.ones(classes, 1))

    def prepare(self, features: Tensor, positive: int | None) -> None:
        """Of two classes, the negative one is only the lack of the positive."""
        self.centre[0], self.centre[1] = features[:, 0].mean(0), features.mean((0, 1))
        self.gain.fill_(1 / (float((features - self.centre[1]).std()) * features.shape[2] ** 0.25 + 1e-6))
        if positive is not None and len(self.gain) == 2:
            self.gain[1 - positive] = 0

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            features, weight = features.float(), self.weight * self.gain
            offsets = -(weight * self.centre).sum(2)
            logits = F.linear(features[:, 0], weight[0], offsets[0] + self.bias)
            if places := features.shape[1] - 1:
                evidence = F.linear(features, weight[1], offsets[1])[:, 1:] * _SHARPNESS
                logits = logits + (evidence.logsumexp(1) - math.log(places)) / _SHARPNESS
            return logits
