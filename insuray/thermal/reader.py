"""From one picture to its read-outs: what each number is, and what it is the temperature of."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from insuray.data.images import Box, Pixels
from insuray.thermal import strips
from insuray.thermal.alphabet import DIGITS
from insuray.thermal.lines import find_lines
from insuray.thermal.numbers import Number, Unit, find_numbers, find_units
from insuray.thermal.scales import Bar, find_bars
from insuray.thermal.spelling import Speller
from insuray.thermal.strips import Line

Role = Literal["scale_max", "scale_min", "spot", "max", "min", "mean", "other"]
Judge = Callable[[Pixels], Sequence[tuple[str, float]]]
"""The class of each of some glyphs, and its probability."""
SURE = 0.8
_COLDEST, _HOTTEST = -460, 5500
_MOST_NUMBERS = 16


@dataclass(frozen=True)
class Readout:
    number: Number
    role: Role
    unit: Unit | None

    @property
    def value(self) -> float | None:
        return self.number.value if self.number.confidence >= SURE else None

    @property
    def box(self) -> Box:
        left, right, middle, height = self.number.line
        top, bottom = middle - 0.6 * height, middle + 0.6 * height
        return Box(max(0, math.floor(left)), max(0, math.floor(top)), math.ceil(right), math.ceil(bottom))

    def glyphs(self, picture: Pixels) -> Pixels:
        """Those of its sign and digits."""
        glyphs = self.number.glyphs
        cut = strips.glyphs(picture, self.number.line, [glyph.centre for glyph in glyphs])
        return cut[[glyph.character in DIGITS + "-" for glyph in glyphs]]


@dataclass(frozen=True)
class Reader:
    speller: Speller = field(default_factory=Speller)
    judge: Judge | None = None
    """If there is one, it has the last word on which digit each is."""
    regions: Mapping[Box, Role] = field(default_factory=dict)
    """If there are any, only they are read."""

    def read(self, picture: Pixels) -> list[Readout]:
        bars = [] if self.regions else find_bars(picture)
        numbers, units = self._numbers(picture, self._lines(picture, bars))
        roles = self._in_regions(numbers) if self.regions else _roles(numbers, bars, picture.shape)
        units = (units | {number.unit for number in numbers if number.confidence >= SURE}) - {None}
        usual = units.pop() if len(units) == 1 else None
        found = [Readout(numbers[at], role, numbers[at].unit or usual) for at, role in roles.items()]
        if self.judge:
            found = [_judged(readout, picture, self.judge) for readout in found]
        return sorted(_plausible(found), key=lambda readout: (readout.box.top, readout.box.left))

    def _lines(self, picture: Pixels, bars: Sequence[Bar]) -> list[Line]:
        if not self.regions:
            return find_lines(picture, lambda line: any(min(bar.distances(line)) < 1 for bar in bars))
        lines = []
        for box in (box for box in self.regions if picture[box.region].size):
            found = find_lines(picture[box.region], lambda line: True)
            for left, right, middle, height in [
                *found,
                Line(0, box.width, box.height / 2, 0.65 * box.height),
            ]:
                lines.append(Line(left + box.left, right + box.left, middle + box.top, height))
        return lines

    def _numbers(self, picture: Pixels, lines: Sequence[Line]) -> tuple[list[Number], set[Unit | None]]:
        """A first look finds them. Two more, at other sizes, must agree. One takes in the label."""
        first = self.speller.spell(picture, [line.widened(1, 1) for line in lines])
        seen = _apart([number for spelling in first for number in find_numbers(spelling)])[:_MOST_NUMBERS]
        width = picture.shape[1]
        wide = self.speller.spell(
            picture, [_within(_scaled(own.line.widened(6, 3), 1.05), width) for own in seen]
        )
        again = [
            max(filter(own.overlaps, find_numbers(spelling)), key=_worth, default=None)
            for own, spelling in zip(seen, wide, strict=True)
        ]
        numbers = _apart([number for number in again if number])
        close = self.speller.spell(picture, [_scaled(own.line.widened(1.3, 1.2), 0.9) for own in numbers])
        for at, (number, spelling) in enumerate(zip(numbers, close, strict=True)):
            agreeing = [
                own.confidence
                for own in find_numbers(spelling)
                if own.overlaps(number) and own.text.lstrip("~") == number.text.lstrip("~")
            ]
            numbers[at] = replace(number, confidence=math.sqrt(number.confidence * max(agreeing, default=0)))
        return numbers, set[Unit | None]().union(*map(find_units, wide))

    def _in_regions(self, numbers: Sequence[Number]) -> dict[int, Role]:
        roles = {}
        for box, role in self.regions.items():
            inside = [
                at
                for at, (left, right, middle, _) in enumerate(number.line for number in numbers)
                if box.left <= (left + right) / 2 <= box.right and box.top <= middle <= box.bottom
            ]
            if inside:
                roles[max(inside, key=lambda at: _worth(numbers[at]))] = role
        return roles


def _scaled(line: Line, factor: float) -> Line:
    return line._replace(height=line.height * factor)


def _within(line: Line, width: int) -> Line:
    return line._replace(left=max(0, line.left), right=min(width, line.right))


def _worth(number: Number) -> float:
    """A reading that has more of the glyphs is the better one, if it is as sure of them."""
    return sum(glyph.probability**4 for glyph in number.glyphs) + number.confidence


def _apart(numbers: Sequence[Number]) -> list[Number]:
    """The best of those that overlap, best first."""
    kept: list[Number] = []
    for number in sorted(numbers, key=_worth, reverse=True):
        if not any(map(number.overlaps, kept)):
            kept.append(number)
    return kept


def _roles(numbers: Sequence[Number], bars: Sequence[Bar], shape: tuple[int, ...]) -> dict[int, Role]:
    """By place in `numbers`. One that has neither a scale, a keyword nor a unit is no temperature."""
    free = {at: own for at, own in enumerate(numbers) if own.confidence > 0.3 or len(own.glyphs) > 2}
    scales = [_ends(free, bar) for bar in bars]
    roles = max(scales, key=lambda ends: sum(_worth(numbers[at]) for at in ends), default={})
    if len(roles) < 2:
        pair = _facing(free, shape)
        roles = pair if pair and roles.items() <= pair.items() else roles
    for at, number in free.items():
        if at in roles:
            continue
        match number.label:
            case "max" | "min" | "mean" | "spot" as keyword:
                roles[at] = keyword
            case None if number.unit:
                roles[at] = "spot"
            case _ if number.degrees and number.confidence >= SURE:
                roles[at] = "other"
    return roles


def _ends(numbers: Mapping[int, Number], bar: Bar) -> dict[int, Role]:
    roles: dict[int, Role] = {}
    ends: tuple[Role, Role] = "scale_max", "scale_min"
    for end, role in enumerate(ends):
        near = {
            at: distance
            + 0.5 * (own.label == "other")
            + 0.5 * (len(own.glyphs) == 1)
            + 0.3 * (own.confidence < SURE)
            for at, own in numbers.items()
            if own.label in (None, "other", role.removeprefix("scale_"))
            and (distance := bar.distances(own.line)[end]) < min(1, bar.distances(own.line)[1 - end])
        }
        if near and min(near.values()) < 1:
            roles[min(near, key=near.__getitem__)] = role
    return roles


def _facing(numbers: Mapping[int, Number], shape: tuple[int, ...]) -> dict[int, Role]:
    """A scale whose bar is not seen: the two numbers furthest apart that are alike, in line and in order."""
    pairs: dict[float, dict[int, Role]] = {}
    bare = [
        (at, own)
        for at, own in numbers.items()
        if not own.label and own.confidence >= SURE and len(own.glyphs) > 1
    ]
    for (high_at, high), (low_at, low) in itertools.permutations(bare, 2):
        height, (upper, lower) = high.line.height, (high.line, low.line)
        if (
            high.value <= low.value
            or abs(lower.height - height) > 0.15 * height
            or high.degrees != low.degrees
        ):
            continue
        x, y = (upper.left + upper.right) / 2 / shape[1], upper.middle / shape[0]
        if min(abs(upper.left - lower.left), abs(upper.right - lower.right)) < height and abs(x - 0.5) > 0.33:
            apart = (lower.middle - upper.middle) / shape[0]
        elif abs(upper.middle - lower.middle) < 0.3 * height and abs(y - 0.5) > 0.33:
            apart = (upper.left - lower.left) / shape[1]
        else:
            continue
        if apart > 0.4 and "." in high.text + low.text:
            pairs[apart] = {high_at: "scale_max", low_at: "scale_min"}
    return pairs[max(pairs)] if pairs else {}


def _judged(readout: Readout, picture: Pixels, judge: Judge) -> Readout:
    number, answers = readout.number, iter(judge(readout.glyphs(picture)))
    glyphs, confidence = [], 1.0
    for glyph in number.glyphs:
        label, probability = next(answers) if glyph.character in DIGITS + "-" else ("", 0)
        if glyph.character in DIGITS:
            known = label in (*DIGITS,)
            glyph = glyph._replace(
                character=label if known else glyph.character, probability=probability * known
            )
        glyphs.append(glyph)
        confidence = min(confidence, 1 if glyph.character == "~" else glyph.probability)
    # The judge sees one glyph at a time, so it cannot make up for doubt about which glyphs there are.
    return replace(
        readout, number=replace(number, glyphs=glyphs, confidence=confidence * (number.confidence > 0.3))
    )


def _plausible(readouts: Sequence[Readout]) -> list[Readout]:
    """A scale that runs backwards has been misread at one end, and there is no telling which."""
    values = {own.role: own.value for own in readouts if own.value is not None}
    backwards = values.get("scale_max", math.inf) <= values.get("scale_min", -math.inf)
    return [
        replace(own, number=replace(own.number, confidence=0))
        if (backwards and own.role.startswith("scale")) or not _COLDEST < own.number.value < _HOTTEST
        else own
        for own in readouts
    ]
