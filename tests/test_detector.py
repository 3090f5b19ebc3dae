import contextlib
import io

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.cocoeval import COCOeval
from support import DCGAN, write_strips

from insuray.data.images import Images, load_images
from insuray.data.marks import boxes_of, load_marks
from insuray.data.reading import Reader
from insuray.evaluation import detection
from insuray.evaluation.detection import DetectionAnswers, Objects, match
from insuray.models.detector import Detector
from insuray.sources.classical import Classical
from insuray.sources.paste import Paste
from insuray.sources.source import Inputs

CLASSES = "background", "missing_disc"


@pytest.fixture
def detecting(lab):
    strips = write_strips(lab.folder / "strips")
    model = "classifier={model: mask_rcnn, backbone: small, steps: 3, batch_size: 4}"
    return f"data.path={strips}", "data.size=32", "mix.real=all", model


@pytest.fixture
def tiles(tmp_path, store):
    items = Reader(store, tiled=True).read(write_strips(tmp_path / "strips")).items
    images = load_images(items, 48, store)
    return Inputs(
        Images(images.pixels, images.labels, images.ids, load_marks(items, 48, store)),
        images[:0], CLASSES, 0, CLASSES, "missing_disc",
    )  # fmt: skip


def objects(corners, rng):
    boxes = np.hstack([corners, corners + 10]).astype(np.float32)
    y, x = np.mgrid[:32, :32]
    masks = [(abs(x - left - 5) + abs(y - top - 5)) < 6 for left, top in corners]
    return Objects(
        boxes, np.reshape(masks, (-1, 32, 32)).astype(bool), np.sort(rng.random(len(boxes), np.float32))[::-1]
    )


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_ap_is_what_pycocotools_gives_on_the_whole_set_and_without_a_group(seed):
    rng = np.random.default_rng(seed)
    places = [rng.uniform(2, 20, (count, 2)) for count in (1, 2, 0, 1, 3, 0, 1, 1)]
    truth = [objects(own, rng) for own in places]
    guesses = [
        np.vstack([own + rng.normal(0, 1, own.shape), rng.uniform(2, 20, (rng.integers(3), 2))])
        for own in places
    ]
    detected = [objects(own, rng) for own in guesses]
    targets = np.array([len(own) > 0 for own in places], int)
    answers, found = DetectionAnswers(targets, np.arange(8) // 2, 2, 1), match(detected, truth, targets)[None]

    def coco(start):
        for kind in ("bbox", "segm"):
            with contextlib.redirect_stdout(io.StringIO()):
                scoring = COCOeval(
                    detection._as_coco(truth[start:]), detection._as_coco(detected[start:]), kind
                )
                scoring.evaluate(), scoring.accumulate(), scoring.summarize()
            yield from scoring.stats[[1, 0]]

    assert answers.score(found)[3:] == pytest.approx([*coco(0)])
    assert answers.score_without_each_group(found)[3:, 0] == pytest.approx([*coco(2)])


def test_a_detector_learns_and_is_judged_like_a_classifier(lab, detecting):
    summary = lab.run(*detecting, "classifier.steps=50", "sources.plain.degrees=0", "data.folds=2", "seeds=1")
    trials = lab.table("trials")
    assert summary.counts["failed"] == 0 and trials["test_box_ap"].mean() > 0.7
    assert "box mAP" in summary.recommendation[1] and {"box_map", "mask_ap"} < set(
        lab.table("verdicts")["metric"]
    )
    best = lab.table("detections").query("hit").nlargest(1, "score").iloc[0]
    middle = 80 + 7 * int(best["image"][7:10]) % 40
    assert abs((best["left"] + best["right"]) / 2 - middle) < 6
    assert "Detection on real test tiles" in lab.page()


def test_the_published_test_scores_generated_images_before_and_after_training_on_half(lab, detecting):
    claim = "claims=[{says: It rises, metric: box_map, test_set: generated_gain, than: 0}]"
    lab.run(*detecting, DCGAN, "protocol=paper", "self_test={images: 6, train: 50%, finetune: true}", claim)
    scores = lab.table("self_tests").query("metric == 'box_map'").groupby("test_set")["value"].mean()
    assert lab.table("claims")["effect"][0] == pytest.approx(scores["generated"] - scores["generated_before"])
    assert lab.table("verdicts").empty and "Tested on generated images" in lab.page()


@pytest.mark.parametrize(
    "source", [Paste(kind="paste"), Classical(kind="classical", degrees=0, shift=0, zoom=1.1)]
)
def test_sources_carry_the_box_and_the_mask_along(tiles, source):
    made = source.sample(tiles, {}, 0)
    red = (made.pixels[..., 0] > 200) & (made.pixels[..., 1] < 90)
    assert (red.any(axis=(1, 2)) == (made.labels == "missing_disc")).all()
    assert all(len(boxes_of(own)) == 1 for own in made.marks)
    assert (made.marks[red] > 0).mean(axis=0).min() > 0.85
    assert (made.marks != tiles.real.marks).any()


def test_pasting_leaves_its_traces_in_both_classes(tiles):
    made = Paste(kind="paste").sample(tiles, {}, 0)
    nearest = np.abs(made.pixels[:, None].astype(int) - tiles.real.pixels).mean(axis=(2, 3, 4)).min(axis=1)
    assert nearest.min() > 1


def test_coco_weights_are_optional_and_load_without_their_classes(tmp_path):
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    coco = maskrcnn_resnet50_fpn(weights_backbone=None).state_dict()
    torch.save(coco, tmp_path / "coco.pth")
    detector = Detector(backbone="resnet50", coco=tmp_path / "coco.pth")
    loaded = detector.build(64, 2, detector.pretrained_weights(64).fetch()).detector.state_dict()
    assert all(loaded[name].equal(coco[name]) for name in coco if "predictor" not in name)
    assert len(loaded["roi_heads.box_predictor.cls_score.bias"]) == 2


def test_what_a_detector_cannot_use_is_refused(lab, detecting):
    assert "needs boxes" in lab.refusal(*detecting[1:])
    assert "a sweep" in lab.refusal(*detecting, "classifier.model=[mask_rcnn, conv4]")
    assert "measure of detectors" in lab.refusal("verdicts.metric=box_map")
