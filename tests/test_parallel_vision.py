import numpy as np
import pytest
from support import picture, write_classes, write_image

from insuray.errors import UserError
from insuray.study.steps import stages

RENDER = "sources={drawn: {kind: render}}"
FEEDBACK = "sources={drawn: {kind: render, feedback: true}}", "mix.ratio=[1, 3]"


def test_renders_lie_on_the_trials_own_negatives(lab):
    lab.run(RENDER)
    made = lab.table("synthetic").merge(lab.table("images"), left_on="made_from", right_on="image")
    assert len(made) == 2 * 16 and set(made["label_x"]) == {"background", "insulator"}
    assert set(made["label_y"]) == {"background"} and set(made["split"]) == {"train"}


def test_any_class_can_be_mapped(lab):
    write_classes(lab.folder / "own", labels=("ok", "kaputt"))
    with pytest.raises(UserError, match="cannot tell what the class 'kaputt' shows"):
        lab.plan(RENDER, f"data.path={lab.folder / 'own'}")
    draws = "sources.drawn.draws={ok: glass, kaputt: [glass missing_disc, glass flashover]}"
    lab.run(RENDER, f"data.path={lab.folder / 'own'}", draws)
    assert set(lab.table("synthetic")["made_from"]) == {""} and "kaputt" in lab.page()


def test_feedback_has_a_uniform_control_of_equal_size(lab):
    lab.run(*FEEDBACK)
    assert lab.runner.ran.count("model") == 2 * 2
    verdicts = lab.table("verdicts").query("baseline == 'uniform' and ratio == 3")
    sizes = lab.table("arms").set_index("arm")["n_synthetic"]
    assert len(verdicts) and set(sizes[verdicts["arm"]]) == set(sizes[verdicts["baseline_arm"]]) == {48}
    trials = lab.table("grid").query("source == 'drawn' and seed == 0").groupby("ratio")["trial"].nunique()
    assert trials.to_dict() == {1: 1, 3: 2}


def test_feedback_does_not_depend_on_held_out_images(lab):
    for split, numbers in {"train": range(16), "val": range(20, 28), "test": range(30, 38)}.items():
        write_classes(lab.folder / "split" / split, numbers)

    def before_the_trials():
        plan = lab.plan(*FEEDBACK, f"data.path={lab.folder / 'split'}")
        return {step.name for group in stages(plan.wanted()) for step in group if step.kind != "trial"}

    first = before_the_trials()
    for split in ("val", "test"):
        write_image(lab.folder / f"split/{split}/insulator/new.png", picture(split, 99))
    assert before_the_trials() == first and any(name.startswith("probe") for name in first)


def test_feedback_with_no_round_is_refused(lab):
    with pytest.raises(UserError, match=r"Add a mix\.ratio above 1"):
        lab.plan(FEEDBACK[0])


def test_sensitivity_is_measured_for_every_trial_and_ranked(lab):
    lab.run("sensitivity={scenes: 3}")
    curves = lab.table("sensitivity")
    assert set(curves["trial"]) == set(lab.table("trials")["trial"])
    spans = curves.groupby(["trial", "factor"])["probability"].agg(np.ptp).unstack()
    effects = lab.table("responses").pivot_table("value", "trial", "measure")
    assert np.allclose(spans, effects[[f"{factor}_effect" for factor in spans]], atol=1e-6)
    page = lab.page()
    assert f"1. {spans.mean().idxmax()}:" in page and "Grad-CAM" in page


def test_a_stride_that_leaves_no_pixels_is_refused(lab):
    with pytest.raises(UserError, match="leaves no pixels after layer 2"):
        lab.plan("classifier={model: conv2, stride1: 4}")


def test_a_table_of_boxes_gives_patches_grouped_by_photo(lab):
    rows = ["Path, Label, left, top, right, bottom"]
    for number in range(24):
        write_image(lab.folder / f"photos/{number}.png", picture("photo", number, 64))
        rows += [f"{number}.png, tower, 2, 2, 22, 22", f"{number}.png, damper, 30, 30, 50.0, 50"]
    (lab.folder / "boxes.csv").write_text("\r\n".join(rows).replace(",", ";"), "utf-8-sig")
    settings = f"data.path={lab.folder / 'photos'}", f"data.boxes={lab.folder / 'boxes.csv'}"
    table = lab.study(*settings).dataset.table
    assert table["label"].value_counts().to_dict() == {"tower": 24, "damper": 24}
    assert table.groupby("path")["split"].nunique().eq(1).all()
    for lines, message in [
        ([*rows, "3.png, tower, 1, 1, wide, 9"], "line 50: the box 'tower' needs numbers"),
        ([*rows, "3.png, Tower, 1, 1, 9, 9"], "Spell them alike"),
        ([rows[0], "other.png, tower, 1, 1, 9, 9"], "has no box on a photo"),
    ]:
        (lab.folder / "boxes.csv").write_text("\n".join(lines))
        with pytest.raises(UserError, match=message):
            lab.study(*settings)
