"""Keeps a copy on this machine of the remote files that a sweep names, so that readers see plain folders."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from pyarrow import fs

from insuray.errors import UserError
from insuray.store.files import Folder


def mirror_of(uri: str) -> Path:
    """Where its copy is. Nothing is fetched."""
    parts = urlsplit(uri)
    if "@" in parts.netloc or ".." in parts.path.split("/"):
        raise ValueError("should be a URI with no password and no `..`")
    if parts.scheme not in ("s3", "gs"):
        raise ValueError("should be a path, or start with s3:// or gs://")
    return _root() / quote(f"{parts.scheme}?{parts.query}", safe="") / parts.netloc / parts.path.strip("/")


def origin_of(path: Path) -> str:
    """The URI of a copy, and any other path as it is."""
    if not path.is_relative_to(_root()):
        return str(path)
    way, *rest = path.relative_to(_root()).parts
    scheme, _, query = unquote(way).partition("?")
    return f"{scheme}://{'/'.join(rest)}{'?' * bool(query)}{query}"


def refresh(path: Path) -> None:
    """If the path is a copy's, fetch the files that have changed and drop those that are gone."""
    if not path.is_relative_to(_root()):
        return
    remote = Folder.at(origin_of(path))
    try:
        own = remote.filesystem.get_file_info(remote.root)
        listed = (
            [own] if own.is_file else [entry for entry in remote.entries(recursive=True) if entry.is_file]
        )
        wanted = {path.joinpath(*entry.path.removeprefix(remote.root).split("/")): entry for entry in listed}
        if not (wanted := {file: entry for file, entry in wanted.items() if ".." not in file.parts}):
            raise UserError(f"{remote.location} does not exist, or is empty.")
        for file in sorted(path.rglob("*"), reverse=True):
            if file.is_file() and file not in wanted:
                file.unlink()
            elif file.is_dir() and not any(file.iterdir()):
                file.rmdir()
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda item: _fetch(remote.filesystem, *item), wanted.items()))
    except OSError as error:
        raise UserError(f"Cannot read {remote.location}: {error}") from error


def _fetch(filesystem: fs.FileSystem, file: Path, entry: fs.FileInfo) -> None:
    if not file.is_file() or (file.stat().st_size, file.stat().st_mtime_ns) != (entry.size, entry.mtime_ns):
        with filesystem.open_input_file(entry.path) as source:
            Folder.at(file.parent).write(file.name, source.read())
        os.utime(file, ns=(entry.mtime_ns, entry.mtime_ns))


def cache_folder() -> Path:
    """All that lies in it can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "insuray")


def _root() -> Path:
    return cache_folder() / "remote"
