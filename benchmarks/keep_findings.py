"""Copies tables to findings/, less all that shows or lists their images: keep_findings.py STUDY..."""

import json
import sys
from pathlib import Path, PurePosixPath

from insuray.report.tables import Tables
from insuray.store.files import Folder
from insuray.store.tables import write_tables

BY_IMAGE = {"predictions", "synthetic", "neighbours", "domains", "changes", "detections"}


def named(value):
    """Paths keep their last part."""
    if isinstance(value, dict):
        return {key: named(own) for key, own in value.items()}
    return PurePosixPath(value).name if isinstance(value, str) and value.startswith("/") else value


def main(*studies):
    for study in map(Path, studies):
        tables, kept = Tables(Folder.at(study)), {}
        for name in tables.names():
            pictures = any(isinstance(value, bytes) for value in tables[name].head(1).to_numpy().ravel())
            kept[name] = tables[name].head(0) if pictures or name in BY_IMAGE else tables[name]
        kept["study"]["sweep"] = json.dumps(named(tables.study["sweep"]))
        write_tables(Folder.at(Path(__file__).parents[1] / "findings" / study.name), kept)


if __name__ == "__main__":
    main(*sys.argv[1:])
