"""What is known of whole images, before they are read."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from insuray.data.images import Item
from insuray.data.listing import split_named
from insuray.errors import UserError

Guard = Callable[[Path], contextlib.AbstractContextManager[object]]
"""Entered for each file of labels. It may take note of a `UserError`, in place of passing it on."""
STRICT: Guard = contextlib.nullcontext


class Label(NamedTuple):
    name: str = ""
    """Of its class. A photo with boxes has none."""
    split: str | None = None
    group: str | None = None


Labels = Mapping[Path, Label]


def labelled_items(root: Path, labels: Labels) -> list[Item]:
    return [
        replace(item, label=label.name, split=label.split, group=label.group)
        for item, label in zip(Item.of_files(list(labels), root), labels.values(), strict=True)
    ]


def as_photos(files: Sequence[Path], root: Path, given: Labels | None = None) -> list[Item]:
    """With no class yet, and in the split that is `given`, or else in any that their folders name."""
    photos = []
    for file, item in zip(files, Item.of_files(files, root), strict=True):
        _, split, group = (given or {}).get(file, Label())
        photos.append(replace(item, split=split or folder_split(item.path), group=group))
    return photos


def folder_split(path: str) -> str | None:
    """The one that a folder on the way names, as `val` or `val2017` does."""
    folders = (re.sub(r"20\d\d$", "", folder) for folder in path.split("/")[:-1])
    return next(filter(None, map(split_named, folders)), None)


def require_one_spelling(places: Iterable[tuple[object, str]]) -> None:
    """Of each class name, given with where it stands."""
    spellings: dict[str, str] = {}
    for place, name in places:
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise UserError(f"{place}, has '{name}' where others have '{first}'. Spell them alike.")
