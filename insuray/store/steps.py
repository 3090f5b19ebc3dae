"""The outputs of steps: one file of named arrays each, with nothing pickled."""

import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insuray.store.files import Folder

Output = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Store:
    folder: Folder
    read_only: bool = False
    """Set while planning: `cached` then computes what is missing and keeps nothing."""

    def has(self, step: str) -> bool:
        """Whether the step is finished. A file that was cut short lacks its index, and so does not count."""
        if not self.folder.exists(_file(step)):
            return False
        with self.folder.open(_file(step)) as file:
            return zipfile.is_zipfile(file)

    def load(self, step: str, without: tuple[str, ...] = ()) -> Output:
        """Read a step's arrays, leaving those whose names start with any of `without` on disk."""
        with self.folder.open(_file(step)) as file, np.load(file, allow_pickle=False) as arrays:
            return {name: arrays[name] for name in arrays.files if not name.startswith(without)}

    def save(self, step: str, output: Mapping[str, NDArray[Any]]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **output)
        with self.folder.commit(_file(step)) as file:
            file.write(buffer.getbuffer())

    def cached(self, step: str, compute: Callable[[], Output]) -> Output:
        if self.has(step):
            return self.load(step)
        output = compute()
        if not self.read_only:
            self.save(step, output)
        return output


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
