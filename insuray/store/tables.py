"""A study's Parquet tables."""

import contextlib
import json
from collections.abc import Iterator, Mapping

import pandas as pd
import pyarrow as pa
from pyarrow import ArrowInvalid, parquet

from insuray.errors import UserError
from insuray.store.files import Folder

FORMAT_VERSION = 1


def write_tables(folder: Folder, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, frame in tables.items():
        table = pa.Table.from_pandas(frame, preserve_index=False)
        with table_writer(folder, name, table.schema) as writer:
            writer.write_table(table)


@contextlib.contextmanager
def table_writer(folder: Folder, name: str, schema: pa.Schema) -> Iterator[parquet.ParquetWriter]:
    """For a table that is written in parts. Without Arrow's own schema, all text reads back as plain text."""
    with (
        folder.commit(_file(name)) as file,
        parquet.ParquetWriter(file, schema, compression="zstd", store_schema=False) as writer,
    ):
        attributes = json.dumps({"format_version": FORMAT_VERSION})
        writer.add_key_value_metadata({"format_version": str(FORMAT_VERSION), "PANDAS_ATTRS": attributes})
        yield writer


def written_at(folder: Folder) -> int | None:
    """When a run last wrote the tables, in nanoseconds."""
    moment: int | None = folder.filesystem.get_file_info(f"{folder.root}/{_file('study')}").mtime_ns
    return moment


def table_names(folder: Folder) -> list[str]:
    return sorted(
        own.base_name.removesuffix(".parquet")
        for own in folder.entries("tables")
        if own.extension == "parquet"
    )


def has_table(folder: Folder, name: str) -> bool:
    return folder.exists(_file(name))


def read_table(folder: Folder, name: str) -> pd.DataFrame:
    shown = folder.show(_file(name))
    if not has_table(folder, name):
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
