"""Reads a CSV or Parquet table whose rows each speak of one of the data's files."""

import contextlib
import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from pyarrow import ArrowInvalid, parquet

from insuray.data.files import read_bytes, read_text
from insuray.data.images import Item
from insuray.errors import UserError, some
from insuray.hashing import digest_bytes

_SYNONYMS = {
    "path": ("filepath", "file_path", "image_path", "filename", "file_name", "file", "image_name", "image"),
    "label": ("class", "class_name", "category"),
    "left": ("xmin",),
    "top": ("ymin",),
    "right": ("xmax",),
    "bottom": ("ymax",),
}


def read_listed(
    file: Path, columns: Sequence[str], items: Iterable[Item]
) -> Iterator[tuple[str, dict[str, str], Item | None]]:
    """Each row's place (for messages), its cells, and its whole photo if the data has it.

    A row finds its photo by `content`, a hash of the bytes, if it has one. Otherwise its `path` must be the
    end of one photo's path.
    """
    by_content, by_name = {}, defaultdict(list)
    for photo in map(_whole, {item.path: item for item in items}.values()):
        by_content[photo.id] = photo
        by_name[Path(photo.path).name].append(photo)
    for line, row in read_rows(file, ["path", *columns]):
        if row.get("content"):
            found = [by_content[row["content"]]] if row["content"] in by_content else []
        else:
            path = PureWindowsPath(row["path"])
            found = [photo for photo in by_name[path.name] if _ends_alike(path.parts, Path(photo.path).parts)]
        if len(found) > 1:
            raise UserError(
                f"{file}, line {line}, could mean {some(photo.path for photo in found)}. Give its folder."
            )
        yield f"{file}, line {line}", row, found[0] if found else None


def _whole(item: Item) -> Item:
    if not item.box:
        return item
    return replace(item, image=item.path, box=None, id=digest_bytes(read_bytes(item.content)))


def columns_of(file: Path) -> set[str]:
    """Those of the first line that names a path. They tell what a table is, even one that will be refused."""
    if file.suffix.lower() == ".parquet":
        with contextlib.suppress(OSError, ArrowInvalid):
            return set(_columns(parquet.read_schema(file).names))
    start = read_bytes(file, 2000).decode(errors="ignore").replace("\0", "")
    lines = (set(_columns(re.split(r"[,;\t]", line))) for line in start.splitlines())
    return next((names for names in lines if "path" in names), set())


def _columns(headings: Iterable[str]) -> list[str]:
    """`Scale Max` and `scale-max` are `scale_max`, and `filename` is `path` unless there is one."""
    names = ["_".join(re.findall(r"\w+", heading.lower())) for heading in headings]
    for usual, others in _SYNONYMS.items():
        if usual not in names and (other := next((own for own in others if own in names), None)):
            names[names.index(other)] = usual
    return names


def read_rows(file: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The number and the cells of each line that is not blank."""
    lines = [(at, [cell.strip() for cell in row]) for at, row in _lines(file) if "".join(row).strip()]
    header = _columns(lines[0][1]) if lines else []
    if not set(columns) <= set(header):
        raise UserError(f"The first line of {file} should name the columns {', '.join(columns)}.")
    return [
        (line, dict.fromkeys(header, "") | dict(zip(header, row, strict=False))) for line, row in lines[1:]
    ]


def _lines(file: Path) -> list[tuple[int, list[str]]]:
    try:
        if file.suffix.lower() == ".parquet":
            table = parquet.read_table(file)
            rows = (["" if cell is None else str(cell) for cell in row.values()] for row in table.to_pylist())
            return list(enumerate([table.column_names, *rows]))
        text = read_text(file)
        delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        return [(reader.line_num, row) for row in reader]
    except (csv.Error, ArrowInvalid) as error:
        raise UserError(f"{file} is neither Parquet nor CSV in UTF-8. Save it as one of those.") from error


def _ends_alike(these: Sequence[str], those: Sequence[str]) -> bool:
    return all(this == that for this, that in zip(reversed(these), reversed(those), strict=False))
