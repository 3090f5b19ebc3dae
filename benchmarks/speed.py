"""Prints the figures of docs/performance.md: speed.py BASELINES PEERS CLASS_FOLDERS. It takes an hour."""

import subprocess
import sys
from pathlib import Path


def main(baselines, peers, data):
    for script, *arguments in (
        ("sweep_speed.py", baselines, "64", "4"),
        ("sweep_speed.py", baselines, "128", "1"),
        ("gan_speed.py", peers, data),
        ("step_speed.py",),
        ("read_scale.py",),
        ("render_speed.py",),
        ("trial_scale.py",),
        ("verdict_scale.py",),
    ):
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
