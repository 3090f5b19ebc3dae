"""Tables on single test images: those that each arm's synthetic images fixed and broke, with thumbnails."""

from functools import lru_cache

import cv2
import numpy as np
import pandas as pd

from insuray.data.decoding import resize
from insuray.evaluation.scorebook import Scorebook
from insuray.results.scoring import tested_rows
from insuray.study.arms import Arm
from insuray.study.plan import Plan
from insuray.study.run import Run

_EACH_WAY, _MOST_THUMBNAILS, _LARGEST = 10, 1500, 96


def change_tables(run: Run, plan: Plan, book: Scorebook, first: Arm | None) -> dict[str, pd.DataFrame]:
    """If there are too many images to keep a thumbnail of each, the `first` arm's are among those kept."""
    dataset, found = run.study.dataset, []
    judged = [
        (arm.name, arm.without_source().name)
        for arm in sorted(plan.arms, key=lambda arm: arm is not first)
        if arm.settings
    ]
    for test_set in book.answers:

        @lru_cache(maxsize=32)
        def right(
            arm: str, test_set: str = test_set
        ) -> dict[int, np.ndarray[tuple[int], np.dtype[np.float64]]]:
            truth = book.answers[test_set]
            return {
                seed: (truth.labels(own) == truth.targets).mean(axis=0)
                for seed, own in book.predicted[arm, test_set].items()
            }

        rows = tested_rows(run.study, test_set)
        for arm, baseline in judged:
            own, other = right(arm), right(baseline)
            if seeds := own.keys() & other.keys():
                change = np.mean([own[seed] - other[seed] for seed in seeds], axis=0)
                for sign in (1, -1):
                    moved = np.flatnonzero(sign * change > 0)
                    most = moved[np.argsort(-sign * change[moved], kind="stable")[:_EACH_WAY]]
                    found += [
                        (arm, test_set, *pair)
                        for pair in zip(rows[most].tolist(), change[most].tolist(), strict=True)
                    ]
    changes = pd.DataFrame(found, columns=["arm", "test_set", "row", "change"])
    thumbnails, shelf = (
        [],
        max((trial.training.real for trial in plan.trials.values()), key=lambda own: own.size).shelf,
    )
    for row in changes["row"].unique()[:_MOST_THUMBNAILS]:
        pixels = run.shelves[shelf].pixels[row]
        small = resize(pixels, min(len(pixels), _LARGEST))[..., ::-1]
        thumbnails.append(
            (
                dataset.items[row].image,
                cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes(),
            )
        )
    return {
        "changes": changes.join(dataset.table[["image", "label"]], on="row")[
            ["arm", "test_set", "image", "label", "change"]
        ],
        "thumbnails": pd.DataFrame(thumbnails, columns=["image", "jpeg"]),
    }
