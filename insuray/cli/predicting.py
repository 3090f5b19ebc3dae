"""Classifies or scans the images that `insuray predict` is given, and prints or writes the answers."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from insuray.cli.writing import check_outputs, tracked
from insuray.data.decoding import decode
from insuray.data.images import Box
from insuray.data.listing import list_images
from insuray.data.scale import Scale
from insuray.errors import UserError, some
from insuray.handover.export import open_model
from insuray.handover.models import Trained
from insuray.handover.scanning import Finding, scan
from insuray.report import sheets
from insuray.store.spreadsheets import write_table

Row = dict[str, Any]
_COLUMNS = ["path", "label", "probability", "rank", "score", "alarm", "tiles"]


def predict_images(
    location: str,
    paths: Sequence[Path],
    tile: int | None,
    out: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """A `tile` of 0 has every image seen whole."""
    files = list(dict.fromkeys(list_images(paths)))
    check_outputs(paths, out, sheet)
    model, refused = open_model(location), dict[Path, str]()
    if model.classifier.detects:
        raise UserError(f"{location} holds a detector, and `predict` takes a classifier.")
    if tile is not None:
        model = replace(model, scale=Scale([(tile, tile)] if tile else []))
    rows = [_row(model, found) for found in scan(model, tracked(files, len(files), "Classifying"), refused)]
    ranked = sorted(rows, key=lambda row: -row["score"])
    for rank, row in enumerate(ranked, 1):
        row["rank"] = rank
    rows = ranked if any(row["tiles"] for row in rows) else rows
    if out:
        best = pd.DataFrame(
            [row["boxes"][0]["box"] if row["boxes"] else [None] * 4 for row in rows],
            columns=Box._fields,
            dtype="Int64",
        )
        write_table(pd.DataFrame(rows, columns=_COLUMNS).join(best), out)
    if sheet:
        sheets.write_sheet(_cards(ranked[: sheets.MOST], model.sought), sheet)
    if as_json:
        print(json.dumps(rows))
    elif not out:
        for row in rows:
            where = f" at {some((tuple(own['box']) for own in row['boxes']), 2)}" * bool(row["tiles"])
            print("{path}: {label} ({probability:.1%})".format(**row) + f", ALARM{where}" * row["alarm"])
    alarms = sum(row["alarm"] for row in rows)
    print(f"{alarms} of {len(rows)} images raise an alarm for '{model.sought}'.", file=sys.stderr)
    if refused:
        raise UserError("\n".join(refused.values()))


def _row(model: Trained, found: Finding) -> Row:
    """A scanned photo has the class of its most suspect tile."""
    sought = model.classes.index(model.sought)
    own = found.probabilities[found.probabilities[:, sought].argmax()]
    alarm = model.alarms.get("photo" if found.places else "image", model.alarms["image"])
    marks = found.marks(sought, alarm.threshold) or found.marks(sought, -1)[:1]
    return {
        "path": str(found.file),
        "label": model.classes[own.argmax()],
        "probability": float(own.max()),
        "score": float(own[sought]),
        "alarm": bool(own[sought] > alarm.threshold),
        "tiles": len(found.places),
        "boxes": [{"box": box, "score": score} for box, score in marks],
    }


def _cards(rows: Sequence[Row], sought: str) -> Iterator[sheets.Card]:
    for row in rows:
        if (pixels := decode(Path(row["path"]))) is not None:
            colour = sheets.ALARMING if row["alarm"] else sheets.PLAIN
            boxes = [(own["box"], f"{own['score']:.0%}", colour) for own in row["boxes"]]
            caption = f"{row['rank']}. {Path(row['path']).name}: {sought} {row['score']:.1%}"
            yield sheets.Card(pixels, caption, boxes, row["alarm"])
