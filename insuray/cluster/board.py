"""Carries progress from workers to the driver, and ends a wait in which nothing happens."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import ray

from insuray.errors import ClusterError


class Board:
    """An actor. It is in a file of its own so that its process need not import torch."""

    def __init__(self) -> None:
        self.posts: dict[str, float] = {}

    def post(self, name: str, share: float) -> None:
        self.posts[name] = share

    def drain(self) -> dict[str, float]:
        posts, self.posts = self.posts, {}
        return posts


def in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    """Unlike a pool's threads, this one does not hold up the exit when the run is given up."""
    future: Future[Result] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


def follow[Result](
    work: Callable[[], Result], board: Any, progress: Callable[[str, float], None], patience: float
) -> Result:
    future, heard = in_background(work), time.monotonic()
    try:
        while not wait([future], timeout=0.5).done:
            for name, share in ray.get(board.drain.remote(), timeout=max(patience, 60)).items():
                progress(name, share)
                heard = time.monotonic()
            if time.monotonic() - heard > patience:
                raise ClusterError(
                    f"No step made progress for {patience:g} s. If the cluster is busy or a step is very "
                    "large, raise resources.patience."
                )
        return future.result()
    except ray.exceptions.RayError as error:
        raise ClusterError(f"The Ray cluster stopped answering: {last_line(error)}") from error


def last_line(error: BaseException) -> str:
    """Ray's errors hold a whole traceback."""
    return str(error).strip().rpartition("\n")[2] or type(error).__name__
