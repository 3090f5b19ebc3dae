"""The command itself, on a local Ray. Each run takes many seconds, so each checks several things."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import DCGAN, GAN

from insuray.cluster.connection import connected
from insuray.cluster.placement import Placement
from insuray.errors import UserError
from insuray.study.steps import stages
from insuray.study.sweep import Resources


def insuray(lab, command, *assignments, options=()):
    settings = [part for assignment in assignments for part in ("--set", assignment)]
    line = [
        sys.executable,
        "-m",
        "insuray",
        command,
        lab.file,
        "--out",
        lab.out,
        "--json",
        *settings,
        *options,
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(line, capture_output=True, text=True, timeout=400, env=environment)


def test_a_study_on_ray_gives_the_numbers_of_one_without_it_and_resumes(lab):
    settings = GAN, "classifier.lr=[0.01, 1e38]"
    first = insuray(lab, "run", *settings)
    assert (first.returncode, json.loads(first.stdout)) == (
        1,
        {"trials": 12, "ran": 6, "reused": 0, "failed": 6},
    )
    assert "Training generators: 2/2" in first.stderr and len(first.stderr.splitlines()) < 30
    assert sorted(path.name for path in lab.out.iterdir()) == ["report", "steps", "tables"]
    on_ray = lab.table("predictions")

    again = insuray(lab, "run", GAN, "classifier.lr=0.01")
    assert (again.returncode, json.loads(again.stdout)) == (
        0,
        {"trials": 6, "ran": 0, "reused": 6, "failed": 0},
    )
    if not torch.cuda.is_available():
        lab.out = lab.folder / "inline"
        lab.run(*settings)
        pd.testing.assert_frame_equal(lab.table("predictions"), on_ray)


def test_tune_drives_train_for_a_generator_that_then_generates(lab):
    done = insuray(lab, "run", DCGAN, "sources.gan.tune={lr: [1e30, 0.001]}", "seeds=1")
    assert done.returncode == 0 and "Tuning generators: 2/2" in done.stderr
    assert lab.table("tuning")["won"].tolist() == [False, True]
    line = [sys.executable, "-m", "insuray", "generate", lab.out, "--count", "2", "--json"]
    made = subprocess.run(line, cwd=lab.folder, capture_output=True, check=True)
    assert json.loads(made.stdout) == {"images": 4, "manifest": "generated/manifest.csv"}


@pytest.mark.parametrize("kind", ["cyclegan", "dcgan", "cgan"])
def test_two_workers_stay_identical_and_match_one(tmp_path, kind):
    def rank(number, workers):
        line = [
            sys.executable,
            Path(__file__).with_name("gan_rank.py"),
            tmp_path,
            str(number),
            str(workers),
            kind,
        ]
        subprocess.run(line, check=True, timeout=200)
        return np.load(tmp_path / f"{number} of {workers}.npy")

    with ThreadPoolExecutor() as pool:
        alone, first, second = pool.map(rank, (0, 0, 1), (1, 2, 2))
    assert (first == second).all()
    if kind == "cyclegan":  # BatchNorm makes the others depend on how a batch is shared out.
        assert np.abs(first - alone).mean() < 1e-5


def test_a_mistake_is_one_message_and_exit_2(lab):
    done = insuray(lab, "run", "classifier.stesp=3")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "Error: classifier.stesp is not a setting. Did you mean 'steps'?\n"
    assert not lab.out.exists()


def test_plan_writes_nothing(lab):
    work = json.loads(insuray(lab, "plan", GAN).stdout)
    assert work["trial"]["run"] == 6 and work["fit"]["seconds"] > 0
    assert not lab.out.exists()


def test_a_run_that_makes_no_progress_ends(lab):
    done = insuray(lab, "run", "sources={}", "resources.patience=0.01")
    assert done.returncode == 1
    assert "resources.patience" in done.stderr and "Traceback" not in done.stderr


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(UserError, match="No Ray cluster answers"), connected(address, 10):
            pass


def test_what_a_cluster_could_never_place_is_refused(lab):
    steps = [step for group in stages(lab.plan(GAN, "sources.hue.workers=2").wanted()) for step in group]
    Placement(Resources(), {"CPU": 2}).check(steps)
    assert Placement(Resources(), {"CPU": 16, "GPU": 2}).at_once(steps[-1]) == 8
    for resources, cluster, message in [
        (Resources(), {"CPU": 8, "GPU": 1}, "asks for 2 GPU at once, but the cluster has 1"),
        (Resources(trial_gpus=0.5), {"CPU": 8}, "set resources.trial_gpus to 0"),
        (Resources(), {"CPU": 1}, "lower the source's workers"),
    ]:
        with pytest.raises(UserError, match=message):
            Placement(resources, cluster).check(steps)
