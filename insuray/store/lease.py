"""Lets one command at a time work on a study's folder, on any filesystem. Others wait for it.

Each writes a file of its own and then looks for the others'. It goes ahead only if it sees none, so two never
do. A holder keeps rewriting its file, and one that stops has died.
"""

import contextlib
import json
import os
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Any

import psutil

from insuray.store.files import Folder

_FOLDER, _BEAT, _SILENCE = "running", 3, 30


@contextlib.contextmanager
def leased(folder: Folder) -> Iterator[None]:
    name, stop = f"{_FOLDER}/{time.time_ns()}-{uuid.uuid4().hex}.json", threading.Event()

    def sign() -> None:
        own = {"host": socket.gethostname(), "pid": os.getpid(), "time": time.time()}
        folder.write(name, json.dumps(own).encode())

    def beat() -> None:
        while not stop.wait(_BEAT):
            with contextlib.suppress(OSError):
                sign()

    heart = threading.Thread(target=beat, daemon=True)
    try:
        sign()
        heard: dict[tuple[str, float], float] = {}
        told = False
        while others := {key: own for key, own in _signatures(folder).items() if key != name}:
            for key, own in others.items():
                # Clocks of two machines need not agree, so silence is timed on this one.
                if (
                    _ended(own)
                    or time.monotonic() - heard.setdefault((key, own["time"]), time.monotonic()) > _SILENCE
                ):
                    folder.delete(key)
                elif not told:
                    told = True
                    print(
                        f"Waiting for process {own['pid']} on {own['host']}, which uses {folder.location}.",
                        file=sys.stderr,
                    )
            if min(others) < name:  # The later of two steps back.
                folder.delete(name)
            time.sleep(0.5)
            sign()
        heart.start()
        yield
    finally:
        stop.set()
        if heart.is_alive():
            heart.join(_BEAT)
        folder.delete(name)
        if folder.is_local:
            with contextlib.suppress(OSError):
                os.rmdir(f"{folder.root}/{_FOLDER}")  # noqa: PTH106


def holder(folder: Folder) -> dict[str, Any] | None:
    """The `host` and `pid` of the command that works on the folder."""
    alive = (own for own in _signatures(folder).values() if not _ended(own))
    return next((own for own in alive if time.time() - own["time"] < _SILENCE), None)


def _signatures(folder: Folder) -> dict[str, dict[str, Any]]:
    found = {}
    for name in sorted(name for name in folder.sizes(_FOLDER) if name.endswith(".json")):
        with contextlib.suppress(FileNotFoundError, ValueError):
            found[name] = json.loads(folder.read(name))
    return found


def _ended(signature: dict[str, Any]) -> bool:
    return bool(signature["host"] == socket.gethostname() and not psutil.pid_exists(signature["pid"]))
