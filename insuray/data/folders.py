"""Reads class folders, with or without train, val and test folders above them."""

from collections.abc import Sequence
from pathlib import Path

from insuray.data.images import Item
from insuray.data.listing import is_image, list_files, list_folders
from insuray.errors import UserError, some

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def split_named(folder: str) -> str | None:
    return _SPLITS.get(folder.lower())


def read_folders(root: Path, files: Sequence[Path]) -> tuple[list[Item], list[str]]:
    """The images in `root`'s class folders, and notes on those of its `files` that are not among them."""
    splits = {folder: split for folder in list_folders(root) if (split := split_named(folder.name))}
    parents: dict[Path, str | None] = {**splits} or {root: None}
    items = []
    for parent, split in parents.items():
        for folder in list_folders(parent):
            images = list(filter(is_image, list_files(folder)))
            if not images:
                raise UserError(f"The class folder {folder} holds no images. Add some, or remove the folder.")
            items += [Item.of_file(file, root, folder.name, split) for file in images]
    if not items:
        raise UserError(
            f"{root} holds no class folders. Put the images of each class in a folder named after it, "
            "such as insulator/ and background/."
        )
    read = {item.content for item in items}
    unused = [file.relative_to(root).as_posix() for file in files if file not in read]
    return items, [f"Not read from {root.name}, being no image in a class folder: {some(unused)}."] * bool(
        unused
    )
