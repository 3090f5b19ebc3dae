"""Writes tables for people to open."""

import re
from pathlib import Path

import pandas as pd

from insuray.errors import UserError

_FORMULA = re.compile(r"(?!-[\d.]*$)[-+=@\t\r]")


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(_as_text)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Without a mark at its start, Excel misreads names that are not ASCII.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def check_table_name(file: Path) -> None:
    if file.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"{file} should end in .csv or .parquet.")


def write_table(table: pd.DataFrame, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix.lower() == ".parquet":
        table.to_parquet(file, index=False)
    else:
        file.write_bytes(as_csv(table))
