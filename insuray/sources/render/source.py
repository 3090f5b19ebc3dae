"""Rendered images as a source: the parallel vision of Zhai et al."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from insuray.data.images import Images
from insuray.hashing import random_stream
from insuray.sources.render.camera import photograph
from insuray.sources.render.series import weaknesses
from insuray.sources.render.shots import FAULTS, Shots
from insuray.sources.source import Inputs, Source
from insuray.store.steps import Output

_WHOLE = {"scale": "0.05 to 0.4", "length": "10 to 40", "position": "0 to 0.4", "clutter": 0.5}
_CLOSE = {
    "scale": "0.7 to 1.2",
    "angle": "-8 to 8",
    "position": "0 to 0.1",
    "tilt": "-30 to 30",
    "double": 0.0,
    "blur": "0 to 3",
}


class Render(Source, Shots):
    kind: str = "render"
    feedback: bool = False
    """From the second turn on, draw more of the poses that a classifier of the earlier turns gets wrong."""
    framing: Literal["as_set", "auto"] = Field("as_set", exclude_if=lambda framing: framing == "as_set")
    """`auto` sets the spans by what the classes are: close-ups if one is a fault, and else whole strings."""

    def framed(self, classes: Sequence[str]) -> Render:
        if self.framing == "as_set":
            return self
        words = {
            word for things in self.things(classes).values() for thing in things for word in thing.split()
        }
        if not words & {*FAULTS, "fault"}:
            return self.model_copy(update=_WHOLE)
        # What lies beside a fault, and was cut as its negative, is the intact string.
        draws = dict.fromkeys(self.negatives(classes), ("insulator",)) | self.draws
        return self.model_copy(update=_CLOSE | {"draws": draws})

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
        own = self.framed(inputs.every_class)
        behind = inputs.real.of(own.negatives(inputs.every_class))
        real = self.background in ("auto", "real") and len(behind) > 0
        rng = random_stream(inputs.seed, "render", turn)
        shots = own.shoot(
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
