"""The examples of docs/python.md, and models from timm."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from insuray.errors import UserError
from insuray.handover.export import open_model
from insuray.models import CLASSIFIERS
from insuray.sources import SOURCES
from insuray.study.plugins import load_plugins


@pytest.fixture
def examples(lab):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text()
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (lab.folder / name).write_text(text)
    lab.data.rename(lab.folder / "patches")
    yield lab.folder
    CLASSIFIERS.pop("tiny", None), SOURCES.pop("fog", None)


def test_the_examples_run_on_ray_and_their_study_runs_no_code_when_opened(examples):
    done = subprocess.run(
        [sys.executable, "study.py"], cwd=examples, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 and "8 trials: 8 ran" in done.stderr and "fog" in done.stdout, done.stderr
    with pytest.raises(UserError, match="--plugin"):
        open_model(examples / "runs/mine")
    load_plugins([examples / "mine.py"])
    assert open_model(examples / "runs/mine").network[0].out_channels == 16


def test_a_changed_plugin_gives_new_trials_and_a_broken_one_its_line(lab, examples):
    before, file = lab.plan("data.path=" + str(examples / "patches")).trials, examples / "mine.py"
    file.write_text(file.read_text().replace("220", "200"))
    assert not before.keys() & lab.plan("data.path=" + str(examples / "patches")).trials.keys()
    file.write_text("import numpy\nnumpy.nothing")
    with pytest.raises(UserError, match=r"mine\.py, line 2 failed"):
        lab.study(data="patches")


def test_any_timm_model_trains_at_the_datas_size_and_a_wrong_name_is_refused(lab):
    own = "data.size=32", "seeds=1", "sources={}", "mix={}", "controls=false"
    assert lab.run(*own, "classifier={model: timm/test_vit, pretrained: false, steps: 2}").counts["ran"] == 1
    with pytest.raises(UserError, match=r"timm/resnet"):
        lab.study("classifier={model: timm/resnett34}")
