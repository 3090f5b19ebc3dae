"""From one picture to its read-outs: what each number is, and what it is the temperature of."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from insuray.data.images import Box, Pixels
from insuray.thermal import strips
from insuray.thermal.alphabet import DIGITS
from insuray.thermal.lines import find_lines
from insuray.thermal.numbers import SURE, Number, Unit, find_numbers, find_units
from insuray.thermal.roles import Role, assign_roles
from insuray.thermal.scales import Bar, find_bars
from insuray.thermal.spelling import Speller
from insuray.thermal.strips import Line

Judge = Callable[[Pixels], Sequence[tuple[str, float]]]
"""The class of each of some glyphs, and its probability."""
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
        roles = self._in_regions(numbers) if self.regions else assign_roles(numbers, bars, picture.shape)
        if lines := self._most_agreed(picture, _at_the_other_end(numbers, roles, bars)):
            numbers = _apart([*numbers, *self._numbers(picture, lines)[0]])
            roles = assign_roles(numbers, bars, picture.shape)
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
        glimpsed = [number for spelling in first for number in find_numbers(spelling)]
        seen = _apart(glimpsed)[:_MOST_NUMBERS]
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
            closer = list(filter(number.repeats, find_numbers(spelling)))
            looks = [number, *closer, *filter(number.repeats, glimpsed)]
            numbers[at] = replace(
                number,
                confidence=math.sqrt(number.confidence * max((own.confidence for own in closer), default=0)),
                unit=next((own.unit for own in looks if own.unit), None),
                label=next((own.label for own in looks if own.label not in (None, "other")), number.label),
            )
        return numbers, set[Unit | None]().union(*map(find_units, wide))

    def _most_agreed(self, picture: Pixels, lines: Sequence[Line]) -> list[Line]:
        """Of guesses at one line, the middle one of those that give the likeliest number."""
        by_text = defaultdict(list)
        for number in (
            own for spelling in self.speller.spell(picture, lines) for own in find_numbers(spelling)
        ):
            by_text[number.text].append(number)
        best = max(by_text.values(), key=lambda alike: sum(_worth(own) ** 2 for own in alike), default=[])
        return [own.line for own in best[len(best) // 2 :][:1]]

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


def _at_the_other_end(
    numbers: Sequence[Number], roles: Mapping[int, Role], bars: Sequence[Bar]
) -> list[Line]:
    """Where a scale's missing number would be. A busy scene behind it hides it from the search for blobs."""
    ends = [numbers[at].line for at, role in roles.items() if role.startswith("scale")]
    if len(ends) != 1 or not bars:
        return []
    (line,), bar = ends, min(bars, key=lambda bar: min(bar.distances(ends[0])))
    if not bar.vertical:
        return [line._replace(left=sum(bar.ends) - line.right, right=sum(bar.ends) - line.left).widened(3, 3)]
    shifts = range(-16, 17)
    return [
        line._replace(middle=sum(bar.ends) - line.middle + line.height * at / 6).widened(0.7, 0.7)
        for at in shifts
    ]


def _scaled(line: Line, factor: float) -> Line:
    return line._replace(height=line.height * factor)


def _within(line: Line, width: int) -> Line:
    return line._replace(left=max(0, line.left), right=min(width, line.right))


def _worth(number: Number) -> float:
    """A reading that has more of the glyphs is the better one, if it is as sure of them."""
    return (
        sum(own.probability**8 for own in number.glyphs if own.character in DIGITS + ".")
        + number.confidence / 10
    )


def _apart(numbers: Sequence[Number]) -> list[Number]:
    """The best of those that overlap, best first."""
    kept: list[Number] = []
    for number in sorted(numbers, key=_worth, reverse=True):
        if not any(map(number.overlaps, kept)):
            kept.append(number)
    return kept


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
    """A scale is misread if it runs backwards, or has a lone digit at one end and tenths at the other."""
    values = {own.role: own.number.value for own in readouts if own.number.confidence > 0.5}
    ends = [own.number for own in readouts if own.role.startswith("scale")]
    misread = values.get("scale_max", math.inf) <= values.get("scale_min", -math.inf) or (
        any(own.digits == 1 and own.value for own in ends) and any("." in own.text for own in ends)
    )
    return [
        replace(own, number=replace(own.number, confidence=0))
        if (misread and own.role.startswith("scale")) or not _COLDEST < own.number.value < _HOTTEST
        else own
        for own in readouts
    ]
