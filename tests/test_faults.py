"""What can go wrong on one machine. test_cluster.py has what can go wrong between machines."""

import errno
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import Lab
from hosts import Host, alive, family, wait_for
from support import DCGAN, GAN

from insuray.cluster.placement import Placement
from insuray.errors import StoreError, UserError
from insuray.store import ledger
from insuray.store.files import Folder
from insuray.store.lease import leased
from insuray.store.steps import Store
from insuray.study.steps import Bench, attempt, stages
from insuray.study.sweep import Resources

SLOW = "classifier.steps=900", "seeds=3", "controls=false", "sources={}", "classifier.lr=[0.01, 0.003]"


def finished(lab):
    return {file.name: file.stat().st_mtime_ns for file in lab.out.glob("steps/trial/*.npz")}


def start(lab):
    line = [sys.executable, "-m", "insuray", "run", lab.file, "--out", lab.out, "--json"]
    line += [part for setting in SLOW for part in ("--set", setting)]
    return subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture(scope="module")
def stopped_twice(tmp_path_factory):
    """A study that was killed, went on, and was interrupted. Gives what was seen after each."""
    lab, seen = Lab(tmp_path_factory.mktemp("stopped")), {}
    for stop in (signal.SIGKILL, signal.SIGINT):
        before, run = len(finished(lab)), start(lab)
        wait_for(lambda before=before: len(finished(lab)) > before, "a trial")
        state, started = ledger.status(Folder.at(lab.out))["state"], family(run)
        run.send_signal(stop)
        run.wait(60)
        wait_for(lambda started=started: not alive(started), "Ray to end", 30)
        seen[stop] = (
            state,
            len(started),
            run.returncode,
            run.communicate()[1],
            ledger.status(Folder.at(lab.out))["state"],
        )
    return lab, seen


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_ray_process_outlives_a_stopped_driver(stopped_twice, stop, code):
    during, processes, returned, printed, after = stopped_twice[1][stop]
    assert (during, returned, after) == ("running", code, "stopped")
    assert processes > 4 and "Traceback" not in printed


