"""A study's Parquet tables."""

from collections.abc import Mapping

import pandas as pd
from pyarrow import ArrowInvalid

from insuray.errors import UserError
from insuray.store.files import Folder

FORMAT_VERSION = 1


def write_tables(folder: Folder, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        table.attrs["format_version"] = FORMAT_VERSION
        with folder.commit(_file(name)) as file:
            table.to_parquet(file, index=False, compression="zstd")


def read_table(folder: Folder, name: str) -> pd.DataFrame:
    shown = folder.show(_file(name))
    if not folder.exists(_file(name)):
        raise UserError(f"{shown} does not exist. Name the --out folder of an `insuray run` that has ended.")
    try:
        with folder.open(_file(name)) as file:
            table = pd.read_parquet(file)
    except (ArrowInvalid, OSError) as error:
        raise UserError(f"{shown} is damaged. Repeat the study's `insuray run` to write it again.") from error
    if table.attrs.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError(f"{shown} was written by a later insuray. Upgrade insuray to open it.")
    return table


def _file(name: str) -> str:
    return f"tables/{name}.parquet"
