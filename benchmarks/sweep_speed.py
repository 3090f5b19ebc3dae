"""Times one sweep with insuray and with both modes of the baseline, in turn. Run it on a quiet machine.

usage: sweep_speed.py BASELINES
BASELINES holds tune_sweep.py and tune_sweep.yaml. Times are of whole commands, from an empty store.
A machine's speed drifts, so each mode is compared with the mean of the insuray runs before and after it.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd


def timed(*command: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def run_insuray(baselines: Path) -> tuple[float, str]:
    """The seconds that it took, and the folder of images that the sweep names."""
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = timed("-m", "insuray", "run", baselines / "tune_sweep.yaml", "--out", out)
        accuracy = pd.read_parquet(f"{out}/tables/trials.parquet")["test_accuracy"]
        data = json.loads(pd.read_parquet(f"{out}/tables/study.parquet")["sweep"][0])["data"]["path"]
    print(f"insuray {seconds:6.1f} s, {len(accuracy)} trials, accuracy {accuracy.mean():.1%}", flush=True)
    return seconds, data


def main(baselines: Path) -> None:
    before, data = run_insuray(baselines)
    for mode in ("tuned", "stock"):
        seconds, printed = timed(baselines / "tune_sweep.py", mode, data)
        found = json.loads(printed.splitlines()[-1])
        print(f"{mode:7} {seconds:6.1f} s, {found['trials']} trials, accuracy {found['test_accuracy']:.1%}")
        after, _ = run_insuray(baselines)
        print(f"insuray is {2 * seconds / (before + after):.2f}× as fast as {mode}", flush=True)
        before = after


if __name__ == "__main__":
    main(Path(sys.argv[1]))
