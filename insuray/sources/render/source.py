"""Rendered images as a source: the parallel vision of Zhai et al."""

from collections.abc import Sequence

import numpy as np

from insuray.data.images import Images
from insuray.hashing import random_stream
from insuray.sources.render.camera import photograph
from insuray.sources.render.series import weaknesses
from insuray.sources.render.shots import Shots
from insuray.sources.source import Inputs, Source
from insuray.store.steps import Output


class Render(Source, Shots):
    kind: str = "render"
    feedback: bool = False
    """From the second turn on, draw more of the poses that a classifier of the earlier turns gets wrong."""

    def baselines(self) -> dict[str, Source]:
        uniform = {"uniform": self.model_copy(update={"feedback": False})} if self.feedback else {}
        return {**super().baselines(), **uniform}

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        self.require(classes, made)
        if self.background == "real" and not set(self.negatives(classes)) & set(seen):
            raise ValueError(
                "has no real backgrounds: it sees no class that draws look_alike or nothing. "
                "Set its background to procedural"
            )
        if self.feedback and not self.subjects(made):
            raise ValueError("draws nothing whose pose could matter. Turn its feedback off")

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        labels, size = inputs.real.of(inputs.classes).labels, inputs.real.pixels.shape[1]
        behind = inputs.real.of(self.negatives(inputs.every_class))
        real = self.background in ("auto", "real") and len(behind) > 0
        rng = random_stream(inputs.seed, "render", turn)
        shots = self.shoot(
            labels.tolist(), inputs.every_class, real, rng, weaknesses(fitted) if fitted else {}
        )
        pictures = list(photograph(shots, size, behind.pixels))
        origins = ["" if picture.behind is None else behind.ids[picture.behind] for picture in pictures]
        marks = None
        if inputs.real.marks is not None:
            marks = np.stack([picture.marks() for picture in pictures])[..., : inputs.real.marks.shape[3]]
        return Images(
            np.stack([picture.pixels for picture in pictures]), labels, np.array(origins, str), marks
        )
