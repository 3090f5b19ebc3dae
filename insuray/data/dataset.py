"""The grouped, split set of images that a study runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from insuray.data.duplicates import THUMBNAIL, copies_within, find_twins
from insuray.data.groups import listed_links, merge_groups, name_groups
from insuray.data.images import Box, Images, Item, Rows, load_images, load_sizes
from insuray.data.marks import attach_masks
from insuray.data.reading import Reader, Reading, choose_positive
from insuray.data.repeats import find_repeats
from insuray.data.section import EXCLUDED, FOLDS, UNUSED, Data, HeldOut
from insuray.data.splits import complete_split, deal
from insuray.errors import UserError, some


@dataclass(frozen=True)
class Dataset:
    items: Sequence[Item]
    table: pd.DataFrame
    """A row for each item: `image`, `path`, `label`, `group`, `split`, `fold` and `id`."""
    thumbnails: Images
    sizes: Rows
    """The width and height of each item."""
    objects: Mapping[str, Sequence[Box]]
    """If the items were cut around boxes: those of each photo."""
    classes: tuple[str, ...]
    positive: str | None
    """The class whose F-measure is reported. Without one, it is the mean over classes."""
    folds: int
    test_sets: tuple[str, ...]
    notes: Sequence[str]

    def rows(self, split: str, fold: int = 0) -> Rows:
        folded = (self.table["split"] == FOLDS).to_numpy()
        tested = (self.table["fold"] == fold).to_numpy(bool, na_value=False)
        lent = {"test": folded & tested, "train": folded & ~tested}.get(split, False)
        return np.flatnonzero((self.table["split"] == split).to_numpy() | lent)

    def scored(self, fold: int) -> dict[str, Rows]:
        """The rows of each split that a classifier is scored on."""
        return {split: self.rows(split, fold) for split in ("val", *self.test_sets)}


def split_items(reading: Reading, data: Data, reader: Reader) -> Dataset:
    """Group and split the items, refusing data that cannot give an honest test."""
    items, notes = list(reading.items), list(reading.notes)
    classes = tuple(sorted({item.label for item in items}))
    if len(classes) < 2:
        raise UserError(f"The data has one class, '{classes[0]}'. A classifier needs at least two.")
    positive = reading.positive or choose_positive(data.positive, classes, "class")
    named = name_groups(items, data.group, "data.group")
    if links := listed_links(data.groups, items) if data.groups else []:
        named = merge_groups(named, links)
    elif data.groups:
        notes.append(f"{data.groups.name} lists no image of this data, so it joins no groups.")
    if data.masks:
        items, more_notes = attach_masks(items, data.masks)
        notes += more_notes
    if data.path and len(set(named)) == len(items) and not items[0].box:
        notes.append(
            "No groups are known, so each file counts as a scene of its own. If several come from one photo, "
            "tower or flight, name it with data.group, or the test will look better than it is."
        )
    if data.folds:
        items = [item if item.split == "val" else replace(item, split=None) for item in items]
    if data.validation and any(item.split == "val" for item in items):
        items = [replace(item, split=UNUSED) if item.split == "val" else item for item in items]
        notes.append("data.validation takes the place of the data's own val images, which are not used.")
    for split, held_out in (({"val": data.validation} if data.validation else {}) | data.tests).items():
        if held_out.match:
            matched = [bool(held_out.match.search(item.path)) for item in items]
            if all(matched) or not any(matched):
                if split == "val":
                    raise UserError(
                        "data.validation.match should match some of the data's paths, and not all."
                    )
                notes.append(
                    f"There is no test set '{split}': '{held_out.match.pattern}' matches all paths, or none."
                )
                continue
            items = [
                replace(item, split=split) if own else item for item, own in zip(items, matched, strict=True)
            ]
            continue
        more, groups, more_notes = _read_held_out(
            split, held_out, classes, replace(reader, positive=positive)
        )
        items, named, notes = items + more, named + groups, notes + more_notes

    thumbnails = load_images(items, THUMBNAIL, reader.store)
    groups = merge_groups(
        named,
        find_twins(thumbnails, thumbnails) if reading.alike else copies_within(thumbnails, reader.store),
    )
    if joined := len(set(named)) - len(set(groups)):
        notes.append(f"{joined} groups hold a copy of an image in another group, and were joined to it.")
    if reading.objects:
        rows = [row for row, item in enumerate(items) if item.box and item.label == positive]
        repeats, before = find_repeats([items[row] for row in rows], reader.store), len(set(groups))
        groups = merge_groups(groups, [(rows[one], rows[other]) for one, other in repeats])
        if joined := before - len(set(groups)):
            notes.append(f"{joined} groups show an object that another group shows, and were joined to it.")
    table = _split(items, groups, data)
    if leaks := table["image"][table["split"] == EXCLUDED].tolist():
        notes.append(
            "The given split leaks. Excluded, for sharing a group with a more held-out image or copying one: "
            f"{some(leaks)}."
        )
    dataset = Dataset(
        items,
        table,
        thumbnails,
        load_sizes(items, reader.store),
        reading.objects or {},
        classes,
        positive,
        data.folds or 1,
        ("test", *(name for name in data.tests if (table["split"] == name).any())),
        notes,
    )
    _require_every_class(dataset)
    return dataset


def _read_held_out(
    split: str, held_out: HeldOut, classes: Sequence[str], reader: Reader
) -> tuple[list[Item], list[str], list[str]]:
    """Items, groups and notes. Names start with the split's, as two folders may number files alike."""
    key = "data.validation" if split == "val" else f"data.tests.{split}"
    assert held_out.path
    items, notes, _, alike, _ = reader.read(held_out.path)
    if unknown := sorted({item.label for item in items} - set(classes)):
        raise UserError(
            f"{key} has the class {some(unknown)}, which the training data lacks. "
            f"Name its folders after the classes: {some(classes, 20)}."
        )
    if not (held_out.group or items[0].group or items[0].box or alike):
        notes.append(f"No groups are known in {key}, so each file counts as a scene of its own.")
    groups = [f"{split}:{group}" for group in name_groups(items, held_out.group, f"{key}.group")]
    return [replace(item, image=f"{split}:{item.image}", split=split) for item in items], groups, notes


