"""The overhead and the driver's memory in a study of many tiny trials: trial_scale.py [TRIALS].

Each trial is one step of a tiny network on a few images. Its overhead is the time of the whole command,
less what the trials spent training, shared over the cores. The report is then built again and, if Chromium is
installed, opened.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

SWEEP = """
data: {{rendered: 20, size: 16}}
seeds: 5
classifier: {{steps: 1, batch_size: 2, widths: [2, 2, 2, 2], lr: {rates}}}
mix: {{ratio: {ratios}}}
sources: {{plain: {{kind: classical}}}}
quality: false
"""
INSURAY = sys.executable, "-m", "insuray"


def run(folder, trials):
    rates = [(step + 1) / 1000 for step in range(trials // 100)]
    (folder / "sweep.yaml").write_text(SWEEP.format(rates=rates, ratios=[step / 10 for step in range(1, 19)]))
    started, memory = time.perf_counter(), {}
    driver = psutil.Popen([*INSURAY, "run", "sweep.yaml", "--out", "out", "--json"], cwd=folder)
    while driver.poll() is None:
        if (stored := folder / "out/steps/trial").is_dir():
            memory.setdefault(4 * len([*stored.iterdir()]) // trials, driver.memory_info().rss / 1e9)
        time.sleep(2)
    seconds, table = time.perf_counter() - started, pd.read_parquet(folder / "out/tables/trials.parquet")
    overhead = (seconds - table["seconds"].sum() / os.process_cpu_count()) / len(table)
    print(f"{len(table):,} trials in {seconds:.0f} s: {1000 * overhead:.1f} ms of overhead each")
    print("The driver's GB after each quarter:", *(f"{size:.2f}" for size in memory.values()))
    print(len([*(folder / "out/tables").iterdir()]), "files of tables")


def report(out):
    started = time.perf_counter()
    subprocess.run([*INSURAY, "report", out, "--json"], check=True, capture_output=True)
    page = out / "report/index.html"
    print(f"The report: {time.perf_counter() - started:.1f} s, {page.stat().st_size / 1e6:.1f} MB")
    if program := shutil.which("chromium"):
        with sync_playwright() as driver:
            tab = driver.chromium.launch(executable_path=program).new_page()
            started = time.perf_counter()
            tab.goto(page.as_uri())
            tab.locator(".point").first.wait_for()
            print(f"Its first page is drawn in {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        run(Path(name), int(sys.argv[1]) if sys.argv[1:] else 10_000)
        report(Path(name) / "out")
