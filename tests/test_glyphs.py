"""δ, the CGAN, and studies of glyphs."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from cameras import thermal_picture
from hypothesis import given
from hypothesis import strategies as st
from support import write_image

from insuray.cli.reading import open_reader
from insuray.data.images import Images
from insuray.errors import UserError
from insuray.evaluation.correlation import Templates, variety
from insuray.handover.export import write_export
from insuray.models.dcgan import NOISE, Generator
from insuray.results.gans import balance
from insuray.sources.cgan import Cgan
from insuray.store.files import Folder
from insuray.thermal.strips import Line
from insuray.training.device import to_signed
from insuray.training.noise import LOTS, Batch

CGAN = "sources={gan: {kind: cgan, steps: 4, width: 4, batch_size: 8}}"


def noise_images(seed, count=9, size=4):
    pixels = np.random.default_rng(seed).integers(256, size=(count, size, size, 3), dtype=np.uint8)
    return Images(pixels, np.resize([*"aab"], count), np.arange(count).astype(str))


def pearson(this, that):
    return np.corrcoef(this.ravel(), that.ravel())[0, 1]


@given(st.integers(0, 999))
def test_delta_is_the_mean_over_pairs(seed):
    images, (other,) = noise_images(seed), noise_images(seed + 1, 1).pixels
    templates, by_label = Templates.of(images), [images.of([label]).pixels for label in "ab"]
    pairs = [
        [np.mean([pearson(*pair) for pair in itertools.product(a, b)]) for b in by_label] for a in by_label
    ]
    assert templates.matrix() == pytest.approx(np.array(pairs), abs=1e-5)
    own = [np.mean([pearson(other, image) for image in label]) for label in by_label]
    assert templates.deltas(other[None])[0] == pytest.approx(own, abs=1e-5)
    apart = [1 - pearson(*pair) for pair in itertools.combinations(images.pixels, 2)]
    assert variety(images.pixels) == pytest.approx(np.mean(apart), abs=1e-5)
    assert not templates.deltas(np.full_like(other, 7)[None]).any()


@pytest.mark.parametrize("guide", ["none", "product", "weight"])
def test_the_losses_are_their_formulas(guide):
    images, targets = noise_images(0, 4, 16), torch.tensor([0, 0, 1, 0])
    game = Cgan(guide=guide, flip=0.25).game(
        Generator(16, 4, 4, 3, 2, False), images.pixels, targets.numpy(), None
    )
    lots = torch.tensor([-0.9, 0, 0.5, -0.4])[:, None].expand(4, LOTS)  # Only the first is flipped.
    batch = Batch(to_signed(torch.tensor(images.pixels)), targets, torch.zeros(4, NOISE), lots)
    fake = (
        batch.images * 0.5 + to_signed(torch.tensor(noise_images(1, 4, 16).pixels)) * 0.4
    ).requires_grad_()

    def entropy(shown, real):
        pixels = shown.detach().permute(0, 2, 3, 1).numpy()
        delta = torch.tensor(Templates.of(images).deltas(pixels).max(axis=1))
        p = game.discriminators[0](shown, targets).sigmoid() * (delta if guide == "product" else 1)
        return (
            (-torch.where(torch.tensor(real), p, 1 - p).log() * (delta if guide == "weight" else 1))
            .mean()
            .item()
        )

    assert game.generator_loss(batch, [fake]).item() == pytest.approx(entropy(fake, True), abs=1e-4)
    expected = entropy(batch.images, [False, True, True, True]) + entropy(fake, False)
    assert game.discriminator_loss(batch, [fake]).item() == pytest.approx(expected, abs=1e-4)


def test_balance_is_where_both_losses_have_become_level():
    steps = np.arange(400)
    losses = np.stack(
        [np.where(steps < 100, 5, 1), np.where(steps < 200, 0, 1) + 0.1 * (-1) ** steps], axis=1
    )
    step, swing = balance(losses)
    assert 200 < step <= 220 and swing == pytest.approx(0.1, abs=0.001)


def test_fill_brings_each_class_to_the_count_and_the_filter_keeps_what_passes(lab):
    for file in sorted(lab.data.glob("insulator/*"))[20:]:
        file.unlink()
    mix = "mix={mode: fill, count: [30, 40]}", "quality={measure: false, by_label: true}", "seeds=1"
    lab.run(CGAN, *mix, "sources.gan.filter=delta", "sources.hue={kind: cyclegan, steps: 2}")
    trials = lab.table("trials").query("source != 'none'")
    assert (trials["n_real"] + trials["n_synthetic"] == 2 * trials["mix.count"]).all() and len(trials) == 6
    deltas = lab.table("deltas").merge(lab.table("pools")).groupby("sources.gan.filter")["delta"].mean()
    assert deltas["delta"] > deltas["none"]
    assert set(lab.table("label_quality")["measure"]) == {"psnr", "ssim", "delta", "pass_rate", "variety"}
    assert "δ between labels" in lab.page() and "filling each class to 40" in lab.page()
    assert "mix.count has no effect" in lab.refusal("mix.count=40")


@pytest.fixture
def camera(lab):
    rng, rows = np.random.default_rng(0), []
    for number in range(36):
        ends = f"{rng.integers(500, 1000) / 10}", f"{rng.integers(-300, 300) / 10}"
        rows.append((f"{'flir' if number < 6 else 'other'}/{number}.png", *ends))
        write_image(lab.folder / "camera" / rows[-1][0], thermal_picture(*ends, palette=2, seed=number))
    table = pd.DataFrame(rows, columns=["path", "scale_max", "scale_min"])
    table.loc[35, "scale_max"] += "5"
    table.to_csv(lab.folder / "camera/values.csv", index=False)
    return table


def test_pictures_become_glyphs_grouped_by_picture_and_a_disagreeing_one_is_listed(lab, camera):
    dataset = lab.study(sweep="thermal", data=str(lab.folder / "camera")).dataset
    assert dataset.classes == (*"-0123456789",) and dataset.test_sets == ("test", "camera")
    by_picture = dataset.table.groupby("path")
    assert (by_picture["split"].nunique() == 1).all() and dataset.table["group"].nunique() == len(
        by_picture
    ) == 35
    assert "".join(by_picture.get_group("flir/0.png")["label"]) == "".join(camera.iloc[0, 1:]).replace(
        ".", ""
    )
    assert "other/35.png" in dataset.notes[0]
    deltas = Templates.of(dataset.thumbnails).matrix()
    assert deltas.diagonal().min() > 0.7 and (deltas.argmax(axis=1) == np.arange(11)).all()


def test_headings_may_be_words_and_a_title_above_them_is_refused(lab, camera):
    table, study = lab.folder / "camera/values.csv", {"sweep": "thermal", "data": str(lab.folder / "camera")}
    clean = lab.study(**study).dataset.table
    camera.rename(columns=lambda name: name.replace("_", " ").title()).to_csv(table, index=False, sep=";")
    assert lab.study(**study).dataset.table.equals(clean)
    table.write_text(f"Survey of line 3\n{table.read_text()}")
    with pytest.raises(UserError, match="The first line"):
        _ = lab.study(**study).dataset


def test_a_model_of_the_users_glyphs_has_the_last_word(lab, camera):
    swapped = camera.apply(
        lambda column: column if column.name == "path" else column.str.translate(str.maketrans("38", "83"))
    )
    swapped.to_csv(lab.folder / "camera/values.csv", index=False)
    lab.run(
        "sources={}",
        "seeds=1",
        "controls=false",
        "mix=null",
        sweep="thermal",
        data=str(lab.folder / "camera"),
    )
    list(write_export(Folder.at(lab.out), Folder.at(lab.folder / "export"), with_images=False))
    for model in (lab.out, lab.folder / "export"):
        readouts = open_reader(str(model), []).read(thermal_picture("73.5", "-18.0", palette=2))
        assert [own.value for own in readouts] == [78.5, -13]


def test_the_published_test_splits_the_enlarged_set(lab, camera):
    summary = lab.run("protocol=paper", sweep="thermal", preset="smoke", data=str(lab.folder / "camera"))
    assert summary.counts["failed"] == 0
    assert set(lab.table("self_tests")["test_set"]) == {"generated", "generated_folds"}
    assert lab.table("claims")["effect"].notna().sum() >= 10


def test_the_reader_sweep_rebuilds_a_model_that_slides_as_it_was_trained(lab):
    from insuray.handover.export import open_model
    from insuray.thermal import spelling, strips

    lab.run(sweep="reader", preset="smoke")
    list(write_export(Folder.at(lab.out), Folder.at(export := lab.folder / "export"), with_images=False))
    strip = strips.strip(thermal_picture("1", "0", ["Max 35.2"]), Line(5, 70, 13, 10))
    slid = open_reader(str(export), []).speller._probabilities(strip)
    windows = [strip[:, start : start + 32] for start in range(0, strip.shape[1] - 31, 2)]
    assert slid == pytest.approx(open_model(export).predict(windows)[:, spelling._GLYPHS], abs=5e-3)
