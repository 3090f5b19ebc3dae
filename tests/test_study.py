"""Whole studies, run in this process."""

import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from support import GAN, picture, write_classes, write_image, write_strips

from insuray.bundled import SWEEPS
from insuray.errors import UserError
from insuray.store.files import Folder
from insuray.store.tables import read_table
from insuray.study.estimate import estimate_work
from insuray.study.steps import Bench, attempt


def real_rows(cell):
    return set(cell.trial.training.real.rows.tolist())


class TestTables:
    def test_they_hold_what_the_contract_says(self, lab):
        summary = lab.run(GAN, "mix.ratio=[0.25, 1.5]", "classifier.lr=[0.001, 0.01]")
        assert summary.counts == {"trials": 16, "ran": 16, "reused": 0, "failed": 0}
        trials, predictions, images = map(lab.table, ("trials", "predictions", "images"))
        described = trials[["source", "mode", "ratio", "n_real", "n_synthetic", "classifier.augment"]]
        assert set(described.itertuples(index=False, name=None)) == {
            ("none", "expand", 0, 16, 0, "none"),
            ("none", "expand", 0, 16, 0, "standard"),
            ("hue", "expand", 0.25, 16, 4, "none"),
            ("hue", "expand", 1.5, 16, 24, "none"),
        }
        assert set(trials["classifier.lr"]) == {0.001, 0.01}
        assert predictions["probability"].between(0.5, 1).all()
        joined = predictions.merge(images, on="image")
        assert (joined["label_x"] == joined["label_y"]).all() and (
            joined["split_x"] == joined["split_y"]
        ).all()
        for trial in trials.itertuples():
            own = predictions[(predictions["trial"] == trial.trial) & (predictions["split"] == "test")]
            assert trial.test_accuracy == pytest.approx((own["label"] == own["predicted"]).mean())
            assert trial.test_f_measure == pytest.approx(
                f1_score(own["label"], own["predicted"], pos_label="insulator")
            )

        means = (
            trials[trials["classifier.augment"] == "none"]
            .groupby(["classifier.lr", "ratio"])["test_accuracy"]
            .mean()
        )
        verdicts = lab.table("verdicts").query("metric == 'accuracy'")
        assert len(verdicts) == 4
        for lr, ratio, effect in verdicts[["classifier.lr", "ratio", "effect"]].to_numpy():
            assert effect == pytest.approx(means[lr, ratio] - means[lr, 0])

    def test_each_carries_its_format_and_the_study_its_settings(self, lab):
        lab.run()
        assert {pd.read_parquet(file).attrs["format_version"] for file in lab.out.glob("tables/*")} == {1}
        study = lab.table("study").iloc[0]
        assert json.loads(study["sweep"])["data"]["size"] == 16
        assert "torch" in json.loads(study["packages"]) and json.loads(study["hardware"])["cores"]

    def test_a_later_format_is_refused(self, lab, monkeypatch):
        with monkeypatch.context() as later:
            later.setattr("insuray.store.tables.FORMAT_VERSION", 2)
            lab.run()
        with pytest.raises(UserError, match="later insuray"):
            read_table(Folder.at(lab.out), "trials")

    def test_any_number_of_classes(self, lab):
        shutil.rmtree(lab.data)
        write_classes(lab.data, labels=("NA", "1", "damper"))
        lab.run(GAN)
        assert (
            set(lab.table("synthetic")["label"])
            == set(lab.table("classes")["label"])
            == {"NA", "1", "damper"}
        )

    def test_a_failed_trial_is_recorded_and_the_rest_go_on(self, lab):
        summary = lab.run("classifier.lr=[0.01, 1e38]")
        trials = lab.table("trials")
        assert summary.counts == {"trials": 12, "ran": 6, "reused": 0, "failed": 6}
        assert ((trials["status"] == "failed") == (trials["classifier.lr"] > 1)).all()
        assert set(lab.table("verdicts")["classifier.lr"]) == {0.01}
        assert "Lower classifier.lr" in lab.page()


