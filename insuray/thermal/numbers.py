"""Picks the numbers out of a spelled line, with their labels and units, and leaves dates and times."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from insuray.thermal.alphabet import DIGITS, SYMBOLS
from insuray.thermal.spelling import Glyph, Spelling
from insuray.thermal.strips import Line

Unit = Literal["C", "F"]
SURE = 0.9
"""The confidence from which a value is given."""
_KEYWORDS = {SYMBOLS[name]: name for name in ("max", "min", "mean", "spot")}
_LETTERS = "aCF" + "".join(_KEYWORDS)
_SPACE, _SPACE_IN_NUMBER, _FAR = 1.15, 1.4, 5.5
"""Between the centres of two glyphs, in heights of the line."""
_NUMBER = re.compile(r"(?<![\d.])(~ ?)?(-?)\d+(\.\d+)?")
_NAME = re.compile(r"(?<=[aCFS])\d(?![\d.])")
"""As in Sp1."""
_CHAINED_TO_NEXT, _CHAINED_TO_LAST = re.compile(r"[-:./]\d| ?%"), re.compile(r"\d[-:./]$")
_UNIT = re.compile(f" ?°? ?([CF])(?![{_LETTERS}])| ?°")
_KEYWORD = re.compile(f"(?<![{_LETTERS}])(?:[aCF]?(S)|[aCF]{{0,2}}(A|[XN](?![{_LETTERS}]{{3}})))")
"""It is the middle of three letters that open a word, after at most one more, as in Tmax."""
_LABEL = re.compile(f"([{_LETTERS}<][{_LETTERS}<. ]*)[: +]*$")


@dataclass(frozen=True)
class Number:
    glyphs: Sequence[Glyph]
    line: Line
    """Just as long as the number."""
    confidence: float
    label: str | None
    """The keyword before it, or `other` for any other word."""
    degrees: bool
    unit: Unit | None

    @property
    def text(self) -> str:
        return "".join(glyph.character for glyph in self.glyphs)

    @property
    def value(self) -> float:
        return float(self.text.lstrip("~"))

    @property
    def digits(self) -> int:
        return sum(glyph.character in DIGITS for glyph in self.glyphs)

    def repeats(self, other: Number) -> bool:
        return self.overlaps(other) and self.text.lstrip("~") == other.text.lstrip("~")

    def overlaps(self, other: Number) -> bool:
        return (
            abs(self.line.middle - other.line.middle) < (self.line.height + other.line.height) / 3
            and min(self.line.right, other.line.right) - max(self.line.left, other.line.left)
            > 0.2 * self.line.height
        )


def find_numbers(spelling: Spelling) -> Iterator[Number]:
    text, glyphs = _spaced(spelling)
    text, height = _NAME.sub("a", text), spelling.line.height
    for found in _NUMBER.finditer(text):
        before, after = text[: found.start()], text[found.end() :]
        own = [glyph for glyph in glyphs[found.start() : found.end()] if glyph]
        if (
            _CHAINED_TO_NEXT.match(after)
            or _CHAINED_TO_LAST.search(before)
            or len(own) > 8
            or len(found[3] or "") > 3
        ):
            continue
        unit, label = _UNIT.match(after), _LABEL.search(before)
        keywords = [_KEYWORDS["".join(own)] for own in _KEYWORD.findall(label[1] if label else "")]
        worded = label or (not unit and after[:1] == "a")
        line = spelling.line._replace(left=own[0].centre - 0.4 * height, right=own[-1].centre + 0.4 * height)
        # A dash at some distance may be a sign or a tick, and a point without digits has lost them.
        # A zero in front is more often a ring that marks a spot.
        doubtful = (not label and before.endswith(("- ", "."))) or re.match(r"\.(?! ?a)", after)
        doubtful = doubtful or re.match(r"[~ -]*0\d", found[0])
        yield Number(
            own,
            line,
            0 if doubtful or not _evenly_spaced(own, height) else _confidence(own, line, spelling),
            keywords[0] if keywords else "other" if worded else None,
            bool(unit),
            _unit(unit and unit[1]),
        )


def find_units(spelling: Spelling) -> set[Unit | None]:
    """Those that stand anywhere in the line with their degree sign."""
    return {_unit(letter) for letter in re.findall(f"°([CF])(?![{_LETTERS}])", _spaced(spelling)[0])}


def _unit(letter: str | None) -> Unit | None:
    return "C" if letter == "C" else "F" if letter == "F" else None


def _spaced(spelling: Spelling) -> tuple[str, list[Glyph | None]]:
    """The line as text, and the glyph of each character."""
    text, glyphs, last, height = "", list[Glyph | None](), None, spelling.line.height
    pitch = min(_pitches(spelling.glyphs), default=height) / height
    for glyph in spelling.glyphs:
        gap, pair = (
            ((glyph.centre - last.centre) / height, {last.character, glyph.character}) if last else (0, {""})
        )
        widest = _SPACE_IN_NUMBER if pair < {*DIGITS} else min(_SPACE, 1.3 * pitch) if "." in pair else _SPACE
        if last and gap > widest:
            apart = gap > (_FAR if last.character in _LETTERS + ":" else 2.2)
            text, glyphs = text + ("|" if apart else " "), [*glyphs, None]
        text, glyphs, last = text + glyph.character, [*glyphs, glyph], glyph
    return text, glyphs


def _pitches(glyphs: Sequence[Glyph]) -> list[float]:
    """From each digit to one that comes right after it."""
    pairs = (pair for pair in itertools.pairwise(glyphs) if all(glyph.character in DIGITS for glyph in pair))
    return [second.centre - first.centre for first, second in pairs]


def _evenly_spaced(glyphs: Sequence[Glyph], height: float) -> bool:
    """An odd gap is a glyph that was missed, or seen twice."""
    gaps = _pitches(glyphs)
    return not gaps or (min(gaps) > 0.3 * height and max(gaps) < min(1.3 * height, 1.45 * min(gaps)))


def _confidence(glyphs: Sequence[Glyph], line: Line, spelling: Spelling) -> float:
    around = line.widened(0.7, 0.7)
    strays = spelling.strays[(spelling.places > around.left) & (spelling.places < around.right)]
    # Whether a value is marked as approximate does not change it.
    return min(
        1 - float(np.max(strays, initial=0)) ** 2 / 2,
        *(own.probability for own in glyphs if own.character != "~"),
    )
