"""Finds the images that would let a classifier be tested on what it was trained on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from insuray.audit.survey import Problem, Survey
from insuray.data.duplicates import copies_within
from insuray.data.groups import merge_groups, name_groups
from insuray.data.images import Item
from insuray.data.patches import square_on
from insuray.data.repeats import find_repeats
from insuray.errors import some
from insuray.store.steps import Store


def copies(survey: Survey, store: Store) -> Iterator[Problem]:
    photos = survey.photos
    for first, *others in _sets(photos, copies_within(survey.thumbnails, store)):
        for other in others:
            how = (
                "an exact duplicate"
                if other.id == first.id
                else "a near duplicate (resized, mirrored or saved again)"
            )
            yield Problem(other.path, "duplicate", f"It is {how} of {first.path}.")
            if other.label != first.label:
                told = f"It is labelled '{other.label}', but its copy {first.path} '{first.label}'."
                yield Problem(other.path, "conflicting labels", told)
        yield from _leaks([first, *others], "its copy")


def split_groups(survey: Survey, pattern: re.Pattern[str] | None) -> Iterator[Problem]:
    groups = defaultdict(list)
    for photo, group in zip(survey.photos, name_groups(survey.photos, pattern, "data.group"), strict=True):
        groups[group].append(photo)
    for members in groups.values():
        yield from _leaks(members, "of its group,")


def repeated_objects(survey: Survey, store: Store) -> Iterator[Problem]:
    for name in sorted(survey.classes) if survey.drawn else ():
        boxes = [(frame, box) for frame, shapes in survey.drawn for box in frame.objects(shapes, name)]
        crops = [frame.crop(name, square_on(box, frame)) for frame, box in boxes]
        for members in _sets(crops, find_repeats(crops, store)):
            first, *others = dict.fromkeys(member.path for member in members)
            yield Problem(
                first,
                "repeated object",
                f"Its '{name}' is also in {some(others, 3)}: pasted, or shot again. Such near duplicates "
                "leak across a split that is made by photo.",
            )
            yield from _leaks(members, f"with the same '{name}',")


def _sets(items: Sequence[Item], pairs: Sequence[tuple[int, int]]) -> list[list[Item]]:
    """Of the items that pairs join."""
    sets = defaultdict(list)
    for item, group in zip(items, merge_groups([item.image for item in items], pairs), strict=True):
        sets[group].append(item)
    return [members for members in sets.values() if len(members) > 1]


def _leaks(members: Sequence[Item], relation: str) -> Iterator[Problem]:
    first = members[0]
    for other in (other for other in members if other.split != first.split):
        told = f"It is in {other.split}, and {relation} {first.path} in {first.split}: a leak between splits."
        yield Problem(other.path, "leak", told)
