"""Reads Pascal VOC: XML files of named boxes, anywhere under the folder that holds their photos."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from insuray.data.files import read_bytes
from insuray.data.labels import Guard
from insuray.data.shapes import Drawings, Shape, images_by_stem, on_canvas, parse_box, photo_of
from insuray.errors import UserError


def read_voc(files: Sequence[Path], guard: Guard) -> Drawings:
    """Empty if `files` hold no VOC."""
    photos = images_by_stem(files)
    boxes: Drawings = {}
    for file in (file for file in files if file.suffix.lower() == ".xml"):
        with guard(file):
            try:
                annotation = ElementTree.fromstring(read_bytes(file).lstrip())
            except (ElementTree.ParseError, ValueError) as error:
                raise UserError(f"{file} is not readable XML ({error}). Save it again as UTF-8.") from error
            if annotation.tag == "annotation":
                # Files get renamed in pairs while <filename> goes stale, so the file's own name comes first.
                named = PureWindowsPath(annotation.findtext("filename", "").strip()).stem
                photo = photo_of(file, photos.get(file.stem) or photos.get(named))
                shapes = [_box(file, element) for element in annotation.findall("object")]
                size = annotation.findtext("size/width"), annotation.findtext("size/height")
                boxes.setdefault(photo, []).extend(on_canvas(shapes, *size))
    return dict(sorted(boxes.items()))


def _box(file: Path, element: ElementTree.Element) -> Shape:
    corners = {
        corner: element.findtext(f"bndbox/{corner}", "") for corner in ("xmin", "ymin", "xmax", "ymax")
    }
    return parse_box(str(file), element.findtext("name", "").strip(), corners)
