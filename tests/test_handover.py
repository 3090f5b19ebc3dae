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

from insuray.data.decoding import decode, resize
from insuray.errors import UserError
from insuray.handover.export import open_model, write_export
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
