"""Reads a table of the true domains of some images, which the sorting by hue is scored against."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from insuray.data.images import Item
from insuray.data.listed import read_listed
from insuray.errors import UserError, suggest
from insuray.sources.domains import DOMAINS


def read_domain_labels(file: Path, items: Sequence[Item]) -> list[Item]:
    """The whole files among `items` that the table lists, with their domains as labels."""
    labelled: dict[str, Item] = {}
    for place, row, item in read_listed(file, ["domain"], items):
        domain = row["domain"].lower().replace("gray", "grey")
        if domain not in DOMAINS:
            raise UserError(f"{place}: '{row['domain']}' is no domain. {suggest(domain, DOMAINS)}")
        if item and labelled.setdefault(item.id, replace(item, label=domain)).label != domain:
            raise UserError(f"{place}, gives {item.path} a second domain. Keep one.")
    return list(labelled.values())
