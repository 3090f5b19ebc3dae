"""Tables on what the detectors of the recommended arm and its controls found."""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd

from insuray.data.images import Box
from insuray.results.pictures import outlined, small_png
from insuray.study.arms import Arm
from insuray.study.plan import Plan
from insuray.study.run import Run
from insuray.study.trials import answers_on

_SHOWN, _SURE = 10, 0.5


def detection_tables(run: Run, plan: Plan, arms: Sequence[Arm]) -> dict[str, pd.DataFrame]:
    dataset, found, views = run.study.dataset, [], []
    names = {arm.name for arm in arms if arm.classifier.detects}
    unseen = set(names)
    for arm, _, _, trial in (cell for cell in plan.cells if cell.arm.name in names):
        output = run.study.store.load(trial.name, without=("weights/",))
        for split, tiles in trial.scored.items():
            answers = answers_on(output, split)["found"][-1]
            for row, own in zip(tiles.rows, answers, strict=True):
                item, count = dataset.items[row], np.count_nonzero(own["scores"])
                assert item.box
                scale = np.tile([item.box.width, item.box.height], 2) / tiles.size
                boxes = (own["boxes"][:count] * scale + item.box[:2] * 2).tolist()
                hits = zip(boxes, own["scores"].tolist(), own["hits"][0, 0].tolist(), strict=False)
                found += [(trial.name, split, item.image, *box, score, hit) for box, score, hit in hits]
            if split == "test" and arm.name in unseen:
                unseen.remove(arm.name)
                shown = np.flatnonzero(answers["objects"])[:_SHOWN]
                pictures = outlined(run.shelves[tiles.shelf][tiles.rows[shown]], dataset.positive)
                for picture, own in zip(pictures, answers[shown], strict=True):
                    for box in own["boxes"][own["scores"] > _SURE].round().astype(int):
                        cv2.rectangle(picture, box[:2], box[2:] - 1, (255, 0, 160))
                    views.append((arm.name, small_png(picture)))
    return {
        "detections": pd.DataFrame(found, columns=["trial", "split", "image", *Box._fields, "score", "hit"]),
        "detection_views": pd.DataFrame(views, columns=["arm", "png"]),
    }
