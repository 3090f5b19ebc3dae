"""Runs Ray's blocking calls beside the driver's loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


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


def last_line(error: BaseException) -> str:
    """Ray's errors hold a whole traceback."""
    return str(error).strip().rpartition("\n")[2] or type(error).__name__
