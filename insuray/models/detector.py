"""Mask R-CNN in a classifier's place: it is trained on tiles, and also scored by what it finds in them."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, model_validator
from torch import Tensor, nn

from insuray.data.files import read_bytes
from insuray.data.images import Images, Pixels, Rows
from insuray.data.marks import boxes_of
from insuray.errors import UserError
from insuray.evaluation.detection import DetectionAnswers, Objects, match
from insuray.evaluation.metrics import Answers
from insuray.hashing import digest_bytes, random_stream
from insuray.models.backbones import BACKBONES, backbone_weights
from insuray.models.classifier import Classifier, Weights
from insuray.settings import Location
from insuray.store.steps import Output
from insuray.training import augment
from insuray.training.classifier import Lesson, minimise
from insuray.training.device import Device, to_pixels, to_signed

_SECONDS_AT_64 = {"small": 0.0035, "resnet18": 0.004, "resnet50": 1.0}


class Detector(Classifier):
    model: str = "mask_rcnn"
    steps: int = Field(300, ge=1, le=1_000_000)
    batch_size: int = Field(8, ge=2, le=4096)
    lr: float = Field(5e-3, gt=0)
    precision: Literal["float32"] = "float32"
    """Box coordinates need it."""
    cuda_graph: Literal[False] = Field(False, exclude=True)
    """Its shapes change from step to step."""
    backbone: Literal["small", "resnet18", "resnet50"] = "resnet18"
    pretrained: bool = True
    weights: Location | None = None
    coco: Location | None = None
    """torchvision's file of COCO weights for `maskrcnn_resnet50_fpn`."""
    detects: ClassVar[bool] = True
    answers: ClassVar[type[Answers]] = DetectionAnswers

    @model_validator(mode="after")
    def _coco_fits(self) -> Self:
        if self.coco and self.backbone != "resnet50":
            raise ValueError("has coco weights, which fit only the backbone resnet50")
        return self

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        from insuray.models import rcnn  # torchvision takes seconds to import.

        if self.backbone == "resnet50":
            return rcnn.published(size, pretrained)
        return rcnn.light(size, self.backbone, pretrained)

    def check(self, size: int) -> None:
        if size < 32:
            raise UserError(f"mask_rcnn leaves too few pixels at data.size {size}. Set it to 32 or more.")

    def seconds_per_image(self, size: int) -> float:
        return _SECONDS_AT_64[self.backbone] * (0.7 + 0.3 * (size / 64) ** 2)

    def pretrained_weights(self, size: int) -> Weights | None:
        if self.coco:
            return Weights(["coco", digest_bytes(read_bytes(self.coco))], self._read_coco)
        wanted = self.pretrained and self.backbone in BACKBONES
        return backbone_weights(self.backbone, self.weights, size) if wanted else None

    def fit(self, network: Any, lesson: Lesson) -> Iterator[float]:
        device, rng = Device.find(self.precision), random_stream(lesson.seed, "augment")
        layers = device.hold(lesson.images.layers)
        network.positive.fill_(lesson.positive)

        def loss(rows: Tensor) -> Tensor:
            batch = to_signed(layers[rows])
            if self.augment == "standard":  # Turning an object would loosen its box.
                batch = augment.standard(batch, rng, degrees=0)
            truth = _truth(
                to_pixels(batch[:, 3:].sign()), lesson.targets[rows.cpu().numpy()] == lesson.positive
            )
            targets = [
                {
                    "boxes": torch.tensor(own.boxes, device=device.where),
                    "masks": torch.tensor(own.masks, device=device.where).byte(),
                    "labels": torch.ones(len(own.boxes), dtype=torch.int64, device=device.where),
                }
                for own in truth
            ]
            return torch.stack([*network.detector(list(batch[:, :3]), targets).values()]).sum()

        return minimise(loss, network, self, lesson)

    @torch.no_grad()
    def answer(self, network: Any, images: Images, targets: Rows) -> Output:
        device, was_training = Device.find(self.precision), network.training
        device.place(network).eval()
        scores, detected = [], []
        for batch in device.hold(images.pixels).split(16):
            found = network.detector(list(to_signed(batch)))
            scores.append(network.probabilities(found).cpu().numpy())
            for own in found:
                parts = own["boxes"], own["masks"][:, 0] > 0.5, own["scores"]
                detected.append(Objects(*(part.cpu().numpy() for part in parts)))
        network.train(was_training)
        assert images.marks is not None
        truth, probabilities = _truth(images.marks, targets == int(network.positive)), np.concatenate(scores)
        return {"scores": probabilities, "found": match(detected, truth, probabilities.argmax(axis=1))}

    def _read_coco(self) -> Output:
        try:
            weights = torch.load(str(self.coco), map_location="cpu", weights_only=True)
            if "roi_heads.mask_predictor.conv5_mask.weight" not in weights:
                raise ValueError("it holds no Mask R-CNN")
            return {name: value.numpy() for name, value in weights.items()}
        except Exception as error:  # A file can fail to load in many ways.
            raise UserError(
                f"Cannot load classifier.coco, {self.coco}. It should be of maskrcnn_resnet50_fpn."
            ) from error


def _truth(marks: Pixels, positive: NDArray[np.bool_]) -> list[Objects]:
    """An object's mask is the subject inside its box. The box of a negative tile holds no object."""
    truth = []
    for own, counts in zip(marks, positive, strict=True):
        boxes = boxes_of(own) if counts else []
        masks = np.zeros((len(boxes), *own.shape[:2]), bool)
        for mask, box in zip(masks, boxes, strict=True):
            mask[box.region] = own[box.region][..., 0] > 0
        truth.append(
            Objects(np.array(boxes, np.float32).reshape(-1, 4), masks, np.ones(len(boxes), np.float32))
        )
    return truth
