"""Reads YOLO: a text file for each photo, with a class number and a box or polygon on each line."""

import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from insuray.data.files import read_bytes, read_text
from insuray.data.labels import Guard
from insuray.data.shapes import Drawings, Shape, images_by_stem, numbers, photo_of
from insuray.errors import UserError

_LISTS = ("classes.txt", "obj.names", "classes.names")
_OPENING = re.compile(rb"\W*\d+(\.0+)?([ \t,;]+[-+\d.e]+){4}")


def read_yolo(files: Sequence[Path], guard: Guard) -> Drawings:
    """Empty if `files` hold no YOLO."""
    photos, texts = images_by_stem(files), [file for file in files if file.suffix.lower() == ".txt"]
    labels = [file for file in texts if file.stem in photos or _OPENING.match(read_bytes(file))]
    # Captions beside images are text files too.
    if not any(file.parent.name == "labels" or _OPENING.match(read_bytes(file)) for file in labels):
        return {}
    names = _names(files)
    drawings: Drawings = {}
    for file in labels:
        with guard(file):
            lines = enumerate(read_text(file).splitlines(), 1)
            shapes = [_shape(f"{file}, line {number}", line, names) for number, line in lines if line.strip()]
            drawings.setdefault(photo_of(file, photos.get(file.stem)), []).extend(shapes)
    return dict(sorted(drawings.items()))


def _shape(place: str, line: str, names: Mapping[str, str]) -> Shape:
    try:
        kind, *values = numbers(line.replace(";", " ").split())
    except ValueError:
        kind, values = 0, []
    if len(values) in (4, 5):  # A detector's output has its confidence last.
        x, y, width, height = values[:4]
        values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    if not values or len(values) % 2 or len(values) == 2:
        raise UserError(
            f"{place}, should be a class number, and then x, y, width and height, or a polygon's corners. "
            "Put spaces between them, and write decimals with a point."
        )
    if max(map(abs, values)) > 2:
        raise UserError(
            f"{place}, seems to be in pixels. YOLO takes shares of the photo's size, from 0 to 1."
        )
    number = f"{kind:g}"
    if names and number not in names:
        raise UserError(f"{place}, has the class {number}, but only {', '.join(names)} have names. Name it.")
    points = tuple((x, y) for x, y in itertools.batched(values, 2, strict=True))
    return Shape(names.get(number, number), points, relative=True)


def _names(files: Sequence[Path]) -> dict[str, str]:
    """By class number, from a YAML file's `names`, or else from a list of them."""
    for file in (file for file in files if file.suffix.lower() in (".yaml", ".yml")):
        try:
            tree = YAML(typ="base", pure=True).load(read_bytes(file))
        except YAMLError as error:
            raise UserError(f"{file} is not valid YAML in UTF-8. Mend it, or remove it.") from error
        if isinstance(tree, dict) and isinstance(names := tree.get("names"), dict | list):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {str(number): str(name) for number, name in pairs}
    for file in (file for file in files if file.name.lower() in _LISTS):
        return {str(number): name.strip() for number, name in enumerate(read_text(file).strip().splitlines())}
    return {}
