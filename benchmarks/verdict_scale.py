"""Times `insuray run` on a store that holds 10,000 finished trials, each scored on 5,000 test images.

The trials' probabilities are random. What is timed is all that follows training: planning, scoring, every
table and the report. Each test image is a group of its own, which is the most work.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.document import read_sweep
from insuray.study.plan import Study

SWEEP = f"""
data: {{path: data, size: 16}}
seeds: 5
classifier: {{lr: {[step / 1000 for step in range(1, 101)]}}}
mix: {{ratio: {[step / 10 for step in range(1, 19)]}}}
sources: {{plain: {{kind: classical}}}}
quality: false
"""


def prepare(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for split, count in {"train": 100, "val": 250, "test": 2500}.items():
        for label in ("background", "insulator"):
            (parent := folder / "data" / split / label).mkdir(parents=True)
            for number in range(count):
                cv2.imwrite(parent / f"{number}.png", rng.integers(256, size=(16, 16, 3), dtype=np.uint8))
    (folder / "sweep.yaml").write_text(SWEEP)
    study = Study(read_sweep(str(folder / "sweep.yaml")), Store(Folder.at(folder / "out")))
    for name, trial in study.plan(study.arms).trials.items():
        first = {split: rng.random((1, len(images)), np.float32) for split, images in trial.scored.items()}
        scores = {f"scores/{split}": np.stack([own, 1 - own], axis=2) for split, own in first.items()}
        study.store.save(name, scores | {"seconds": np.array(0.0)})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        started = time.perf_counter()
        command = [sys.executable, "-m", "insuray", "run", "sweep.yaml", "--out", "out", "--json"]
        subprocess.run(command, cwd=folder, check=True)
        seconds = time.perf_counter() - started
        verdicts = pd.read_parquet(f"{folder}/out/tables/verdicts.parquet")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"{len(verdicts):,} verdicts in {seconds:.1f} s, with at most {peak:.2f} GB of memory")


if __name__ == "__main__":
    main()