def _split(items: Sequence[Item], groups: Sequence[str], data: Data) -> pd.DataFrame:
    columns = ("image", "path", "label", "split", "id")
    table = pd.DataFrame({column: [getattr(item, column) for item in items] for column in columns})
    table.insert(3, "group", list(groups))
    shares = {"val": data.val} if data.folds else {"val": data.val, "test": data.test}
    table["split"] = complete_split(table, shares, data.split_seed)
    table.insert(5, "fold", pd.Series(dtype="Int64"))
    # One validation set serves every fold. Were it drawn anew for each, it would hold the test images of
    # the others, and what is chosen on it would have seen the test.
    if data.folds and (pooled := table["split"] == "train").any():
        folds = deal(table[pooled], {str(fold): 1 for fold in range(data.folds)}, data.split_seed)
        table.loc[pooled, "fold"] = folds.astype(int)
        table.loc[pooled, "split"] = FOLDS
    return table


def _require_every_class(dataset: Dataset) -> None:
    table = dataset.table
    parts = {split: dataset.rows(split) for split in ("train", "val")}
    parts |= {"test": np.concatenate([dataset.rows("test", fold) for fold in range(dataset.folds)])}
    parts |= {f"train (fold {fold})": dataset.rows("train", fold) for fold in range(1, dataset.folds)}
    for split, rows in parts.items():
        for label in sorted(set(dataset.classes) - set(table["label"].iloc[rows])):
            own = table[table["label"] == label]
            leaks = f", {n} excluded as leaks" if (n := (own["split"] == EXCLUDED).sum()) else ""
            raise UserError(
                f"The class '{label}' has no {split} images: it has {len(own)} images in "
                f"{own['group'].nunique()} groups{leaks}, and a group cannot lie in two splits. "
                "Add images of it, or check data.group."
            )
    if dataset.folds > 1 and (filled := table["fold"].nunique()) < dataset.folds:
        raise UserError(f"The data has groups for only {filled} folds. Lower data.folds.")
