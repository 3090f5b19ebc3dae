"""Reads many pictures, flags the hot ones, and gives the results as JSON, a table or a sheet."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2

from insuray.data.decoding import decode
from insuray.errors import UserError
from insuray.report import sheets
from insuray.thermal.numbers import Unit
from insuray.thermal.reader import Reader, Readout


class Threshold(NamedTuple):
    celsius: float
    assumed: Unit | None
    """The unit of pictures that show none."""

    @classmethod
    def parse(cls, text: str, assumed: Unit | None) -> Self:
        plain = text.upper().replace("℃", "C").replace("℉", "F")
        if not (found := re.fullmatch(r"\s*([-+]?\d+(?:[.,]\d{1,2})?)\s*[°º]?\s*([CF])\s*", plain)):
            raise UserError(f"--hot takes a temperature with its unit, such as 80C or 176F, not '{text}'.")
        return cls(_celsius(float(found[1].replace(",", ".")), found[2]), assumed)

    def passed_by(self, readout: Readout) -> bool | None:
        """None if its value or its unit is not known."""
        unit = readout.unit or self.assumed
        if readout.value is None:
            return None
        answers = {_celsius(readout.value, own) >= self.celsius - 1e-9 for own in ([unit] if unit else "CF")}
        return answers.pop() if len(answers) == 1 else None


@dataclass(frozen=True)
class Picture:
    path: Path
    readouts: Sequence[Readout]
    error: str | None = None

    def hot(self, threshold: Threshold) -> bool | None:
        """By its spot and max read-outs. The top of a scale is only where the palette ends."""
        answers = [threshold.passed_by(own) for own in self.readouts if own.role in ("spot", "max")]
        return True if any(answers) else None if not answers or None in answers else False

    def as_json(self, threshold: Threshold | None) -> dict[str, Any]:
        readouts = [
            {
                "text": own.number.text,
                "value": own.value,
                "unit": own.unit,
                "box": list(own.box),
                "confidence": round(own.number.confidence, 3),
                "role": own.role,
            }
            for own in self.readouts
        ]
        more = ({"hot": self.hot(threshold)} if threshold else {}) | (
            {"error": self.error} if self.error else {}
        )
        return {"path": str(self.path), "readouts": readouts, **more}


def survey(reader: Reader, files: Sequence[Path]) -> Iterator[Picture]:
    def read(file: Path) -> Picture:
        try:
            pixels = decode(file)
        except UserError as error:
            return Picture(file, [], str(error))
        if pixels is None:
            return Picture(file, [], f"Cannot decode {file}: damaged, or not an image.")
        return Picture(file, reader.read(pixels))

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)  # Each operation is too small to share, so whole pictures are shared out.
    try:
        with ThreadPoolExecutor(min(4, cv2.getNumberOfCPUs())) as pool:
            yield from pool.map(read, files, buffersize=32)
    finally:
        cv2.setNumThreads(before)


def write_readouts(pictures: Sequence[Picture], threshold: Threshold | None, file: Path) -> None:
    """A row for each read-out, and an empty one for a picture that has none."""
    import pandas as pd  # It takes longer to import than a hundred pictures take to read.

    from insuray.store.spreadsheets import write_table

    sides = dict.fromkeys(("left", "top", "right", "bottom"), "Int64")
    kinds = {"path": "string", "role": "string", "text": "string", "value": "float64", "unit": "string"}
    kinds |= {
        "confidence": "float64",
        **sides,
        **({"hot": "boolean"} if threshold else {}),
        "error": "string",
    }
    rows = [
        entry | readout | dict(zip(sides, readout.get("box", ()), strict=False))
        for entry in (picture.as_json(threshold) for picture in pictures)
        for readout in entry["readouts"] or [{}]
    ]
    write_table(pd.DataFrame(rows, columns=list(kinds)).astype(kinds), file)


def write_readout_sheet(pictures: Sequence[Picture], threshold: Threshold | None, file: Path) -> None:
    """Hot pictures come first, and then those with doubts."""

    def hot(picture: Picture) -> bool:
        return bool(threshold and picture.hot(threshold))

    def cards() -> Iterator[sheets.Card]:
        ranked = sorted(
            pictures,
            key=lambda own: (
                not hot(own),
                bool(own.readouts) and all(r.value is not None for r in own.readouts),
            ),
        )
        for picture in [own for own in ranked if not own.error][: sheets.MOST]:
            if (pixels := decode(picture.path)) is not None:
                boxes = [
                    (own.box, describe(own), sheets.DOUBTFUL if own.value is None else sheets.PLAIN)
                    for own in picture.readouts
                ]
                yield sheets.Card(pixels, str(picture.path) + "  HOT" * hot(picture), boxes, hot(picture))

    sheets.write_sheet(cards(), file)


def describe(readout: Readout) -> str:
    value = (
        "unsure"
        if readout.value is None
        else readout.number.text + (f" °{readout.unit}" if readout.unit else "")
    )
    return f"{readout.role} {value}"


def _celsius(value: float, unit: str) -> float:
    return value if unit == "C" else (value - 32) / 1.8