class TestFairness:
    def test_subsets_are_nested_and_shared_by_the_arms_of_a_seed(self, lab):
        cells = lab.plan(GAN, "mix.real=[4, 12]", "mix.ratio=[0.5, 2]").cells
        subsets = {(cell.seed, cell.arm.mix.real): real_rows(cell) for cell in cells}
        assert all(real_rows(cell) == subsets[cell.seed, cell.arm.mix.real] for cell in cells)
        assert subsets[0, 4] < subsets[0, 12] != subsets[1, 12]
        assert len({cell.draw.turns[0].sample.fit.name for cell in cells if cell.draw}) == 4

    def test_a_source_that_adds_no_image_is_its_control(self, lab):
        assert len(lab.plan("mix.ratio=[0, 0.01]").trials) == 4

    def test_when_replacing_the_source_sees_only_the_images_that_are_kept(self, lab):
        cell = lab.plan("mix.mode=replace").cells[-1]
        assert (len(real_rows(cell)), len(cell.draw)) == (8, 8)
        assert set(cell.draw.turns[0].sample.feed.real.rows) == real_rows(cell)
        lab.run("mix.mode=replace")
        assert set(lab.table("verdicts")["baseline"]) == {"real", "all_real"}

    def test_a_trial_checks_what_its_synthetic_images_were_made_from(self, lab):
        lab.run()
        study = lab.study()
        own, other = (cell for cell in study.plan(study.arms).cells if cell.draw)
        crossed = dataclasses.replace(
            own.trial, training=dataclasses.replace(own.trial.training, synthetic=other.draw)
        )
        bench = Bench(study.store, study.planner.catalogue.load(study.store))
        assert "that the trial does not have" in attempt(crossed, bench).problem

    def test_without_controls_only_the_grid_runs(self, lab):
        assert lab.run("controls=false").counts["trials"] == 2
        assert lab.table("verdicts").empty

    def test_the_paper_protocol_leaks_is_marked_and_gets_no_verdict(self, lab):
        lab.run("protocol=[default, paper]")
        paper = lab.table("trials").query("protocol == 'paper'")
        assert paper[["n_real", "n_synthetic"]].to_numpy().tolist() == [[20, 4]] * 2
        assert set(lab.table("pools").query("protocol == 'paper'")["n_seen"]) == {24}
        assert set(lab.table("verdicts")["protocol"]) == {"default"}
        assert "PAPER PROTOCOL: real images only" in lab.page()
        assert "no verdict" in lab.run("protocol=paper").recommendation[0]

    def test_dropping_real_images_is_never_advised(self, lab):
        summary = lab.run("mix={mode: replace, real: 16, ratio: [0.25, 0.5, 0.75]}", "classifier.lr=1e-9")
        assert "dropped" not in summary.recommendation[0]

    def test_the_choice_does_not_depend_on_the_test_images(self, lab):
        shutil.rmtree(lab.data)
        for split, numbers in {"train": range(20), "val": range(20, 40), "test": range(40, 50)}.items():
            write_classes(lab.data / split, numbers)
        chosen = []
        for _ in range(2):
            lab.run("mix.ratio=[0.5, 1, 2, 4]", "classifier.lr=0.03")
            means = lab.table("trials").query("source != 'none'").groupby("arm")["val_accuracy"].mean()
            chosen.append(lab.table("recommendation")["arm"][0])
            assert means[chosen[-1]] == pytest.approx(means.max())
            for old, new in (("insulator", "x"), ("background", "insulator"), ("x", "background")):
                (lab.data / "test" / old).rename(lab.data / "test" / new)
        assert chosen[0] == chosen[1]


class TestHeldOutSets:
    def test_each_extra_test_set_has_its_own_verdicts(self, lab):
        other, line = (
            write_classes(lab.folder / "other", range(50, 56)),
            write_classes(lab.folder / "line", range(60, 64)),
        )
        summary = lab.run(f"data.tests.other={other}", f"data.validation={line}")
        assert set(lab.table("verdicts")["test_set"]) == {"test", "other"}
        assert lab.table("predictions").groupby("split")["image"].nunique().to_dict() == {
            "test": 20,
            "other": 12,
            "val": 8,
        }
        assert any(paragraph.startswith("On 'other'") for paragraph in summary.recommendation)
        assert "Verdicts on “other”" in lab.page()

    def test_folds_are_pooled_into_one_verdict(self, lab):
        assert lab.run("data.folds=3").counts["trials"] == 18
        tested = lab.table("predictions").query("split == 'test'").merge(lab.table("trials"), on="trial")
        tested = tested[tested["classifier.augment"] == "none"]
        accuracy = (tested["label"] == tested["predicted"]).groupby(tested["source"]).mean()
        (effect,) = lab.table("verdicts").query("metric == 'accuracy'")["effect"]
        assert effect == pytest.approx(accuracy["plain"] - accuracy["none"])

    def test_with_a_rare_class_arms_are_chosen_on_balanced_accuracy(self, lab):
        write_classes(lab.data, range(40, 140), labels=["background"])
        lab.run()
        assert lab.table("study")["metric"][0] == "balanced_accuracy"
        assert set(lab.table("pr_curves")["label"]) == {"background", "insulator"}


