"""Slides the reader's model along lines, and spells out what it sees."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Pixels
from insuray.thermal.alphabet import BLANKS, CLASSES, DIGITS, SYMBOLS
from insuray.thermal.strips import WINDOW, Line, strip

BUNDLED = Path(__file__).with_name("model")
_CHARACTERS = [SYMBOLS[name] for name in CLASSES if name not in BLANKS]
_GLYPHS = [at for at, name in enumerate(CLASSES) if name not in BLANKS]
_NUMERIC = np.isin(_CHARACTERS, [*DIGITS, ".", "-"])
_MINUS = _CHARACTERS.index("-")
_FAINTEST = np.where(np.isin(_CHARACTERS, [*DIGITS, "a"]), 0.45, 0.7)
"""Marks of one or two strokes are the ones that a scene can fake."""
_LONGEST = 4000
"""The columns of the strips that are read at once."""


class Glyph(NamedTuple):
    character: str
    centre: float
    probability: float


class Spelling(NamedTuple):
    line: Line
    glyphs: list[Glyph]
    places: NDArray[np.float64]
    strays: NDArray[np.float32]
    """At each place, the probability of a digit, point or sign that is not among the glyphs."""


def is_speller(folder: Path) -> bool:
    """Whether the folder is an export of the `reader` sweep."""
    card = folder / "model.json"
    about = json.loads(card.read_bytes()) if card.is_file() else {}
    return tuple(about.get("classes", ())) == CLASSES and about["classifier"]["model"] == "sliding"


class Speller:
    def __init__(self, folder: Path = BUNDLED) -> None:
        self.content = (folder / "model.onnx").read_bytes()
        self._threads = threading.local()

    def spell(self, picture: Pixels, lines: Sequence[Line]) -> list[Spelling]:
        strips = [strip(picture, line) for line in lines]
        if not strips:
            return []
        starts = np.cumsum([0, *(own.shape[1] for own in strips)]) // 2
        probabilities = self._probabilities(np.hstack(strips))
        return [
            _spelling(line, probabilities[start : end - WINDOW // 2 + 1])
            for line, start, end in zip(lines, starts, starts[1:], strict=False)
        ]

    def _probabilities(self, strips: Pixels) -> NDArray[np.float32]:
        """Of each glyph, in the window that starts at every other column."""
        if not hasattr(self._threads, "network"):
            self._threads.network = cv2.dnn.readNetFromONNX(np.frombuffer(self.content, np.uint8))
        parts = []
        for start in range(0, strips.shape[1] - WINDOW + 1, _LONGEST):
            part = strips[:, start : start + _LONGEST + WINDOW - 2]
            self._threads.network.setInput(cv2.dnn.blobFromImage(part, 1 / 127.5, mean=(127.5,) * 3))
            parts.append(self._threads.network.forward().reshape(-1, len(CLASSES)))
        odds = np.exp((logits := np.concatenate(parts)) - logits.max(axis=1, keepdims=True))
        return np.asarray(odds[:, _GLYPHS] / odds.sum(axis=1, keepdims=True))


def _spelling(line: Line, probabilities: NDArray[np.float32]) -> Spelling:
    places = line.left + 2 * line.step * np.arange(len(probabilities))
    kinds, best = probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1)
    unexplained, taken, glyphs = probabilities * _NUMERIC, set[int](), []
    for column in sorted(np.flatnonzero(best > _FAINTEST[kinds]).tolist(), key=lambda column: -best[column]):
        if column in taken:
            continue
        kind, near = kinds[column], slice(max(0, column - 1), column + 2)
        centre = probabilities[near, kind] @ places[near] / probabilities[near, kind].sum()
        glyphs.append(Glyph(_CHARACTERS[kind], float(centre), float(best[column])))
        unexplained[near, kind] = 0
        # A glyph is seen in up to three columns running, and the end of a wide one can look like a dash.
        for far in (far for far in (column - 2, column + 2) if 0 <= far < len(kinds)):
            taken.add(between := (column + far) // 2)
            if _CHARACTERS[kind] in "~-" or (kinds[far] == kinds[between] == kind and best[between] > 0.5):
                taken.add(far)
                unexplained[[between, far], _MINUS if _CHARACTERS[kind] in "~-" else kind] = 0
    return Spelling(line, sorted(glyphs, key=lambda glyph: glyph.centre), places, unexplained.max(axis=1))
