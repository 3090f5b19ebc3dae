"""A detector's box and mask AP, by the rules and the code of COCO."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from insuray.data.images import Rows
from insuray.evaluation.metrics import Answers, Floats, Metric, Predicted
from insuray.store.steps import Output

MOST_DETECTIONS = 32
_KINDS, _THRESHOLDS = ("bbox", "segm"), 10
_FOUND = np.dtype(
    [
        ("label", np.uint8),
        ("objects", np.uint8),
        ("scores", np.float32, MOST_DETECTIONS),
        ("boxes", np.float32, (MOST_DETECTIONS, 4)),
        ("hits", np.bool_, (len(_KINDS), _THRESHOLDS, MOST_DETECTIONS)),
    ]
)
"""What was found in one image. AP follows from it for any set of images. Unused places have a score of 0."""


class Objects(NamedTuple):
    """Those of one image, true or detected. Detections come best first."""

    boxes: NDArray[np.float32]
    masks: NDArray[np.bool_]
    scores: NDArray[np.float32]


def match(detected: Sequence[Objects], truth: Sequence[Objects], labels: Rows) -> NDArray[np.void]:
    """Pair detections with objects at each IoU threshold. `labels` are the classes given to whole images."""
    found = np.zeros(len(truth), _FOUND)
    found["label"], found["objects"] = labels, [len(own.boxes) for own in truth]
    for row, own in zip(found, detected, strict=True):
        row["scores"][: len(own.scores)], row["boxes"][: len(own.scores)] = own.scores, own.boxes
    with contextlib.redirect_stdout(io.StringIO()):
        sets = _as_coco(truth), _as_coco(detected)
        for kind, name in enumerate(_KINDS):
            evaluation = _evaluation(name, *sets)
            evaluation.evaluate()
            for image in filter(None, evaluation.evalImgs):
                found["hits"][image["image_id"], kind, :, : len(image["dtIds"])] = image["dtMatches"] > 0
    return found


@dataclass(frozen=True)
class DetectionAnswers(Answers):
    """Tiles are also scored as a classifier's images are, by whether anything was found in them."""

    metrics: ClassVar[tuple[Metric, ...]] = (*Answers.metrics, "box_ap", "box_map", "mask_ap", "mask_map")

    def read(self, output: Output) -> Predicted:
        return output["found"]

    def score(self, predicted: Predicted) -> Floats:
        return np.concatenate([super().score(predicted), np.mean([*map(_precisions, predicted)], axis=0)])

    def score_without_each_group(self, predicted: Predicted) -> Floats:
        groups = range(self.group_count)
        rests = [[_precisions(row[self.groups != group]) for group in groups] for row in predicted]
        return np.concatenate([super().score_without_each_group(predicted), np.mean(rests, axis=0).T])

    def labels(self, predicted: Predicted) -> Predicted:
        return predicted["label"]

    def resolution(self, metric: Metric) -> float:
        if metric in Answers.metrics:
            return super().resolution(metric)
        return 1 / max(1, int(self.support[self.positive]))


def _precisions(found: NDArray[Any]) -> list[float]:
    """For boxes and then masks: AP at an IoU of 0.5, and its mean from 0.5 to 0.95. Without objects, 0."""
    used, precisions = found["scores"] > 0, []
    # COCO pools the detections of all images, so they can be handed over as those of one.
    order = np.argsort(-found["scores"][used], kind="stable")
    for hits in found["hits"].transpose(1, 2, 0, 3):
        evaluation = _evaluation("bbox")
        evaluation.params.imgIds, evaluation.params.maxDets = [0], [len(order)]
        evaluation._paramsEval = evaluation.params
        matches = hits[:, used][:, order]
        pooled = {"dtScores": found["scores"][used][order], "dtMatches": matches, "dtIgnore": matches & False}
        evaluation.evalImgs = [pooled | {"gtIgnore": np.zeros(int(found["objects"].sum()))}]
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation.accumulate()
        by_threshold = evaluation.eval["precision"].clip(0).reshape(_THRESHOLDS, -1).mean(axis=1)
        precisions += [by_threshold[0], by_threshold.mean()]
    return precisions


def _evaluation(kind: str, truth: COCO | None = None, detected: COCO | None = None) -> Any:
    evaluation = COCOeval(truth, detected, kind)
    evaluation.params.catIds, evaluation.params.areaRng = [1], evaluation.params.areaRng[:1]
    return evaluation


def _as_coco(images: Sequence[Objects]) -> COCO:
    annotations: list[dict[str, object]] = []
    for image, own in enumerate(images):
        for (left, top, right, bottom), mask, score in zip(*own, strict=True):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": 1,
                    "bbox": [float(side) for side in (left, top, right - left, bottom - top)],
                    "segmentation": rle.encode(np.asfortranarray(mask, np.uint8)),
                    "score": float(score),
                    "area": 1,
                    "iscrowd": 0,
                }
            )
    sizes = [own.masks.shape[1:] for own in images]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": at, "height": height, "width": width} for at, (height, width) in enumerate(sizes)],
        "categories": [{"id": 1}],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
