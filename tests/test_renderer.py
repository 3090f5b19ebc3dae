import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_image
from typer.testing import CliRunner

from insuray.cli.app import app
from insuray.errors import UserError
from insuray.sources.render.camera import photograph
from insuray.sources.render.mesh import Part
from insuray.sources.render.raster import Projection, rasterise
from insuray.sources.render.series import weaknesses
from insuray.sources.render.shots import FAULTS, MATERIALS, Shots

STILL = {"angle": 0, "position": 0, "tilt": 0, "double": 0, "clutter": 0, "haze": 0, "blur": 0, "noise": 0}


def shot(thing, seed=0, **settings):
    shots = Shots(draws={"it": thing}, background="plain", **STILL | {"scale": 0.2} | settings)
    return replace(shots.shoot(["it"], ["it"], False, np.random.default_rng(seed))[0], distance=50)


def picture(one, size=128):
    return next(photograph([one], size))


def render(*arguments):
    result = CliRunner().invoke(app, ["render", "--json", *map(str, arguments)], catch_exceptions=False)
    return pd.read_csv(json.loads(result.stdout)["manifest"])


@given(st.integers(0, 10**6))
def test_the_rasteriser_shows_the_nearest_triangle_at_each_pixel(seed):
    rng, count, side = np.random.default_rng(seed), 6, 16
    corners = rng.uniform(-4, side + 4, (count, 3, 2))
    nearness, grid = rng.uniform(0.1, 0.9, (count, 3)), np.indices((side, side))[::-1].reshape(2, -1)
    expected, best = np.zeros(side**2), np.zeros(side**2)
    for number, (points, own) in enumerate(zip(corners, nearness, strict=True), 1):
        matrix = np.vstack([points.T, np.ones(3)])
        weights = np.linalg.solve(matrix, np.vstack([grid, np.ones(side**2)]))
        wins = (np.linalg.det(matrix) > 0) & (weights > 0).all(axis=0) & (own @ weights > best)
        expected[wins], best[wins] = number, (own @ weights)[wins]
    rows = [
        *corners.reshape(-1, 2).T,
        nearness.ravel(),
        *np.ones((4, 3 * count)),
        np.arange(3 * count) // 3 + 1,
    ]
    _, parts = rasterise(
        [Projection(np.array(rows, np.float32), np.arange(3 * count).reshape(-1, 3).T)], side
    )
    assert (parts.ravel() != expected).sum() <= 1


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("scale", [0.15, 0.5])
def test_scale_is_the_width_of_the_string(material, scale):
    box = picture(shot(material, scale=scale, length=40)).box()
    assert box.bottom - box.top == pytest.approx(128 * scale, abs=2)


@pytest.mark.parametrize(("angle", "direction"), [(0, 90), (30, 0), (-65, 200)])
def test_angle_and_position_are_those_of_the_mask(angle, direction):
    one = shot("pipe", scale=0.08, length=6, angle=angle, position=0.2, direction=direction)
    moments = cv2.moments(picture(one, 256).mask.view(np.uint8))
    found = -np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2)
    offset = complex(moments["m10"], -moments["m01"]) / moments["m00"] - complex(127.5, -127.5)
    assert found == pytest.approx(angle, abs=1)
    assert offset == pytest.approx(0.2 * 256 * np.exp(1j * np.radians(direction)), abs=1)


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_changes_the_image_where_it_is_and_nowhere_else(material, fault):
    faulty = shot(f"{material} {fault}", scale=0.25, tilt=10)
    damaged, whole = picture(faulty), picture(replace(faulty, fault=None))
    changed = np.abs(damaged.pixels.astype(int) - whole.pixels).max(axis=2) > 20
    columns, box = np.flatnonzero(changed.any(axis=0)), damaged.box(Part.FAULT)
    assert changed.sum() > 10 and whole.box(Part.FAULT) is None
    assert box.left - 8 <= columns.min() and columns.max() <= box.right + 8


def test_an_image_does_not_depend_on_its_batch():
    shots = Shots().shoot(
        ["insulator", "background"] * 8, ["background", "insulator"], False, np.random.default_rng(0)
    )
    for one, together in zip(shots, photograph(shots, 32), strict=True):
        assert (picture(one, 32).pixels == together.pixels).all()


def test_classes_differ_in_their_subject_alone():
    classes = ["background", "insulator", "tower"]
    drawn = [Shots().shoot([label] * 60, classes, False, np.random.default_rng(0)) for label in classes]
    assert {one.subject for one in drawn[0]} == {"pipe", "conductor", "damper", "nothing"}
    for first, *others in zip(*drawn, strict=True):
        assert "tower" not in first.clutter
        assert all(replace(other, subject=first.subject) == first for other in others)


def test_feedback_draws_more_where_answers_are_wrong():
    right = np.ones((3, 9, 4))
    right[0, 6:] = 0.2
    weights = weaknesses({"right": right})
    shots = Shots(position="0 to 0.4").shoot(
        ["glass"] * 600, ["glass"], False, np.random.default_rng(0), weights
    )
    assert np.mean([one.position > 0.25 for one in shots]) > 0.8
    assert np.mean([one.angle > 0 for one in shots]) == pytest.approx(0.5, abs=0.08)


class TestCommand:
    def test_it_writes_class_box_mask_and_parameters(self, tmp_path):
        rows = render("glass", "missing_disc", "--count", 3, "--out", tmp_path / "a", "--set", "angle=20")
        assert rows["label"].tolist() == ["glass"] * 3 + ["missing_disc"] * 3
        assert rows["angle"].eq(20).all() and rows["fault_left"].notna().tolist() == [False] * 3 + [True] * 3
        for row in rows.itertuples():
            ys, xs = np.nonzero(cv2.imread(tmp_path / "a" / row.mask, cv2.IMREAD_GRAYSCALE))
            assert (row.left, row.top, row.right, row.bottom) == (
                xs.min(),
                ys.min(),
                xs.max() + 1,
                ys.max() + 1,
            )
        render("glass", "missing_disc", "--count", 1, "--out", tmp_path / "b", "--set", "angle=20")
        assert len({(tmp_path / name / rows["image"][0]).read_bytes() for name in "ab"}) == 1

    def test_it_draws_on_given_backgrounds(self, tmp_path):
        write_image(tmp_path / "behind/red.png", np.full((40, 60, 3), (220, 0, 0), np.uint8))
        rows = render("damper", "--count", 1, "--out", tmp_path / "a", "--backgrounds", tmp_path / "behind")
        blue, _, red = np.median(cv2.imread(tmp_path / "a" / rows["image"][0]), axis=(0, 1))
        assert red > blue + 100

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (["cracked"], "cannot tell what the class 'cracked' shows"),
            (["--set", "draws.a=glas"], "Did you mean 'glass'"),
            (["--set", "draws.a=tower flashover"], "cannot be one"),
            (["--set", "scale=0.5 to 0.1"], "lower end first"),
            (["--set", "background=real"], "go together"),
            (["--set", "draws={../a: glass}"], "name of a folder"),
        ],
    )
    def test_what_cannot_work_is_refused(self, tmp_path, arguments, message):
        with pytest.raises(UserError, match=message):
            render(*arguments, "--out", tmp_path / "a")
        assert not (tmp_path / "a").exists()

    def test_it_overwrites_nothing(self, tmp_path):
        (tmp_path / "mine.txt").touch()
        with pytest.raises(UserError, match="not empty"):
            render("--out", tmp_path)
