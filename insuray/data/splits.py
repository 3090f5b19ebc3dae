"""Splits by group, and draws the nested subsets that trials train on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from insuray.data.section import EXCLUDED, UNUSED
from insuray.hashing import digest

_RANKS = {"val": 1, "train": 2, UNUSED: 3}
"""From the most held-out. Every test set ranks 0."""


def deal(table: pd.DataFrame, shares: Mapping[str, float], seed: int) -> pd.Series[str]:
    """Deal whole groups into parts, so that each part gets about its share of every class.

    `table` has the columns `group`, `label` and `id`. The order of dealing comes from the images'
    content, so renaming files changes nothing.
    """
    counts = table.groupby(["group", "label"]).size().unstack(fill_value=0)
    weights = counts.to_numpy() / counts.to_numpy().sum(axis=0)
    wanted = np.array(list(shares.values()))[:, None] / sum(shares.values())
    firsts = table.sort_values("id").drop_duplicates("group").set_index("group")["id"]
    lots = [digest(seed, "split", first) for first in firsts[counts.index].tolist()]
    held = np.zeros((len(shares), counts.shape[1]))
    parts, left = np.empty(len(counts), int), (weights > 0).sum(axis=0)
    # The few groups too big to even out go first; the others stay in random order.
    for group in np.lexsort((lots, -np.floor(weights.max(axis=1) * 20))):
        # A part that still lacks one of the group's classes comes first, then the one furthest behind.
        # But a group that is far too big for a part is kept out of it, while enough others are to come.
        left -= weights[group] > 0
        urgent = (weights[group].max() <= 1.25 * wanted) | (left < len(shares))
        lacking = ((held == 0) & (weights[group] > 0) & urgent).sum(axis=1)
        filled = (held + weights[group] / 2) / wanted @ weights[group]
        parts[group] = np.lexsort((filled, -lacking))[0]
        held[parts[group]] += weights[group]
    return table["group"].map(dict(zip(counts.index, np.array(list(shares))[parts].tolist(), strict=True)))


def complete_split(table: pd.DataFrame, shares: Mapping[str, float], seed: int) -> pd.Series[str]:
    """Keep the split in `table["split"]`, mend its leaks, and deal any of `shares` that it lacks from train.

    A group that lies in several splits stays in the most held-out one; its other images are excluded.
    """
    split = table["split"].fillna("train").astype(str)
    rank = split.map(lambda name: _RANKS.get(name, 0))
    split[(rank > rank.groupby(table["group"]).transform("min")) & (split != UNUSED)] = EXCLUDED
    missing = {name: share for name, share in shares.items() if name not in set(table["split"])}
    train = split == "train"
    if missing and train.any():
        split[train] = deal(table[train], {"train": 1 - sum(missing.values()), **missing}, seed)
    return split


def draw_order(ids: Sequence[str], seed: int) -> list[int]:
    """The order in which a seed takes images. Subsets are its beginnings, so they are nested."""
    lots = [digest(seed, "subset", name) for name in ids]
    return sorted(range(len(ids)), key=lots.__getitem__)
