import itertools
import json
import re
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from cameras import thermal_picture
from support import picture, write_image

from insuray.cli.reading import open_reader
from insuray.data.decoding import decode
from insuray.data.images import Box
from insuray.errors import UserError
from insuray.thermal.numbers import find_numbers
from insuray.thermal.reader import Reader
from insuray.thermal.spelling import Glyph, Spelling
from insuray.thermal.strips import Line
from insuray.thermal.survey import Picture, Threshold

READER = Reader()


def values(image, reader=READER):
    return {readout.role: readout.value for readout in reader.read(image)}


def test_scales_of_cameras_never_seen_are_read_or_left_but_not_misread():
    right = []
    for bar, style in itertools.product(["right", "left", "bottom"], ["dark box", "light box", "outline"]):
        rng = np.random.default_rng([*bar.encode(), *style.encode()])
        for seed in range(8):
            low = round(rng.uniform(-30, 60), seed % 3 > 0)
            high = round(low + rng.uniform(5, 150), seed % 3 > 0)
            size = ((320, 240), (640, 480), (480, 640), (1280, 960))[seed // 2]
            found = values(thermal_picture(f"{high:g}", f"{low:g}", (), bar, style, seed % 4, size, seed))
            assert found.get("scale_max") in (high, None) and found.get("scale_min") in (low, None)
            right += [found.get("scale_max") == high, found.get("scale_min") == low]
    assert np.mean(right) >= 0.8


def test_labels_units_and_signs_are_read_and_settings_and_dates_are_not_temperatures():
    lines = (
        "Max 104.5°F",
        "Min -12.3°F",
        "Avg: 55.0°F",
        "Sp1 ~71.2°F",
        "E=0.95",
        "2021-03-14 10:45",
        "Dist 12.5m",
    )
    readouts = READER.read(thermal_picture("120", "-20", lines, size=(640, 480)))
    assert {own.role: own.value for own in readouts} == {
        "max": 104.5, "min": -12.3, "mean": 55, "spot": 71.2, "scale_max": 120, "scale_min": -20,
    }  # fmt: skip
    assert len(readouts) == 6 and {own.unit for own in readouts} == {"F"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("aSa1:35.2°C", [("35.2", "spot", "C")]),
        ("aNa:-15.1", [("-15.1", "min", None)]),
        ("aXa ~36.8 °C", [("~36.8", "max", "C")]),
        ("2021-03-14 10:45", []),
        ("14.03.2021 03/14 50%", []),
        ("10.0a  a:0.95", [("10.0", "other", None), ("0.95", "other", None)]),
    ],
)
def test_the_grammar_of_a_line(line, expected):
    glyphs = [Glyph(character, 8 * at, 1) for at, character in enumerate(line) if character != " "]
    numbers = find_numbers(Spelling(Line(0, 200, 20, 10), glyphs, np.zeros(1), np.zeros(1)))
    assert [(own.text, own.label, own.unit) for own in numbers] == expected


@pytest.mark.parametrize(
    "image",
    [
        thermal_picture("", "", ["F12", "4 7 1"], bar=None),
        thermal_picture("", "", ["Maxi 300 RTK"], bar=None, size=(640, 480)),
        picture("a", 0, 300),
        np.zeros((1, 1, 3), np.uint8),
        np.zeros((3, 900, 3), np.uint8),
    ],
)
def test_a_picture_with_no_read_out_gives_none(image):
    assert READER.read(image) == []


def test_a_scale_that_runs_backwards_or_is_smudged_gives_no_value():
    assert values(thermal_picture("21.4", "38.6")) == {"scale_max": None, "scale_min": None}
    smudged = thermal_picture("38.6", "21.4")
    smudged[40:55, 286:297] = cv2.blur(smudged, (9, 9))[40:55, 286:297]
    assert values(smudged).get("scale_max") is None and values(smudged)["scale_min"] in (21.4, None)


def test_regions_give_bare_numbers_their_roles():
    image = thermal_picture("38.6", "21.4", ["47.1", "28.0"], size=(640, 480))
    assert values(image, open_reader(None, ["max=0,0,120,46", "mean = 0, 48, 120, 90"])) == {
        "max": 47.1,
        "mean": 28,
    }
    assert values(image, Reader(regions={Box(900, 900, 950, 950): "spot"})) == {}
    with pytest.raises(UserError, match="Did you mean 'scale_max'"):
        open_reader(None, ["scalemax=0,0,60,23"])


@pytest.mark.parametrize(
    ("lines", "threshold", "unit", "hot"),
    [
        (["Max 81.0°C"], "80C", None, True),
        (["Max 81.0°F"], "80 °c", None, False),
        (["Spot 41.0°C"], "85,5F", None, True),
        (["Max 81.0"], "80C", None, None),
        (["Max 81.0"], "80C", "C", True),
        (["Min 90.0°C"], "80C", None, None),
    ],
)
def test_hot_goes_by_a_spot_or_max_in_its_unit_and_never_by_the_scale(lines, threshold, unit, hot):
    readouts = READER.read(thermal_picture("150.0", "20.0", lines, size=(640, 480)))
    assert Picture(None, readouts).hot(Threshold.parse(threshold, unit)) is hot


def test_a_threshold_needs_its_unit():
    with pytest.raises(UserError, match="such as 80C"):
        Threshold.parse("80", None)


def test_the_command_names_a_broken_file_reads_the_rest_and_needs_neither_torch_nor_ray(tmp_path):
    write_image(tmp_path / "=热 1.JPG", thermal_picture("38.6", "-1.5", ["Max 91.0°C"]))
    write_image(tmp_path / "empty.png", picture("a", 0))
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8 no image")
    options = "--json", "--out", "out/t.csv", "--sheet", "out/sheet.png", "--hot", "80C"
    line = [sys.executable, "-X", "importtime", "-m", "insuray", "read", ".", *options]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "Error: Cannot decode broken.jpg" in done.stderr
    assert not re.search(r"\| +(torch|ray)$", done.stderr, re.MULTILINE)
    hot, broken, empty = json.loads(done.stdout)
    assert hot["hot"] and broken["readouts"] == empty["readouts"] == []
    assert [*hot["readouts"][0]] == ["text", "value", "unit", "box", "confidence", "role"]
    table = pd.read_csv(tmp_path / "out/t.csv")
    assert (
        table["value"][:3].tolist() == [91, 38.6, -1.5]
        and table["path"][0] == "'=热 1.JPG"
        and len(table) == 5
    )
    assert decode(tmp_path / "out/sheet.png").shape[1] == 800


def test_real_pictures_are_read_right(shared):
    table, found, true = pd.read_csv(shared / "thermal/readouts.csv", dtype=str)[::6], [], []
    for row in table.dropna(subset="scale_min").to_dict("records"):
        read = values(decode(shared / "thermal" / row["path"]))
        found += [read.get(end) for end in ("scale_max", "scale_min")]
        true += [float(row[end].lstrip("~")) for end in ("scale_max", "scale_min")]
    assert all(value in (right, None) for value, right in zip(found, true, strict=True))
    assert found.count(None) < 0.1 * len(found)
