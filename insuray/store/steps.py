"""The outputs of steps: one file of named arrays each, with nothing pickled."""

import contextlib
import errno
import io
import time
import zipfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insuray.errors import StoreError
from insuray.store.files import Folder
from insuray.store.mirror import cache_folder

Output = dict[str, NDArray[Any]]
CHECKPOINT = "checkpoint"
_LASTING = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS
"""Waiting does not mend these."""


@dataclass(frozen=True)
class Store:
    folder: Folder
    read_only: bool = False
    """Set while planning: `cached` then turns to the user's cache."""
    patience: float = 0
    """How many seconds the folder may be out of reach."""
    expendable: bool = False
    """Whether `cached` goes on where it cannot save."""
    in_use: set[str] = field(default_factory=set, compare=False)
    """What `cached` has been asked for."""

    def has(self, step: str) -> bool:
        """Whether the step is finished. A file that was cut short lacks its index, and so does not count."""

        def whole() -> bool:
            if not self.folder.exists(_file(step)):
                return False
            with self.folder.open(_file(step)) as file:
                size = file.seek(0, io.SEEK_END)
                file.seek(max(0, size - 22))
                return file.read(4) == b"PK\x05\x06"

        return self.patiently(whole)

    def finished(self, steps: Iterable[str]) -> set[str]:
        """Those that it has. On a remote store, asking for each in turn would take minutes."""
        wanted = set(steps)
        kinds = {step.partition("-")[0] for step in wanted}
        present = [step for kind in kinds for step in self.listed(kind) if step in wanted]
        with ThreadPoolExecutor(1 if self.folder.is_local else 16) as pool:
            return {step for step, whole in zip(present, pool.map(self.has, present), strict=True) if whole}

    def listed(self, kind: str = "") -> dict[str, int]:
        """The bytes of each step of a kind, or of any, whole or not."""
        files = self.patiently(lambda: self.folder.sizes(f"steps/{kind}".rstrip("/")))
        return {
            name.removeprefix("steps/").removesuffix(".npz").replace("/", "-"): size
            for name, size in files.items()
            if name.endswith(".npz")
        }

    def load(self, step: str, without: tuple[str, ...] = ()) -> Output:
        """Read a step's arrays, leaving those whose names start with any of `without` where they are."""

        def read() -> Output:
            whole = not (without or self.folder.is_local)  # One request, in place of several for each array.
            with (
                io.BytesIO(self.folder.read(_file(step))) if whole else self.folder.open(_file(step)) as file
            ):
                arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
                return {name: arrays[name] for name in arrays.files if not name.startswith(without)}

        try:
            return self.patiently(read)
        except (zipfile.BadZipFile, ValueError, EOFError) as error:
            self.remove(step)
            raise StoreError(f"{self.folder.show(_file(step))} was damaged, and has been removed.") from error

    def save(self, step: str, output: Mapping[str, NDArray[Any]]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **output)
        self.patiently(lambda: self.folder.write(_file(step), buffer.getbuffer()))

    def remove(self, step: str) -> None:
        self.folder.delete(_file(step))

    def remove_checkpoints(self, step: str) -> None:
        for name in self.listed(CHECKPOINT):
            if name.startswith(checkpoint_name(step, "")):
                self.remove(name)

    def cached(self, step: str, compute: Callable[[], Output]) -> Output:
        self.in_use.add(step)
        if self.has(step):
            return self.load(step)
        if self.read_only:
            return user_cache().cached(step, compute)
        output = compute()
        with contextlib.suppress(StoreError) if self.expendable else contextlib.nullcontext():
            self.save(step, output)
        return output

    def patiently[Result](self, work: Callable[[], Result]) -> Result:
        """Do work on the folder, again and again while that is out of reach."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return work()
            except OSError as error:
                gone = isinstance(error, FileNotFoundError) and self.folder.is_local
                if gone or error.errno in _LASTING or time.monotonic() >= deadline:
                    raise StoreError(f"Cannot use {self.folder.location}: {error}") from error
                time.sleep(1)


def user_cache() -> Store:
    """For what is read from data where there is no study to keep it."""
    return Store(Folder.at(cache_folder()), expendable=True)


def checkpoint_name(step: str, loop: str) -> str:
    return f"{CHECKPOINT}-{step}.{loop}"


def _file(step: str) -> str:
    kind, _, name = step.partition("-")
    return f"steps/{kind}/{name}.npz"


def nest(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Output:
    """Put arrays under a prefix, to share one output with others."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def section(output: Output, prefix: str) -> Output:
    """The arrays that `nest` put under this prefix."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in output.items() if name.startswith(start)}
