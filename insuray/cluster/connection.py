"""Joins the cluster that the user named, or starts one that never leaves this machine."""

import contextlib
import logging
import os
import secrets
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from insuray.cluster.reaper import reaping
from insuray.errors import UserError

MEETING_PLACE = "INSURAY_MEETING_PLACE"
"""Names a folder that all workers see, if they are all on this machine."""
_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With the switch above, a head still posts one report, unless it has nowhere to send it.
    "RAY_USAGE_STATS_REPORT_URL": "",
    # A call after a lost connection would otherwise start a cluster that has none of these settings.
    "RAY_ENABLE_AUTO_CONNECT": "0",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.25",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
}
_LOCAL = {
    # Without it, Ray swaps 127.0.0.1 for the address on the network.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Each would cost a Train run more time to start, and serves no purpose on one machine.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_TRAIN_METRICS_ENABLED": "0",
    # glibc hands big blocks back to the kernel, and each training step would fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}
_SHORT = "/tmp" if os.name == "posix" else None
"""Ray's sockets lie in its temporary folder, and their paths may have about a hundred characters."""


@contextlib.contextmanager
def connected(address: str | None, patience: float) -> Iterator[None]:
    """Ray reads these settings when it is imported, so nothing may import it before this."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with contextlib.ExitStack() as stack:
        stack.enter_context(_environment(_ALWAYS | {"RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": str(patience)}))
        if address == "local":
            home = Path(tempfile.mkdtemp(prefix="insuray-", dir=_SHORT))
            mark = stack.enter_context(reaping(home))
            stack.enter_context(_environment(_LOCAL | _private_home(home)))
        elif address != "auto":
            _require_listener(address)
        import ray

        stack.callback(ray.shutdown)
        options = {"include_dashboard": False, "_temp_dir": f"{home}/ray"} if address == "local" else {}
        try:
            ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, **options)  # type: ignore[arg-type]
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise UserError(f"Cannot use the Ray cluster at '{address}': {reason}") from error
        if address == "local":
            mark()
        yield


def _private_home(home: Path) -> dict[str, str]:
    """A head asks the clouds' metadata addresses where it runs, unless its home folder has this file."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = home / ".ray/auth_token"  # Ray would make one too, but not quietly.
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex(32))
    moved = {
        "PYTHONUSERBASE": site.getuserbase(),
        "AWS_CONFIG_FILE": str(Path.home() / ".aws/config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(Path.home() / ".aws/credentials"),
        "XDG_CACHE_HOME": str(Path.home() / ".cache"),
    }
    loopback = dict.fromkeys(
        ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), "lo" if sys.platform == "linux" else "lo0"
    )
    return (
        {name: os.environ.get(name, value) for name, value in moved.items()}
        | loopback
        | {"HOME": str(home), MEETING_PLACE: str(home)}
    )


def _require_listener(address: str) -> None:
    """Ray itself would try for many minutes."""
    fix = "Give the head's HOST:PORT, such as 10.0.0.5:6379, or unset --address and RAY_ADDRESS to run here."
    if "://" in address:
        raise UserError(f"'{address}' is not the address of a Ray head. {fix}")
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it lacks a host or a port")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(f"No Ray cluster answers at '{address}': {error}. {fix}") from error


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
