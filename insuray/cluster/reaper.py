"""A process that clears up after a local Ray once the driver is gone, even if that was killed.

Ray's agents would otherwise try for a minute to report to a head that died with the driver.
"""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil


@contextlib.contextmanager
def reaping(home: Path) -> Iterator[Callable[[], None]]:
    """Gives a function that marks for ending all that the driver has started since."""
    line = [sys.executable, "-P", __file__, str(home)]
    with subprocess.Popen(line, stdin=subprocess.PIPE, text=True, start_new_session=True) as reaper:
        before = set(psutil.Process().children(recursive=True))

        def mark() -> None:
            started = set(psutil.Process().children(recursive=True)) - before
            print(*(process.pid for process in started), sep="\n", file=reaper.stdin, flush=True)

        yield mark


def _reap(home: str) -> None:
    marked = []
    for pid in filter(str.strip, sys.stdin):  # It ends when the driver does.
        with contextlib.suppress(psutil.NoSuchProcess):
            marked.append(psutil.Process(int(pid)))
    for process in marked:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()  # It spares another process that has since been given the id.
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    _reap(sys.argv[1])