class TestStore:
    def test_only_new_steps_run(self, lab):
        lab.run(GAN)
        first = lab.table("trials")
        assert lab.run(GAN).counts == {"trials": 6, "ran": 0, "reused": 6, "failed": 0}
        assert not lab.runner.ran
        pd.testing.assert_frame_equal(lab.table("trials"), first)
        lab.run(GAN, "mix.ratio=[0.25, 0.5]")
        assert lab.runner.ran == ["trial"] * 2
        lab.run(GAN, "seeds=3")
        assert lab.runner.ran == ["fit", "sample", "trial", "trial", "trial"]

    def test_a_changed_setting_reruns_what_depends_on_it(self, lab):
        lab.run(GAN, "seeds=1")
        lab.run(GAN, "seeds=1", "sources.hue.bins=6")
        assert lab.runner.ran == ["fit", "sample", "trial"]
        lab.run(GAN, "seeds=1", "classifier.dropout=0.1")
        assert lab.runner.ran == ["trial"] * 3

    def test_changed_bytes_are_never_served_a_stale_result(self, lab):
        lab.run("mix.real=all")
        write_image(lab.data / "insulator/000_0.png", picture("insulator", 999))
        assert lab.run("mix.real=all").counts["reused"] == 0

    def test_results_depend_on_neither_the_folders_nor_the_other_trials(self, lab):
        lab.run(GAN, "mix.ratio=[2, 0.5]")
        first = lab.table("predictions")
        lab.out = lab.folder / "elsewhere"
        lab.run(GAN, "seeds=[1]", data=str(lab.data.rename(lab.folder / "moved")))
        second = lab.table("predictions")
        assert len(second) == len(second.merge(first)) == 3 * 32

    def test_a_step_that_was_cut_short_runs_again(self, lab):
        lab.run()
        file = next(lab.out.glob("steps/trial/*"))
        file.write_bytes(file.read_bytes()[:100])
        assert lab.run().counts["ran"] == 1

    def test_a_write_that_fails_leaves_what_was_there(self, store):
        store.save("trial-a", {"x": np.arange(3)})
        with pytest.raises(KeyboardInterrupt), store.folder.commit("steps/trial/a.npz") as file:
            file.write(b"half")
            raise KeyboardInterrupt
        assert store.load("trial-a")["x"].tolist() == [0, 1, 2]

    def test_a_plan_counts_what_is_left(self, lab):
        lab.run(GAN)
        work = estimate_work(lab.study(GAN, "seeds=3"))
        assert {kind: (each.run, each.reuse) for kind, each in work.items()} == {
            "fit": (1, 2),
            "sample": (1, 2),
            "trial": (3, 6),
        }


class TestSearch:
    SEARCH = ("search.trials=4", "classifier.lr={low: 0.001, high: 0.1}", "mix.ratio={low: 0.2, high: 3.0}")

    def test_the_winner_on_validation_is_run_again_on_fresh_seeds(self, lab):
        lab.run(*self.SEARCH, "sources.other={kind: classical, transform: hue}")
        search, trials = lab.table("search"), lab.table("trials")
        (won,) = search.query("status == 'won'").to_dict("records")
        assert won["score"] == search["score"].max()
        assert set(trials["classifier.lr"]) == {won["classifier.lr"]}
        assert set(trials["source"]) == {"none", won["source"]}
        assert set(trials["seed"]) == {0, 1}
        assert "<h2>Search</h2>" in lab.page()

    def test_it_sees_no_test_image_and_is_not_repeated(self, lab):
        lab.run(*self.SEARCH)
        lab.run(*self.SEARCH, f"data.tests.other={write_classes(lab.folder / 'other', range(50, 54))}")
        assert "search" not in lab.runner.ran

    def test_a_range_on_a_generator_is_refused(self, lab):
        assert "list the values" in lab.refusal(
            GAN, "search.trials=2", "sources.hue.lr={low: 0.1, high: 0.2}"
        )


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in SWEEPS.glob("*.yaml")} - {"reader", "thermal"})
)
def test_each_bundled_sweep_runs_at_smoke_size(lab, name):
    """test_glyphs.py runs the other two."""
    data = write_strips(lab.folder / "strips") if name in ("detector", "faults") else lab.data
    summary = lab.run(sweep=name, preset="smoke", data=None if name == "demo" else str(data))
    page = lab.page()
    assert summary.counts["failed"] == 0
    assert ("Box mAP against" if name == "detector" else "F-measure against") in page
    assert ("are rendered" in page) == (name == "demo")
    lacking = lab.table("claims")["why"].str.contains("lacks").sum()
    assert lacking == {"expansion": 2, "backbones": 2, "filters": 1, "networks": 2}.get(name, 0)
