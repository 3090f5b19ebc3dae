"""Times one sweep with insuray and with both modes of the baseline. Run it on a quiet machine.

usage: sweep_speed.py BASELINES [SIZE SEEDS]
BASELINES holds tune_sweep.py and tune_sweep.yaml. Times are of whole commands, from an empty store. insuray
runs between the two modes, since a machine's speed drifts. Then the other commands are timed on its study.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import torch

from insuray.study.document import read_sweep
from insuray.training.device import has_fast_bfloat16


def timed(*command):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, command)], capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def baseline(script, mode, *arguments):
    seconds, printed = timed(script, mode, *arguments)
    print(
        f"{mode}: {seconds:.0f} s, accuracy {json.loads(printed.splitlines()[-1])['test_accuracy']:.1%}",
        flush=True,
    )
    return seconds


def expert(script, scratch):
    """Where bfloat16 is emulated it is many times slower, and an expert would turn it off."""
    if has_fast_bfloat16(torch.device("cpu")):
        return script
    text = script.read_text()
    assert text.count("scored, True)") == 1
    (copy := scratch / script.name).write_text(text.replace("scored, True)", "scored, False)"))
    return copy


def commands(study, out, image):
    timed("-m", "insuray", "export", out, "--out", out / "export", "--no-images")
    for name, words in {
        "--help": ["--help"],
        "run, finished": ["run", *study],
        "plan": ["plan", *study],
        "report": ["report", out],
        "predict, one image": ["predict", out / "export", image],
    }.items():
        times = [timed("-m", "insuray", *words)[0] for _ in range(3)]
        print(f"{name}: {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})", flush=True)


def main(folder, size=64, seeds=4):
    script, sweep = Path(folder, "tune_sweep.py"), Path(folder, "tune_sweep.yaml")
    data = Path(folder, read_sweep(str(sweep)).tree["data"]["path"])
    arguments = data, "--size", size, "--seeds", seeds
    print(f"{size} px, {seeds} seeds")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "study")
        study = sweep, "--out", out, "--set", f"data.size={size}", "--set", f"seeds={seeds}"
        tuned = baseline(expert(script, Path(scratch)), "tuned", *arguments)
        own, _ = timed("-m", "insuray", "run", *study)
        trials = pd.read_parquet(out / "tables/trials.parquet")
        spread = f"a trial takes {trials['seconds'].min():.1f} to {trials['seconds'].max():.1f} s"
        print(f"insuray: {own:.0f} s, accuracy {trials['test_accuracy'].mean():.1%}; {spread}", flush=True)
        stock = baseline(script, "stock", *arguments)
        print(f"insuray is {stock / own:.2f}× as fast as stock, and {tuned / own:.2f}× as tuned", flush=True)
        commands(study, out, next(data.rglob("*.jpg")))


if __name__ == "__main__":
    main(*sys.argv[1:])
