"""Scores and times `insuray read`, and Tesseract if it is installed: reader_accuracy.py FOLDER.

FOLDER has a folder of pictures for each camera, and `readouts.csv` with their values. Tesseract is helped: it
gets the crops that insuray found, enlarged and dark on light, and may answer only with digits and signs.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

ROLES = {"scale_max": ["scale_max"], "scale_min": ["scale_min"], "spot": ["spot", "max"]}


def read(files):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "insuray", "read", "--json", *files], capture_output=True)
    return json.loads(done.stdout), time.perf_counter() - started


def tesseract(crops):
    with tempfile.TemporaryDirectory() as folder:
        for number, crop in enumerate(crops):
            cv2.imwrite(f"{folder}/{number}.png", crop)
        Path(folder, "list").write_text("".join(f"{folder}/{number}.png\n" for number in range(len(crops))))
        line = [
            "tesseract",
            f"{folder}/list",
            "-",
            "--psm",
            "7",
            "-c",
            "tessedit_char_whitelist=0123456789.-~",
        ]
        done = subprocess.run(
            line, capture_output=True, text=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    texts = [text.strip().lstrip("~") for text in done.stdout.split("\f")[: len(crops)]]
    return [float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else np.nan for text in texts]


def prepared(path, box):
    left, top, right, bottom = box or (0, 0, 8, 8)
    crop = cv2.imread(path, cv2.IMREAD_GRAYSCALE)[max(0, top - 1) : bottom + 1, max(0, left - 1) : right + 1]
    crop = cv2.resize(crop, None, fx=(zoom := 48 / len(crop)), fy=zoom, interpolation=cv2.INTER_CUBIC)
    crop = cv2.normalize(255 - crop if crop.mean() > np.median(crop) else crop, None, 0, 255, cv2.NORM_MINMAX)
    return np.pad(crop, 12, constant_values=np.median(crop))


def main(folder):
    table = pd.read_csv(Path(folder, "readouts.csv"), dtype=str)
    answers, _ = read([Path(folder, path) for path in table["path"]])
    rows = []
    for row, answer in zip(table.to_dict("records"), answers, strict=True):
        for column, roles in ROLES.items():
            if isinstance(row.get(column), str):
                found = next((own for role in roles for own in answer["readouts"] if own["role"] == role), {})
                kind = row["path"].partition("/")[0], column.partition("_")[0]
                rows.append(
                    (
                        *kind,
                        answer["path"],
                        found.get("box"),
                        float(row[column].lstrip("~")),
                        found.get("value"),
                    )
                )
    values = pd.DataFrame(rows, columns=["camera", "kind", "path", "box", "true", "insuray"]).astype(
        {"insuray": float}
    )
    if shutil.which("tesseract"):
        started = time.perf_counter()
        values["tesseract"] = tesseract([*map(prepared, values["path"], values["box"], strict=True)])
        print(f"Tesseract: {len(table) / (time.perf_counter() - started):.0f} pictures a second, on one core")
    for tool in values.columns[5:]:
        right, given = values[tool] == values["true"], values[tool].notna()
        counts = values.assign(values=1, right=right, wrong=given & ~right)
        print(tool, counts.groupby(["kind", "camera"])[["values", "right", "wrong"]].sum(), sep="\n")
    print(values[values["insuray"] != values["true"]].drop(columns=["camera", "box"]).to_string())
    for size, files in pd.Series([answer["path"] for answer in answers]).pipe(
        lambda own: own.groupby(own.map(lambda path: cv2.imread(path).shape[1::-1]))
    ):
        if len(files) >= 30:
            (_, one), (_, many) = read(files[:1]), read(np.resize(files, 500))
            print(f"{size}: 500 pictures in {many:.1f} s, {500 / many:.0f} a second; one in {one:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
