"""Reads Pascal VOC: XML files of named boxes, anywhere under the folder that holds their photos."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

from insuray.data.images import Box, read_bytes
from insuray.data.listing import is_image
from insuray.errors import UserError, some


class NamedBox(NamedTuple):
    name: str
    box: Box


def read_voc(files: Sequence[Path]) -> dict[Path, list[NamedBox]]:
    """The boxes of each photo that has an annotation. Empty if `files` hold no VOC."""
    photos = defaultdict(list)
    for photo in filter(is_image, files):
        photos[photo.stem].append(photo)
    boxes: dict[Path, list[NamedBox]] = defaultdict(list)
    for file in (file for file in files if file.suffix.lower() == ".xml"):
        try:
            annotation = ElementTree.fromstring(read_bytes(file))
        except (ElementTree.ParseError, ValueError) as error:
            raise UserError(f"{file} is not readable XML ({error}). Save it again as UTF-8.") from error
        if annotation.tag == "annotation":
            # Files get renamed in pairs while <filename> goes stale, so the file's own name comes first.
            named = PureWindowsPath(annotation.findtext("filename", "").strip()).stem
            photo = _nearest(file, photos.get(file.stem) or photos.get(named, []))
            boxes[photo] += [_box(file, element) for element in annotation.findall("object")]
    return dict(sorted(boxes.items()))


def _nearest(file: Path, photos: list[Path]) -> Path:
    """Of the photos with an annotation's name, the one whose folders are most like its own."""
    if not photos:
        raise UserError(f"No photo is named like {file}. Add the photo, or remove the annotation.")
    likeness = {
        photo: (len(Path(os.path.commonpath([file, photo])).parts), len({*file.parts} & {*photo.parts}))
        for photo in photos
    }
    nearest = [photo for photo in photos if likeness[photo] == max(likeness.values())]
    if len(nearest) > 1:
        raise UserError(f"{file} could describe any of {some(nearest)}. Give each photo a name of its own.")
    return nearest[0]


def _box(file: Path, element: ElementTree.Element) -> NamedBox:
    corners = {
        corner: element.findtext(f"bndbox/{corner}", "") for corner in ("xmin", "ymin", "xmax", "ymax")
    }
    return parse_box(str(file), element.findtext("name", "").strip(), corners)


def parse_box(place: str, name: str, corners: Mapping[str, str]) -> NamedBox:
    try:
        x0, y0, x1, y1 = (round(float(text)) for text in corners.values())
    except ValueError, OverflowError:
        raise UserError(
            f"{place}: the box '{name}' needs numbers for {', '.join(corners)}, not {[*corners.values()]}."
        ) from None
    return NamedBox(name, Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
