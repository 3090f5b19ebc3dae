"""The parts of the sweep `best`."""

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file
from support import write_classes

from insuray.data.decoding import decode
from insuray.handover.export import open_model
from insuray.models import frozen
from insuray.sources.render.source import Render
from insuray.training.batches import Blend, paired_batches


@pytest.mark.parametrize("backbone", ["test_vit", "test_resnet"])
def test_a_frozen_backbone_learns_describes_each_image_once_and_hands_over_the_same(
    lab, monkeypatch, backbone
):
    torch.manual_seed(0)
    (lab.folder / backbone).mkdir()
    save_file(timm.create_model(backbone).state_dict(), lab.folder / backbone / "model.safetensors")
    seen, describe = [], frozen.Probe.describe
    monkeypatch.setattr(
        frozen.Probe, "describe", lambda self, images: seen.append(len(images)) or describe(self, images)
    )
    own = {"model": "frozen", "backbone": f"timm/{backbone}", "weights": str(lab.folder), "pixels": 48}
    own |= {"steps": 300, "lr": 0.05, "penalty": 0.01}
    lab.run(f"classifier={own}", "data.size=32", "sources={}", "mix={}", "controls=false")
    assert sum(seen) <= 80 + 8 and lab.table("trials")["test_accuracy"].mean() > 0.7
    best = lab.table("trials").nlargest(1, "val_accuracy")["trial"].item()
    recorded = lab.table("predictions").query(f"trial == '{best}'")
    answers = open_model(lab.out).predict(np.stack([decode(lab.data / name) for name in recorded["image"]]))
    assert answers.max(axis=1) == pytest.approx(recorded["probability"].tolist(), abs=1e-2)


def test_weight_and_finish_say_how_much_of_the_training_is_synthetic():
    synthetic = paired_batches(np.arange(1000) % 2, 20, 400, 16, 0, Blend(0.3, 0.25)) >= 20
    assert synthetic[:300].mean() == pytest.approx(0.3, abs=0.02) and not synthetic[300:].any()


def test_arms_that_differ_in_weight_share_their_control_and_add_gives_each_class_its_count(lab):
    trials = lab.plan("seeds=1", "mix={mode: add, real: 8, count: 20, weight: [20%, 80%]}").trials.values()
    assert sorted(len(trial.training.synthetic or ()) for trial in trials) == [0, 0, 40, 40]


def test_the_negatives_of_a_fault_are_drawn_as_intact_strings():
    framed = Render(framing="auto").framed(["background", "missing_disc"])
    assert framed.things(["background"]) == {"background": ("insulator",)} and framed.at("scale", 0) >= 0.7


def test_best_goes_on_without_renders_of_classes_that_it_cannot_draw(lab):
    data = write_classes(lab.folder / "birds", labels=("nest", "no nest"))
    summary = lab.run(sweep="best", data=str(data), preset="smoke")
    assert summary.counts["failed"] == 0 and any("Left out sources.render" in note for note in summary.notes)
    assert open_model(lab.out).classes == ["nest", "no nest"]
