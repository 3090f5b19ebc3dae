"""Hosts of the tests' own: network and mount namespaces that reach each other and nothing else."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}."
        time.sleep(0.2)
    return found


def family(process):
    """With all that it has started."""
    with contextlib.suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def alive(processes, titled=""):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if (
                process.is_running()
                and process.status() != psutil.STATUS_ZOMBIE
                and titled in " ".join(process.cmdline())
            ):
                found.append(process)
    return found


class Host(contextlib.ExitStack):
    """Each has a disk of its own at `home`. All that it started ends with it."""

    def __init__(self, home):
        super().__init__()
        tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
        if (
            not tools
            or subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode
        ):
            pytest.skip("needs root, and the programs unshare, nsenter and ip")
        self.home = home
        setup = 'ip link set lo up; for at in "$0" /dev/shm; do mount -t tmpfs none $at; done; echo; exec cat'
        line = ["unshare", "--net", "--mount", "sh", "-ec", setup, home]
        self.holder = self.enter_context(
            subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        assert self.holder.stdout.readline()
        self.disk = Path(f"/proc/{self.holder.pid}/root{home}")
        """Its home folder, as seen from outside."""
        self.environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(home),
            "CUDA_VISIBLE_DEVICES": "",
            "HF_HUB_OFFLINE": "1",
        }

    def start(self, *line, **options):
        enter = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount", "env", f"--chdir={self.home}"]
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        process = subprocess.Popen([*enter, *map(str, line)], env=self.environment, text=True, **options)
        self.callback(lambda: (kill(family(process)), process.wait()) if process.poll() is None else None)
        return process

    def run(self, *line, check=True):
        process = self.start(*line, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        done = subprocess.CompletedProcess(line, None, *process.communicate(timeout=400))
        done.returncode = process.returncode
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def connect(self, address, other, other_address):
        self.run(
            "ip", "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", other.holder.pid
        )
        for host, own in ((self, address), (other, other_address)):
            host.run("ip", "link", "set", "wire", "addrgenmode", "none")
            host.run("ip", "address", "add", f"{own}/24", "dev", "wire")
            host.run("ip", "link", "set", "wire", "up")

    def sent(self):
        """The bytes and the packets that have left it."""
        lines = Path(f"/proc/{self.holder.pid}/net/dev").read_text().splitlines()
        (counts,) = [line.partition(":")[2].split() for line in lines if line.strip().startswith("wire:")]
        return int(counts[8]), int(counts[9])

    def listeners(self):
        """The addresses of its open TCP ports, in the kernel's hex."""
        tables = (Path(f"/proc/{self.holder.pid}/net/{name}") for name in ("tcp", "tcp6"))
        rows = [
            line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]
        ]
        return {row[1].partition(":")[0] for row in rows if row[3] == "0A"}
