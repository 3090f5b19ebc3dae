"""Shows a classifier a photo: whole if it is like those it learnt from, and otherwise tile by tile."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from insuray.data.decoding import Pixels, decode, dimensions, resize, unreadable
from insuray.data.frames import BLACK, shown
from insuray.data.images import Box
from insuray.errors import UserError
from insuray.handover.models import Trained

_AT_ONCE, _MOST_MARKS = 256, 20


class Finding(NamedTuple):
    file: Path
    places: list[Box]
    """Empty if it was seen whole."""
    probabilities: NDArray[np.float32]
    """By place and class."""

    def marks(self, sought: int, threshold: float) -> list[tuple[Box, float]]:
        """The places above the threshold, from the highest, less those that overlap a higher one."""
        scores, marks = self.probabilities[:, sought], list[tuple[Box, float]]()
        for row in np.argsort(-scores, kind="stable").tolist() if self.places else ():
            if scores[row] <= threshold or len(marks) == _MOST_MARKS:
                break
            if not (shown([box for box, _ in marks], np.array([self.places[row]])) > 0.2).any():
                marks.append((self.places[row], float(scores[row])))
        return marks


def scan(model: Trained, files: Iterable[Path], refused: dict[Path, str]) -> Iterator[Finding]:
    """A finding for each file in turn, or else an entry in `refused`. One photo is held at a time."""
    placed: dict[Path, list[Box]] = {}

    def views() -> Iterator[tuple[Path, Pixels]]:
        for file in files:
            try:
                scans = model.scale.scans(*dimensions(file) or (0, 0))
                if (photo := decode(file, 0 if scans else model.size)) is None:
                    raise unreadable([file])
            except UserError as error:
                refused[file] = str(error)
                continue
            placed[file] = _without_padding(photo, model.scale.places(*photo.shape[1::-1])) if scans else []
            for part in [photo[box.region] for box in placed[file]] or [photo]:
                yield file, resize(part, model.size)

    def answers() -> Iterator[tuple[Path, NDArray[np.float32]]]:
        for batch in itertools.batched(views(), _AT_ONCE, strict=False):
            owners, pixels = zip(*batch, strict=True)
            yield from zip(owners, model.predict(np.stack(pixels)), strict=True)

    for file, own in itertools.groupby(answers(), lambda answer: answer[0]):
        yield Finding(file, placed.pop(file), np.stack([probabilities for _, probabilities in own]))


def _without_padding(photo: Pixels, places: list[Box]) -> list[Box]:
    """Training never saw tiles that are largely black."""
    steps = [max(1, min(box.width, box.height) // 8) for box in places]
    black = [
        (photo[box.region][::step, ::step].max(axis=2) <= BLACK).mean()
        for box, step in zip(places, steps, strict=True)
    ]
    return [box for box, share in zip(places, black, strict=True) if share <= min(black) + 0.2]
