"""Tests the judge with real training, on sources whose effect is known.

usage: judge_training.py CPLID_PATCHES
Half of the training photos are the study's data. The other half is offered as a source, once with its true
labels and once with wrong ones. A third source repeats each trial's own images.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

SWEEP = r"""
data: {path: data, group: '^(\d+)_'}
seeds: 5
classifier: {steps: 300}
mix: {real: 50, ratio: 4}
sources:
  extra: {kind: folder, path: extra}
  wrong: {kind: folder, path: wrong}
  copies: {kind: classical, transform: hue, hue: 0}
quality: false
"""
EXPECTED = {"extra": {"helps"}, "wrong": {"hurts"}, "copies": {"no_gain", "inconclusive"}}
OTHER = {"insulator": "background", "background": "insulator"}


def main(patches: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in patches.glob("*/*/*.jpg"):
            split, label = file.parts[-3:-1]
            lent = split == "train" and int(file.name.partition("_")[0]) % 2
            for parent in [f"extra/{label}", f"wrong/{OTHER[label]}"] if lent else [f"data/{split}/{label}"]:
                (folder / parent).mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folder / parent)
        (folder / "sweep.yaml").write_text(SWEEP)
        subprocess.run(
            [sys.executable, "-m", "insuray", "run", "sweep.yaml", "--out", "out"], cwd=folder, check=True
        )
        verdicts = pd.read_parquet(folder / "out/tables/verdicts.parquet").set_index("source")
    print(verdicts[["metric", "effect", "low", "high", "verdict"]].round(3))
    found = verdicts[verdicts["metric"] == "accuracy"]["verdict"]
    sys.exit(any(found[source] not in expected for source, expected in EXPECTED.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
