"""Decides which images must stay on one side of a split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from insuray.data.images import Item
from insuray.data.listed import read_listed
from insuray.errors import UserError, some


def name_groups(items: Sequence[Item], pattern: re.Pattern[str] | None, key: str) -> list[str]:
    """Each item's group: what `pattern` captures from its file name, or else its file.

    Groups that a manifest gave come first, and the pattern can only join them.
    """
    if any(item.group for item in items):
        given = [item.group or item.path for item in items]
        matched = name_groups([replace(item, group=None) for item in items], pattern, key)
        firsts: dict[str, int] = {}
        return merge_groups(given, [(firsts.setdefault(name, row), row) for row, name in enumerate(matched)])
    if pattern is None:
        return [item.path for item in items]
    matches = [pattern.search(PurePosixPath(item.path).name) for item in items]
    if missed := dict.fromkeys(item.path for item, match in zip(items, matches, strict=True) if not match):
        raise UserError(
            f"{key} '{pattern.pattern}' does not match the name of {some(missed)}. "
            "Change the pattern so that it matches every file name, or leave it out."
        )
    return ["-".join(filter(None, match.groups())) or match[0] for match in matches if match]


def listed_links(table: Path, items: Sequence[Item]) -> list[tuple[int, int]]:
    """Pairs of rows that a table with the columns `path` and `group` puts together."""
    rows, groups = defaultdict(list), defaultdict[str, list[int]](list)
    for row, item in enumerate(items):
        rows[item.path].append(row)
    for _, cells, photo in read_listed(table, ["group"], items):
        if photo and cells["group"]:
            groups[cells["group"]] += rows[photo.path]
    return [(members[0], row) for members in groups.values() for row in members]


def merge_groups(groups: Sequence[str], links: Iterable[tuple[int, int]]) -> list[str]:
    """Join the groups of linked rows, under the name that sorts first."""
    parent = {group: group for group in groups}

    def root(group: str) -> str:
        while parent[group] != group:
            parent[group] = parent[parent[group]]
            group = parent[group]
        return group

    for row, other in links:
        first, second = sorted((root(groups[row]), root(groups[other])))
        parent[second] = first
    return [root(group) for group in groups]
