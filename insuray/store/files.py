"""A study's folder, local or remote, with writes that are all or nothing."""

import contextlib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from pyarrow import ArrowInvalid, fs

from insuray.errors import UserError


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
        try:
            filesystem, root = fs.FileSystem.from_uri(location)
        except (ArrowInvalid, OSError) as error:
            raise UserError(f"Cannot open {location}: {error}") from error
        return cls(filesystem, root, str(location))

    def below(self, name: str) -> Folder:
        return Folder(self.filesystem, f"{self.root}/{name}", self.show(name))

    def show(self, name: str) -> str:
        return f"{self.location.rstrip('/')}/{name}"

    def exists(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(f"{self.root}/{name}").type == fs.FileType.File)

    def open(self, name: str) -> BinaryIO:
        file: BinaryIO = self.filesystem.open_input_file(f"{self.root}/{name}")
        return file

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def is_empty(self) -> bool:
        return not self.filesystem.get_file_info(fs.FileSelector(self.root, allow_not_found=True))

    @contextlib.contextmanager
    def commit(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that readers see whole or not at all."""
        path = f"{self.root}/{name}"
        partial = f"{path}.{uuid.uuid4().hex}.partial"
        self.filesystem.create_dir(path.rpartition("/")[0])
        try:
            with self.filesystem.open_output_stream(partial, compression=None) as file:
                yield file
            self.filesystem.move(partial, path)
        except BaseException:
            with contextlib.suppress(OSError):
                self.filesystem.delete_file(partial)
            raise

    def write(self, name: str, content: bytes) -> None:
        with self.commit(name) as file:
            file.write(content)

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self.filesystem.delete_dir(self.root)
