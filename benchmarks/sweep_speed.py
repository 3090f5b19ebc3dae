"""Times one sweep with insuray and with both modes of the baseline, in turn. Run it on a quiet machine.

usage: sweep_speed.py BASELINES
BASELINES holds tune_sweep.py and tune_sweep.yaml. Times are of whole commands, from an empty store.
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


def main(baselines: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        own, _ = timed("-m", "insuray", "run", baselines / "tune_sweep.yaml", "--out", out)
        accuracy = pd.read_parquet(f"{out}/tables/trials.parquet")["test_accuracy"]
        data = json.loads(pd.read_parquet(f"{out}/tables/study.parquet")["sweep"][0])["data"]["path"]
    print(f"insuray {own:6.1f} s, {len(accuracy)} trials, accuracy {accuracy.mean():.1%}", flush=True)
    for mode in ("tuned", "stock"):
        seconds, printed = timed(baselines / "tune_sweep.py", mode, data)
        found = json.loads(printed.splitlines()[-1])
        result = f"{found['trials']} trials, accuracy {found['test_accuracy']:.1%}"
        print(f"{mode:7} {seconds:6.1f} s, {result}; insuray is {seconds / own:.2f}× as fast", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
