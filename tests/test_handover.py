import json
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from conftest import Lab
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve
from support import write_image, write_strips

from insuray.cli.predicting import predict_images
from insuray.data.decoding import decode, resize
from insuray.data.scale import Scale
from insuray.errors import UserError
from insuray.evaluation.alarms import Alarm, AlarmAnswers
from insuray.handover.export import open_model, write_export
from insuray.handover.models import Finished
from insuray.report.tables import Tables
from insuray.store.files import Folder


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("handover"))
    lab.run()
    list(write_export(Folder.at(lab.out), Folder.at(lab.folder / "export"), with_images=True))
    about = json.loads((lab.folder / "export/model.json").read_text())
    recorded = lab.table("predictions").query("trial == @about['trial'] and split == 'test'")
    return lab, about, recorded


@pytest.mark.parametrize("model", ["export", "out"])
def test_predict_gives_the_recorded_probabilities_names_a_broken_file_and_needs_no_ray(exported, model):
    lab, _, recorded = exported
    (lab.folder / "broken.jpg").write_bytes(b"no image")
    line = [sys.executable, "-X", "importtime", "-m", "insuray", "predict", model, lab.data, "broken.jpg"]
    done = subprocess.run([*line, "--json", "--out", "t.csv"], cwd=lab.folder, capture_output=True, text=True)
    assert done.returncode == 2 and "Cannot decode broken.jpg" in done.stderr
    assert not re.search(r"\| +ray$", done.stderr, re.MULTILINE)
    found = pd.DataFrame(json.loads(done.stdout)).set_index("path")
    assert len(pd.read_csv(lab.folder / "t.csv")) == len(found)
    found = found.loc[[str(lab.data / image) for image in recorded["image"]]]
    assert found["label"].tolist() == recorded["predicted"].tolist()
    assert found["probability"].tolist() == pytest.approx(recorded["probability"].tolist(), abs=5e-3)


def test_the_onnx_file_and_its_stated_preprocessing_give_them_too(exported):
    lab, about, recorded = exported
    steps, network = about["preprocessing"], cv2.dnn.readNetFromONNX(str(lab.folder / "export/model.onnx"))
    images = np.stack([resize(decode(lab.data / image), steps["size"]) for image in recorded["image"]])
    network.setInput(
        np.float32((images * steps["scale"] - steps["mean"]) / steps["std"]).transpose(0, 3, 1, 2)
    )
    odds = np.exp(network.forward())
    assert odds.max(axis=1) / odds.sum(axis=1) == pytest.approx(recorded["probability"].tolist(), abs=1e-2)


def test_the_training_set_holds_no_held_out_image(exported):
    lab, _, _ = exported
    manifest = pd.read_csv(lab.folder / "export/manifest.csv")
    assert len(manifest) == len([*lab.folder.glob("export/training/*/*.png")]) > 0
    assert set(manifest["made_from"]) <= set(lab.table("images").query("split == 'train'")["image"])


def test_a_damaged_export_is_refused(exported, tmp_path):
    shutil.copytree(exported[0].folder / "export", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UserError, match="is damaged"):
        open_model(tmp_path)


def test_the_alarm_keeps_to_its_rate_on_validation(exported):
    lab, about, _ = exported
    rows = lab.table("predictions").query(
        "trial == @about['trial'] and split == 'val' and label == 'background'"
    )
    scores = np.where(rows["predicted"] == "insulator", rows["probability"], 1 - rows["probability"])
    assert about["alarms"]["image"]["threshold"] == pytest.approx(
        scores.max(), abs=1e-6
    )  # They are under 20.


@given(st.integers(20, 300), st.floats(0.05, 0.5))
def test_a_threshold_is_the_lowest_that_keeps_its_promise(count, rate):
    above = count - 1 - Alarm.chosen(np.arange(count), rate).threshold
    assert (above + 1) / (count + 1) <= rate + 1e-9 < (above + 2) / (count + 1) + 2e-9


def test_caught_is_the_true_positive_rate_at_5_percent_false_alarms():
    rng, targets = np.random.default_rng(0), np.arange(300) % 3 == 0
    scores = rng.random(300) + targets * 0.3
    answers = AlarmAnswers(targets.astype(int), np.arange(300) // 30, 2, 1)
    predicted = answers.read({"scores": np.stack([1 - scores, scores], 1)[None]})
    for kept, found in (
        (slice(None), answers.score(predicted)),
        (slice(30, None), answers.score_without_each_group(predicted)[:, 0]),
    ):
        false, true, _ = roc_curve(targets[kept], scores[kept], drop_intermediate=False)
        assert found[-1] == pytest.approx(true[false < 0.05].max())


def test_a_flight_is_scanned_at_the_scale_that_was_learnt_and_ranked(lab, capsys):
    strips = write_strips(lab.folder / "strips")
    lab.run(
        f"data.path={strips}",
        "sources={}",
        "mix={}",
        "seeds=1",
        "classifier={steps: 80, lr: 0.01, head: max, widths: [8, 8, 8, 8]}",
    )
    list(write_export(Folder.at(lab.out), Folder.at(lab.folder / "export"), with_images=False))
    assert "photo" in open_model(lab.folder / "export").alarms
    for name, strip in (("a clean", "000_1"), ("b faulty", "000_0")):
        frame = np.tile(decode(strips / "images/001_1.png")[:, 40:280], (9, 2, 1))
        frame[128:160, 240:] = decode(strips / f"images/{strip}.png")[:, 40:280]
        write_image(lab.folder / f"flight/{name}.png", frame)
    capsys.readouterr()
    predict_images(
        str(lab.folder / "export"),
        [lab.folder / "flight"],
        None,
        lab.folder / "t.csv",
        lab.folder / "s.png",
        True,
    )
    first, second = json.loads(capsys.readouterr().out)
    assert first["path"].endswith("b faulty.png") and first["alarm"] and first["score"] > second["score"]
    left, top, right, bottom = first["boxes"][0]["box"]
    assert left <= 280 <= right and top <= 144 <= bottom and right - left == 32
    assert pd.read_csv(lab.folder / "t.csv")["left"][0] == left and (lab.folder / "s.png").exists()


@given(st.integers(8, 900), st.integers(8, 900), st.integers(8, 200))
def test_tiles_cover_a_photo_and_stay_inside_it(width, height, side):
    covered = np.zeros((height, width), bool)
    for box in Scale([(side, side)]).places(width, height):
        assert covered[box.region].shape == (min(side, width, height),) * 2
        covered[box.region] = True
    assert covered.all()


def test_an_arm_with_synthetic_images_is_found_again_from_its_stored_settings(exported):
    tables = Tables(Folder.at(exported[0].out))
    row = tables.where("grid", source="plain").to_dict("records")[0]
    assert len(Finished(tables, row).replanned[1].synthetic) == row["n_synthetic"] == 8
