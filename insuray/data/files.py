"""The bytes, text and identity of users' files."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from insuray.errors import StoreError, UserError
from insuray.hashing import digest, digest_bytes
from insuray.store.steps import user_cache

_WORTH_KEEPING = 2e8
"""The bytes from which hashes are kept. Opening a file costs as much as 20 kB."""


def read_bytes(content: Path | bytes, most: int = -1) -> bytes:
    if isinstance(content, bytes):
        return content
    try:
        with content.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error


def read_text(file: Path) -> str:
    try:
        return read_bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not text in UTF-8. Save it as that.") from error


def relative(file: Path, root: Path) -> str:
    """As `Path.relative_to`, which takes longer than reading a small image."""
    path, start = file.as_posix(), f"{root.as_posix()}/"
    return (
        path.removeprefix(start) if path.startswith(start) else Path(os.path.relpath(file, root)).as_posix()
    )


def content_ids(root: Path, files: Sequence[Path]) -> list[str]:
    """A hash of each file's bytes. Those of a large folder are kept, until a file changes in any way."""
    try:
        states = [(own.st_size, own.st_ino, own.st_mtime_ns, own.st_ctime_ns) for own in map(os.stat, files)]
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if sum(size + 20_000 for size, *_ in states) < _WORTH_KEEPING:
        return [digest_bytes(read_bytes(file)) for file in files]
    store, name, known = user_cache(), f"ids-{digest(str(root))}", dict[str, str]()
    with contextlib.suppress(StoreError):
        known = dict(store.load(name)["ids"].astype(str).tolist())
    stamps = [
        digest_bytes(ascii((str(file), state)).encode()) for file, state in zip(files, states, strict=True)
    ]
    ids = [
        known.get(stamp) or digest_bytes(read_bytes(file)) for stamp, file in zip(stamps, files, strict=True)
    ]
    if not known.keys() >= set(stamps):
        with contextlib.suppress(StoreError):
            store.save(name, {"ids": np.array([stamps, ids], "S").T})
    return ids
