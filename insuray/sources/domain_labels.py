"""Reads a table of the true domains of some images, which the sorting by hue is scored against."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from insuray.data.images import Item, read_bytes
from insuray.errors import UserError, some, suggest
from insuray.hashing import digest_bytes
from insuray.sources.domains import DOMAINS


def read_domain_labels(file: Path, items: Sequence[Item]) -> list[Item]:
    """The whole files among `items` that the table lists, with their domains as labels.

    A row finds its file by `content`, a hash of the bytes, if it has one. Otherwise its `path` must be the
    end of one file's path. Rows for files that the data does not have are passed over.
    """
    by_content, by_name = {}, defaultdict(list)
    for item in {item.path: item for item in items}.values():
        whole = (
            replace(item, image=item.path, box=None, id=digest_bytes(read_bytes(item.content)))
            if item.box
            else item
        )
        by_content[whole.id] = whole
        by_name[Path(item.path).name].append(whole)
    labelled: dict[str, Item] = {}
    for line, row in _rows(file):
        domain = row["domain"].lower().replace("gray", "grey")
        if domain not in DOMAINS:
            raise UserError(
                f"{file}, line {line}: '{row['domain']}' is no domain. {suggest(domain, DOMAINS)}"
            )
        if row.get("content"):
            found = [by_content[row["content"]]] if row["content"] in by_content else []
        else:
            path = PureWindowsPath(row["path"])
            found = [item for item in by_name[path.name] if _ends_alike(path.parts, Path(item.path).parts)]
        if len(found) > 1:
            raise UserError(
                f"{file}, line {line}, could mean {some(item.path for item in found)}. Give its folder."
            )
        for item in found:
            if labelled.setdefault(item.id, replace(item, label=domain)).label != domain:
                raise UserError(f"{file}, line {line}, gives {item.path} a second domain. Keep one.")
    return list(labelled.values())


def _rows(file: Path) -> list[tuple[int, dict[str, str]]]:
    try:
        reader = csv.reader(
            io.StringIO(read_bytes(file).decode("utf-8-sig"), newline=None), skipinitialspace=True
        )
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except (UnicodeDecodeError, csv.Error) as error:
        raise UserError(f"{file} is not CSV in UTF-8. Save it as that.") from error
    header = [name.lower() for name in lines[0][1]] if lines else []
    if not {"path", "domain"} <= set(header):
        raise UserError(
            f"{file} should open with the columns `path` and `domain`, with a comma between them."
        )
    return [
        (line, dict.fromkeys(header, "") | dict(zip(header, row, strict=False))) for line, row in lines[1:]
    ]


def _ends_alike(these: Sequence[str], those: Sequence[str]) -> bool:
    return all(this == that for this, that in zip(reversed(these), reversed(those), strict=False))
