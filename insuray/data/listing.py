"""Finding the files in a data folder."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from insuray.errors import UserError, some

IMAGE_SUFFIXES = {".bmp", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
MOST_FILES = 2_000_000
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_LITTER = {"__macosx", "desktop.ini", "thumbs.db"}


def is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in order, less what operating systems leave there."""
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {problem}. Name a folder of images.")
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_refuse):
        folders[:] = _visible(folders)
        if Path(parent).is_symlink() and Path(parent).parent.resolve().is_relative_to(Path(parent).resolve()):
            raise UserError(f"{parent} is a link to a folder that holds it. Remove the link.")
        if len(files) + len(names) > MOST_FILES:
            raise UserError(f"{folder} holds over {MOST_FILES:,} files, the limit. Name a folder within it.")
        files += (Path(f"{parent}/{name}") for name in _visible(names))
    return files


def list_images(paths: Sequence[Path]) -> list[Path]:
    """The files that were named, and the images in the folders that were."""
    listed = (filter(is_image, list_files(path)) if path.is_dir() else [path] for path in paths)
    if not (files := [file for own in listed for file in own]):
        raise UserError(f"{some(paths)} holds no images.")
    return files


def split_named(word: str) -> str | None:
    return _SPLITS.get(word.lower())


def list_folders(folder: Path) -> list[Path]:
    return [folder / name for name in _visible(entry.name for entry in folder.iterdir() if entry.is_dir())]


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(".") and name.lower() not in _LITTER)


def _refuse(error: OSError) -> None:
    raise UserError(f"Cannot list {error.filename}: {error.strerror}.")


def folder_name(label: str) -> str:
    """For a class, whose name may be anything. Different classes get different folders."""
    return re.sub(r'^\.|[%/\\:*?"<>|]', lambda found: f"%{ord(found[0]):02X}", label)
