"""Classifies the images that `insuray predict` is given, and prints or writes the answers."""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from insuray.cli.writing import tracked
from insuray.data.images import Pixels, decode, resize, unreadable
from insuray.data.listing import list_images
from insuray.errors import UserError, some
from insuray.handover.export import open_model
from insuray.store.spreadsheets import check_table_name, write_table

_AT_ONCE = 256


def predict_images(location: str, paths: Sequence[Path], out: Path | None, as_json: bool) -> None:
    if not (files := list_images(paths)):
        raise UserError(f"{some(paths)} holds no images.")
    if out:
        check_table_name(out)
    model, broken, rows = open_model(location), [], []
    if model.classifier.detects:
        raise UserError(f"{location} holds a detector, and `predict` takes a classifier.")

    def decoded() -> Iterator[tuple[Path, Pixels]]:
        for file in tracked(files, len(files), "Classifying"):
            if (pixels := decode(file)) is None:
                broken.append(file)
            else:
                yield file, resize(pixels, model.size)

    for batch in itertools.batched(decoded(), _AT_ONCE, strict=False):
        for (file, _), own in zip(batch, model.predict(pixels for _, pixels in batch), strict=True):
            rows.append(
                {"path": str(file), "label": model.classes[own.argmax()], "probability": float(own.max())}
            )
    if out:
        write_table(pd.DataFrame(rows, columns=["path", "label", "probability"]), out)
    if as_json:
        print(json.dumps(rows))
    elif not out:
        for row in rows:
            print("{path}: {label} ({probability:.1%})".format(**row))
    if broken:
        raise unreadable(broken)
