"""Tells how a folder is labelled, and reads those labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from insuray.data.files import read_text, relative
from insuray.data.folders import folder_labels
from insuray.data.jsons import read_coco, read_labelme
from insuray.data.labels import STRICT, Guard, Label, Labels, folder_split, require_one_spelling
from insuray.data.listing import is_image, list_files, split_named
from insuray.data.manifest import TABLE_SUFFIXES, read_manifests
from insuray.data.section import Format
from insuray.data.shapes import Drawings, images_by_stem, photo_at
from insuray.data.voc import read_voc
from insuray.data.yolo import read_yolo
from insuray.errors import UserError


class Layout(NamedTuple):
    format: Format
    drawings: Drawings
    """Empty where whole images are labelled."""
    labels: Labels

    def summary(self) -> dict[Path, object]:
        """Equal for the same labels in two formats."""
        if self.drawings:
            return {
                photo: Counter(shape.name for shape in own) for photo, own in self.drawings.items() if own
            }
        return {photo: label.name for photo, label in self.labels.items()}


def list_data(path: Path) -> tuple[Path, list[Path]]:
    """The folder and its files. If the path is that of a manifest or a COCO file, no other labels count."""
    if path.is_file() and path.suffix.lower() in (*TABLE_SUFFIXES, ".json"):
        root = path.parent.parent if path.parent.name == "annotations" else path.parent
        return root, [path, *filter(is_image, list_files(root))]
    return path, list_files(path)


def find_layout(root: Path, files: Sequence[Path], wanted: Format = "auto", guard: Guard = STRICT) -> Layout:
    """Class folders are what is left if there are no other labels."""
    readers: dict[Format, Callable[[], tuple[Drawings, Labels]]] = {
        "voc": lambda: (read_voc(files, guard), {}),
        "yolo": lambda: (read_yolo(files, guard), {}),
        "coco": lambda: read_coco(files, guard),
        "labelme": lambda: (read_labelme(files, guard), {}),
        "manifest": lambda: read_manifests(files, guard),
    }
    found = [Layout(name, *read()) for name, read in readers.items() if wanted in ("auto", name)]
    found = [layout for layout in found if layout.drawings or layout.labels]
    if not found and wanted not in ("auto", "folders"):
        raise UserError(f"data.format is {wanted}, but {root} holds no such labels.")
    if not found:
        return Layout("folders", {}, folder_labels(root, files))
    if wanted == "auto" and not found[0].drawings:
        found += _rival_folders(root, files, found[0].labels)
    if any(layout.summary() != found[0].summary() for layout in found[1:]):
        raise UserError(
            f"{root} is labelled in several ways, which differ: {', '.join(own.format for own in found)}. "
            f"Choose one, as in --set data.format={found[0].format}."
        )
    layout = found[0]
    for photo in (photo for photo, own in layout.drawings.items() if not all(shape.name for shape in own)):
        with guard(photo):
            raise UserError(f"A box of {photo} has no name. Name its class, or remove it.")
    require_one_spelling((photo, shape.name) for photo, own in layout.drawings.items() for shape in own)
    if layout.format in ("voc", "yolo"):
        return layout._replace(labels=_listed_splits(files))
    return layout if layout.drawings else layout._replace(labels=_with_folder_splits(root, layout.labels))


def _rival_folders(root: Path, files: Sequence[Path], listed: Labels) -> list[Layout]:
    """Folders count against a manifest only if they are named after its classes."""
    labels = folder_labels(root, files)
    names = {label.name for label in labels.values()}
    return [Layout("folders", {}, labels)] if names and names <= {own.name for own in listed.values()} else []


def _with_folder_splits(root: Path, labels: Labels) -> Labels:
    return {
        file: label if label.split else label._replace(split=folder_split(relative(file, root)))
        for file, label in labels.items()
    }


def _listed_splits(files: Sequence[Path]) -> Labels:
    """From lists of photos such as ImageSets/Main/test.txt."""
    photos, splits = images_by_stem(files), dict[Path, Label]()
    for file in files:
        if file.suffix == ".txt" and file.stem not in photos and (split := split_named(file.stem)):
            listed = (photo_at(file, line, photos) for line in read_text(file).splitlines())
            for photo in filter(None, listed):
                # A photo in two lists stays in the more held-out one.
                if photo not in splits or splits[photo].split == "train" or split == "test":
                    splits[photo] = Label(split=split)
    return splits
