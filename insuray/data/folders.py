"""Reads class folders, with or without train, val and test folders above them."""

from collections.abc import Sequence
from pathlib import Path

from insuray.data.files import relative
from insuray.data.images import Item
from insuray.data.labels import Label, Labels, labelled_items
from insuray.data.listing import is_image, list_folders, split_named
from insuray.errors import UserError, some


def folder_labels(root: Path, files: Sequence[Path]) -> Labels:
    """Empty if there are no class folders."""
    split = any(split_named(folder.name) for folder in list_folders(root))
    labels = {}
    for file in filter(is_image, files):
        *folders, _ = relative(file, root).split("/")
        if len(folders) > split and (not split or split_named(folders[0])):
            labels[file] = Label(folders[split], split_named(folders[0]) if split else None)
    return labels


def empty_classes(root: Path, labels: Labels) -> list[Path]:
    parents = [folder for folder in list_folders(root) if split_named(folder.name)] or [root]
    filled = {(label.name, label.split) for label in labels.values()}
    return [
        folder
        for parent in parents
        for folder in list_folders(parent)
        if (folder.name, split_named(parent.name) if parent != root else None) not in filled
    ]


def read_folders(
    root: Path, files: Sequence[Path], labels: Labels | None = None
) -> tuple[list[Item], list[str]]:
    """The images in `root`'s class folders, and notes on those of its `files` that are not among them."""
    labels = labels or folder_labels(root, files)
    for folder in empty_classes(root, labels):
        raise UserError(f"The class folder {folder} holds no images. Add some, or remove the folder.")
    if not labels:
        raise UserError(
            f"{root} holds no class folders and no labels. Put the images of each class in a folder named "
            "after it, such as insulator/ and background/."
        )
    unused = [relative(file, root) for file in files if file not in labels]
    note = f"Not read from {root.name}, being no image in a class folder: {some(unused)}."
    return labelled_items(root, labels), [note] * bool(unused)
