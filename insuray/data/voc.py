"""Reads Pascal VOC: XML files of named boxes, anywhere under the folder that holds their photos."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from insuray.data.images import read_bytes
from insuray.data.shapes import Drawings, Shape, images_by_stem, parse_box, photo_of
from insuray.errors import UserError


def read_voc(files: Sequence[Path]) -> Drawings:
    """Empty if `files` hold no VOC."""
    photos = images_by_stem(files)
    boxes: Drawings = defaultdict(list)
    for file in (file for file in files if file.suffix.lower() == ".xml"):
        try:
            annotation = ElementTree.fromstring(read_bytes(file))
        except (ElementTree.ParseError, ValueError) as error:
            raise UserError(f"{file} is not readable XML ({error}). Save it again as UTF-8.") from error
        if annotation.tag == "annotation":
            # Files get renamed in pairs while <filename> goes stale, so the file's own name comes first.
            named = PureWindowsPath(annotation.findtext("filename", "").strip()).stem
            photo = photo_of(file, photos.get(file.stem) or photos.get(named))
            boxes[photo] += [_box(file, element) for element in annotation.findall("object")]
    return dict(sorted(boxes.items()))


def _box(file: Path, element: ElementTree.Element) -> Shape:
    corners = {
        corner: element.findtext(f"bndbox/{corner}", "") for corner in ("xmin", "ymin", "xmax", "ymax")
    }
    return parse_box(str(file), element.findtext("name", "").strip(), corners)
