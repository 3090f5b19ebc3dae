"""Says what each number of a picture is the temperature of, if it is one."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Literal

from insuray.thermal.numbers import SURE, Number
from insuray.thermal.scales import Bar

Role = Literal["scale_max", "scale_min", "spot", "max", "min", "mean", "other"]


def assign_roles(numbers: Sequence[Number], bars: Sequence[Bar], shape: tuple[int, ...]) -> dict[int, Role]:
    """By place in `numbers`. One that has neither a scale, a keyword nor a unit is no temperature."""
    free = {
        at: own
        for at, own in enumerate(numbers)
        if own.confidence > 0.5 or (own.digits > 1 and ("." in own.text or own.unit))
    }
    roles = max((_ends(free, bar) for bar in bars), key=len, default={})
    if len(roles) < 2:
        pair = _facing(free, shape)
        roles = pair if pair and roles.items() <= pair.items() else roles
    scaled = bool(roles)
    for at, number in free.items():
        if at in roles or not (number.digits > 1 or (number.degrees and number.unit)):
            continue
        match number.label:
            case "max" | "min" | "mean" | "spot" as keyword if scaled or number.degrees or "." in number.text:
                roles[at] = keyword
            case None if number.unit:
                roles[at] = "spot"
            case _ if number.degrees and number.confidence >= SURE and (number.unit or "." in number.text):
                roles[at] = "other"
    return roles


def _ends(numbers: Mapping[int, Number], bar: Bar) -> dict[int, Role]:
    found: list[tuple[float, int, Role]] = []
    ends: tuple[Role, Role] = "scale_max", "scale_min"
    for end, role in enumerate(ends):
        near = []
        for at, own in numbers.items():
            distances = bar.distances(own.line)
            if (
                own.label in (None, "other", role.removeprefix("scale_"))
                and distances[end] < distances[1 - end]
            ):
                doubts = (
                    0.5 * (own.label == "other") + 0.3 * (own.digits == 1) + 0.3 * (own.confidence < SURE)
                )
                near.append((distances[end] + doubts + 0.2 * own.degrees, at, role))
        found += [own for own in sorted(near)[:1] if own[0] < 1]
    heights = [numbers[at].line.height for _, at, _ in found]
    if heights and max(heights) > 1.35 * min(heights):  # A camera writes both ends alike.
        found = [min(found)]
    return {at: role for _, at, role in found if bar.plain or "." in numbers[at].text or len(found) > 1}


def _facing(numbers: Mapping[int, Number], shape: tuple[int, ...]) -> dict[int, Role]:
    """A scale whose bar is not seen: the two numbers furthest apart that are alike, in line and in order."""
    pairs: dict[float, dict[int, Role]] = {}
    bare = [(at, own) for at, own in numbers.items() if own.label in (None, "other") and len(own.glyphs) > 1]
    for (high_at, high), (low_at, low) in itertools.permutations(bare, 2):
        height, (upper, lower) = high.line.height, (high.line, low.line)
        if (
            high.value <= low.value
            or abs(lower.height - height) > 0.15 * height
            or high.unit != low.unit
            # The scene beside one of them may pass for a word, or make it unsure.
            or all(own.label or own.confidence < SURE for own in (high, low))
            or ((high.label or low.label) and not ("." in high.text and "." in low.text))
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