def test_two_runs_on_one_folder_finish_the_study_once(stopped_twice):
    lab, before = stopped_twice[0], finished(stopped_twice[0])
    runs = [start(lab), start(lab)]
    outputs = [run.communicate(timeout=300) for run in runs]
    assert sorted(json.loads(stdout)["ran"] for stdout, _ in outputs) == [0, 6 - len(before)]
    assert any("Waiting for process" in stderr for _, stderr in outputs)
    assert before.items() < finished(lab).items()
    assert sorted(path.name for path in lab.out.iterdir()) == ["report", "steps", "tables"]
    disturbed, lab.out = lab.table("predictions"), lab.folder / "undisturbed"
    lab.run(*SLOW, "seeds=1")
    pd.testing.assert_frame_equal(lab.table("predictions"), disturbed[: len(disturbed) // 3])


def test_steps_start_when_ready_get_more_room_and_fail_for_good_with_a_reason(tmp_path):
    line = [sys.executable, Path(__file__).with_name("on_ray.py"), tmp_path]
    if os.cpu_count() != 2:
        pytest.skip("its steps are made for two cores")
    ends = json.loads(subprocess.run(line, capture_output=True, text=True, timeout=400, check=True).stdout)
    assert [*ends.values()][:4] == [True] * 4
    assert "MemoryError" in ends["never has enough"] and "tried 4 times" in ends["dies"] == ends["is left"]


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_local_ray_sends_nothing_out_and_listens_on_loopback_alone(lab):
    """On a search whose generator has two workers, which starts every part of Ray that insuray uses."""
    search = "search.trials=6", "classifier.lr={low: 0.001, high: 0.1, log: true}", "mix.ratio=[0.5, 1]"
    settings = GAN, "sources.hue.workers=2", "sources.hue.steps=40", "seeds=1", "classifier.steps=16", *search
    with tempfile.TemporaryDirectory(dir="/tmp") as home, Host(home) as host, Host(home) as router:
        host.connect("10.77.1.1", router, "10.77.1.2")
        host.run("ip", "route", "add", "default", "via", "10.77.1.2")
        line = [part for setting in settings for part in ("--set", setting)]
        run, addresses = host.start("insuray", "run", lab.file, "--out", lab.out, *line), set()
        wait_for(lambda: addresses.update(host.listeners()) or run.poll() is not None, "the run", 300)
        assert run.returncode == 0 and host.sent() == (0, 0)
    assert addresses and {address[-8:] for address in addresses} <= {"0100007F", "01000000"}
    statuses = lab.table("search")["status"].tolist()
    assert len(statuses) == 6 and statuses.count("won") == 1 and "failed" not in statuses


@pytest.mark.parametrize(
    ("source", "stop_at"),
    [
        (GAN[:-2] + ", pool: 3, checkpoint: last}}", 25),
        (GAN, 55),
        (DCGAN, 45),
        (DCGAN[:-2] + ", loss: wgan, updates: '1:2', spectral: true}}", 125),
        ("sources={gan: {kind: cgan, width: 4, batch_size: 4}}", 25),
    ],
)
def test_a_gan_goes_on_from_its_checkpoint_to_the_same_weights(lab, source, stop_at):
    study = lab.study(source, f"sources.{source[9:12]}.steps=30", "seeds=1")
    (fit,) = stages(study.plan(study.arms).wanted())[0]
    shelves, done = study.planner.catalogue.load(study.store), []

    def dying(share):
        done.append(share)
        if len(done) == stop_at:
            raise KeyboardInterrupt

    whole = fit.run(Bench(study.store, shelves, done.append))
    total = len(done)
    done.clear()
    with pytest.raises(KeyboardInterrupt):
        attempt(fit, Bench(study.store, shelves, dying, checkpoint_seconds=0))
    assert attempt(fit, Bench(study.store, shelves, done.append)) is None
    assert len(done) <= total + 25 and len(done) < total + stop_at - 10
    resumed = study.store.load(fit.name)
    assert all(np.array_equal(whole[key], resumed[key]) for key in whole if key != "sorting_seconds")
    assert not study.store.listed("checkpoint")


def test_a_full_disk_stops_the_run_and_fails_no_trial(lab, monkeypatch):
    write = Folder.write

    def filling(folder, name, content):
        if len(finished(lab)) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(folder, name, content)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(Folder, "write", filling)
        lab.run()
    assert lab.run().counts == {"trials": 6, "ran": 4, "reused": 2, "failed": 0}


def test_a_file_that_is_damaged_within_is_removed_and_made_again(lab):
    lab.run()
    before, file = lab.table("predictions"), next(lab.out.glob("steps/trial/*.npz"))
    file.write_bytes(bytes(300) + file.read_bytes()[300:])
    with pytest.raises(StoreError, match="was damaged"):
        lab.run()
    assert lab.run().counts["ran"] == 1 and lab.table("predictions").equals(before)


def test_only_one_command_at_a_time_holds_a_folder(tmp_path):
    holding, most = set(), []

    def hold(number):
        with leased(Folder.at(tmp_path)):
            holding.add(number)
            most.append(len(holding))
            subprocess.run(["sleep", "0.05"])
            holding.remove(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert most == [1] * 4


def test_clean_frees_what_the_last_run_does_not_refer_to_and_nothing_else(lab):
    lab.run(GAN, "data.size=24")
    lab.run()
    (mine := lab.out / "notes.partial").write_text("kept")
    folder = Folder.at(lab.out)
    freeable = ledger.status(folder)["freeable_bytes"]
    assert (
        ledger.clean(folder, dry_run=True)["bytes"]
        == freeable
        == ledger.clean(folder, dry_run=False)["bytes"]
        > 0
    )
    stored = Store(folder).listed()
    assert lab.run().counts["ran"] == 0 and Store(folder).listed() == stored and mine.exists()
    assert not Store(folder).listed("fit")
    with leased(folder), pytest.raises(UserError, match="Let it end"):
        ledger.clean(folder, dry_run=False)


def test_a_gpu_is_shared_by_measured_memory_and_a_share_grows_when_it_runs_out(lab):
    small, large = (lab.plan(f"classifier.batch_size={size}").wanted()[0] for size in (8, 512))
    placement = Placement(Resources(), {"CPU": 32, "GPU": 1})
    placement.measure(small, 0.04)
    assert [placement.at_once(step) for step in (small, large)] == [16, 4]
    grown = [
        placement.grow(large, placement.per_worker(large)) and placement.per_worker(large)["GPU"]
        for _ in range(3)
    ]
    assert grown == [0.5, 1, False] and placement.at_once(small) == 16
