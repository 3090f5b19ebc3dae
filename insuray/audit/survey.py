"""Reads all that can be read of a data folder, and takes note of what cannot."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from insuray.data.decoding import decode, dimensions, resize
from insuray.data.duplicates import THUMBNAIL
from insuray.data.files import relative
from insuray.data.folders import empty_classes
from insuray.data.frames import Frame
from insuray.data.glyphs import find_values, read_glyphs
from insuray.data.images import Images, Item, Rows
from insuray.data.labels import as_photos, labelled_items
from insuray.data.layouts import Layout, find_layout, list_data
from insuray.data.listing import is_image
from insuray.data.section import Format
from insuray.data.shapes import Shape
from insuray.errors import UserError
from insuray.hashing import digest
from insuray.store.steps import Output, Store

_NO_IMAGES = {
    ".csv",
    ".json",
    ".md",
    ".names",
    ".parquet",
    ".tsv",
    ".txt",
    ".xml",
    ".yaml",
    ".yml",
    ".cache",
    "",
}


class Problem(NamedTuple):
    path: str
    kind: str
    problem: str


@dataclass
class Survey:
    root: Path
    format: str = "folders"
    photos: Sequence[Item] = ()
    """Those that can be read."""
    thumbnails: Images = field(init=False)
    sizes: Rows = field(init=False)
    classes: Counter[str] = field(default_factory=Counter)
    """Counts of images, or else of boxes or glyphs."""
    drawn: list[tuple[Frame, list[Shape]]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @contextlib.contextmanager
    def noting(self, file: Path) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.note(file, "bad labels", str(error).replace(f"{self.root}/", ""))

    def note(self, file: Path, kind: str, problem: str) -> None:
        self.problems.append(Problem(relative(file, self.root), kind, problem))


def take_survey(path: Path, wanted: Format, store: Store) -> Survey:
    root, files = list_data(path)
    if not (images := [*filter(is_image, files)]):
        raise UserError(f"{path} holds no images.")
    layout = find_layout(root, files, wanted, (survey := Survey(root)).noting)
    values = find_values(files) if wanted == "auto" and layout.format == "folders" else None
    known = {} if values else layout.drawings or layout.labels
    survey.format = "thermal" if values else layout.format if known else "unlabelled"
    whole = known and not layout.drawings
    photos = (
        labelled_items(root, layout.labels) if whole else as_photos([*(known or images)], root, layout.labels)
    )
    _look_at(survey, photos, store)
    if values:
        with survey.noting(values):
            readable = [photo.content for photo in survey.photos if isinstance(photo.content, Path)]
            glyphs, notes = read_glyphs(root, readable, values, store)
            survey.classes.update(glyph.label for glyph in glyphs)
            survey.problems += [Problem(relative(values, root), "left out", note) for note in notes]
    elif layout.drawings:
        _place_boxes(survey, layout)
    else:
        survey.classes.update(photo.label for photo in survey.photos if photo.label)
    for folder in empty_classes(root, layout.labels) if survey.format == "folders" else ():
        survey.note(folder, "empty", "This class folder holds no images.")
    if survey.format == "unlabelled":
        survey.note(root, "no labels", "There are no class folders and no labels, so nothing can be trained.")
    for file in files:
        if known and is_image(file) and file not in known:
            survey.note(file, "no labels", "It has no label, so it is not read.")
        elif not is_image(file) and file.suffix.lower() not in _NO_IMAGES:
            survey.note(file, "unreadable", "It is not JPEG, PNG, BMP, TIFF or WebP, so it is not read.")
    return survey


def _look_at(survey: Survey, photos: Sequence[Item], store: Store) -> None:
    def look_at_all() -> Output:
        pixels, sizes = (
            np.zeros((len(photos), THUMBNAIL, THUMBNAIL, 3), np.uint8),
            np.zeros((len(photos), 2), int),
        )

        def look(row: int) -> str:
            try:
                if (photo := decode(photos[row].content, THUMBNAIL)) is None:
                    return "It is unreadable: damaged, or not an image."
            except UserError as error:
                return str(error)
            pixels[row], sizes[row] = resize(photo, THUMBNAIL), dimensions(photos[row].content)
            return ""

        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
            told = np.array([*pool.map(look, range(len(photos)), buffersize=64)])
        return {"pixels": pixels, "sizes": sizes, "problems": told}

    found = store.cached(f"survey-{digest(1, [photo.id for photo in photos])}", look_at_all)
    for photo, problem in zip(photos, found["problems"].tolist(), strict=True):
        survey.problems += [Problem(photo.path, "unreadable", problem)] * bool(problem)
    rows = np.flatnonzero(found["problems"] == "")
    survey.photos, survey.sizes = [photos[row] for row in rows.tolist()], found["sizes"][rows]
    labels, ids = (np.array([getattr(own, key) for own in survey.photos], str) for key in ("label", "id"))
    survey.thumbnails = Images(found["pixels"][rows], labels, ids)


def _place_boxes(survey: Survey, layout: Layout) -> None:
    for photo, (width, height) in zip(survey.photos, survey.sizes.tolist(), strict=True):
        assert isinstance(photo.content, Path)
        frame, shapes = Frame(photo, width, height, np.empty(0, np.uint8)), []
        with survey.noting(photo.content):
            for shape in frame.upright(layout.drawings[photo.content]):
                frame.box(shape)
                shapes.append(shape)
        survey.drawn.append((frame, shapes))
        survey.classes.update(shape.name for shape in shapes)
