"""A study's folder, local or remote, with writes that are all or nothing."""

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import urlsplit

from pyarrow import ArrowInvalid, fs

from insuray.errors import UserError

PARTIAL = ".partial"


@dataclass(frozen=True)
class Folder:
    filesystem: fs.FileSystem
    root: str
    location: str
    """As shown to the user."""

    @classmethod
    def at(cls, location: str | Path) -> Self:
        if "://" not in str(location):
            return cls(fs.LocalFileSystem(), Path(location).expanduser().resolve().as_posix(), str(location))
        if "@" in urlsplit(str(location)).netloc:
            raise UserError(
                "A URI would carry its password into logs and tables. Leave that out, and set "
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        try:
            filesystem, root = fs.FileSystem.from_uri(location)
        except (ArrowInvalid, OSError) as error:
            raise UserError(f"Cannot open {location}: {error}") from error
        return cls(filesystem, root.rstrip("/"), str(location))

    @property
    def is_local(self) -> bool:
        """A mounted drive counts."""
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def below(self, name: str) -> Folder:
        return Folder(self.filesystem, f"{self.root}/{name}", self.show(name))

    def show(self, name: str) -> str:
        path, mark, query = (
            self.location.partition("?") if "://" in self.location else (self.location, "", "")
        )
        return f"{path.rstrip('/')}/{name}{mark}{query}"

    def exists(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(f"{self.root}/{name}").type == fs.FileType.File)

    def entries(self, name: str = "", recursive: bool = False) -> list[fs.FileInfo]:
        selector = fs.FileSelector(
            f"{self.root}/{name}".rstrip("/"), allow_not_found=True, recursive=recursive
        )
        return list(self.filesystem.get_file_info(selector))

    def sizes(self, name: str = "") -> dict[str, int]:
        """The bytes of each file under `name`, by its name in this folder."""
        return {
            own.path.removeprefix(f"{self.root}/"): own.size
            for own in self.entries(name, True)
            if own.is_file
        }

    def open(self, name: str) -> BinaryIO:
        file: BinaryIO = self.filesystem.open_input_file(f"{self.root}/{name}")
        return file

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    @contextlib.contextmanager
    def commit(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that readers see whole or not at all."""
        partial = f"{name}.{uuid.uuid4().hex}{PARTIAL}"
        if self.is_local:
            self.filesystem.create_dir(f"{self.root}/{name}".rpartition("/")[0])
        try:
            with self.filesystem.open_output_stream(f"{self.root}/{partial}", compression=None) as file:
                yield file
            self.filesystem.move(f"{self.root}/{partial}", f"{self.root}/{name}")
        except BaseException:
            self.delete(partial)
            raise

    def write(self, name: str, content: bytes | memoryview) -> None:
        # An object store shows nothing of a file until it is closed, and moving one there means copying it.
        direct = self.filesystem.open_output_stream
        with self.commit(name) if self.is_local else direct(f"{self.root}/{name}", compression=None) as file:
            file.write(content)

    def delete(self, name: str) -> None:
        with contextlib.suppress(OSError):
            self.filesystem.delete_file(f"{self.root}/{name}")

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self.filesystem.delete_dir(self.root)
