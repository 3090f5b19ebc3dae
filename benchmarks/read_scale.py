"""Times `inspect` and `plan` on many small images, twice each: read_scale.py [COUNT...]."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np


def measured(cache, *words):
    started = time.perf_counter()
    line, environment = (
        [sys.executable, "-m", "insuray", *map(str, words)],
        os.environ | {"XDG_CACHE_HOME": cache},
    )
    _, status, usage = os.wait4(subprocess.Popen(line, env=environment, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB"


def main(*counts):
    for count in map(int, counts or (10_000, 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            data, rng = Path(folder, "data"), np.random.default_rng(0)
            for label in "ab":
                (data / label).mkdir(parents=True)
            for number in range(count):
                pixels = cv2.resize(rng.integers(256, size=(16, 16, 3), dtype=np.uint8), (64, 64))
                cv2.imwrite(str(data / f"{'ab'[number % 2]}/{number}.jpg"), pixels)
            sweep = Path(folder, "sweep.yaml")
            sweep.write_text("data: {path: data}\nmix: {real: 100}")
            for words in (("inspect", data, "--json"), ("plan", sweep, "--out", Path(folder, "out"))):
                first, second = (measured(f"{folder}/{words[0]}", *words) for _ in range(2))
                print(f"{count:,} images, {words[0]}: {first}; again: {second}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
