"""torchvision's Mask R-CNN, for one class of object: the published size, and two that fit a laptop."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN, faster_rcnn, mask_rcnn, maskrcnn_resnet50_fpn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import Conv2dNormActivation, MultiScaleRoIAlign

from insuray.evaluation.detection import MOST_DETECTIONS
from insuray.models.backbones import FrozenStages
from insuray.store.steps import Output
from insuray.training.device import as_tensors

_WIDTH, _HIDDEN, _POOLED = 32, 128, 5
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Rcnn(nn.Module):
    """As a classifier, it gives the positive class the score of its best detection."""

    positive: Tensor

    def __init__(self, detector: MaskRCNN) -> None:
        super().__init__()
        self.detector = detector
        self.register_buffer("positive", torch.tensor(0))

    def forward(self, images: Tensor) -> Tensor:
        return self.probabilities(self.detector(list(images))).clamp(min=1e-12).log()

    def probabilities(self, detections: Sequence[dict[str, Tensor]]) -> Tensor:
        best = torch.stack([own["scores"][:1].sum() for own in detections])[:, None]
        return torch.where(torch.arange(2, device=best.device) == self.positive, best, 1 - best)


def light(size: int, backbone: str, pretrained: Output | None) -> Rcnn:
    """It looks at one map, an eighth of the image's size, and its heads are narrow."""
    if backbone == "small":
        widths = (3, 1), (16, 2), (32, 2), (32, 1), (64, 2), (64, 1)
        body: nn.Module = nn.Sequential(
            *(
                Conv2dNormActivation(before, after, stride=stride)
                for (before, _), (after, stride) in itertools.pairwise(widths)
            ),
            Conv2dNormActivation(64, _WIDTH),
        )
    else:
        narrowing = Conv2dNormActivation(128, _WIDTH), Conv2dNormActivation(_WIDTH, _WIDTH)
        body = nn.Sequential(_Pretrained(backbone, (2,), pretrained), *narrowing)
    body.out_channels = _WIDTH  # type: ignore[assignment]
    return Rcnn(
        MaskRCNN(
            body,
            min_size=size,
            max_size=size,
            image_mean=[0] * 3,
            image_std=[1] * 3,
            size_divisible=8,
            rpn_anchor_generator=AnchorGenerator(((0.35 * size, 0.65 * size),), ((0.4, 1, 2.5),)),
            rpn_pre_nms_top_n_train=100,
            rpn_pre_nms_top_n_test=100,
            rpn_post_nms_top_n_train=16,
            rpn_post_nms_top_n_test=16,
            rpn_batch_size_per_image=64,
            box_roi_pool=MultiScaleRoIAlign(["0"], _POOLED, 1),
            box_head=faster_rcnn.TwoMLPHead(_WIDTH * _POOLED**2, _HIDDEN),
            box_predictor=faster_rcnn.FastRCNNPredictor(_HIDDEN, 2),
            box_batch_size_per_image=16,
            box_detections_per_img=MOST_DETECTIONS,
            mask_roi_pool=MultiScaleRoIAlign(["0"], 7, 1),
            mask_head=mask_rcnn.MaskRCNNHeads(_WIDTH, [_WIDTH], 1),
            mask_predictor=mask_rcnn.MaskRCNNPredictor(_WIDTH, _WIDTH // 2, 2),
        )
    )


def published(size: int, pretrained: Output | None) -> Rcnn:
    """ResNet50 with a feature pyramid. `pretrained` is of the backbone, or of a whole detector."""
    detector = maskrcnn_resnet50_fpn(
        weights_backbone=None,
        num_classes=2,
        min_size=size,
        max_size=size,
        image_mean=[2 * mean - 1 for mean in _MEAN],
        image_std=[2 * std for std in _STD],
        box_detections_per_img=MOST_DETECTIONS,
    )
    own = detector.state_dict()
    given = {
        name.replace("network.", "backbone.body."): value
        for name, value in as_tensors(pretrained or {}).items()
    }
    fitting = {
        name: value
        for name, value in given.items()
        if "predictor" not in name or value.shape == own[name].shape
    }
    detector.load_state_dict(fitting, strict=False)
    return Rcnn(detector)


class _Pretrained(FrozenStages):
    def forward(self, images: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(images)[0]
