"""Writes tables for people to open."""

from pathlib import Path

import pandas as pd

from insuray.errors import UserError

_FORMULA = r"^(?!-[\d.]*$)(?=[-+=@\t\r])"


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = table.astype(object).replace(_FORMULA, "'", regex=True)
    return safe.set_axis(table.columns.astype(object).str.replace(_FORMULA, "'", regex=True), axis=1).to_csv(
        index=False
    )


def check_table_name(file: Path) -> None:
    if file.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"{file} should end in .csv or .parquet.")


def write_table(table: pd.DataFrame, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix.lower() == ".parquet":
        table.to_parquet(file, index=False)
    else:
        file.write_text(as_csv(table), encoding="utf-8", newline="")
