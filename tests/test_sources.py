import shutil

import cv2
import numpy as np
import pytest
from support import BACKGROUNDS, GAN, picture, write_classes, write_image

from insuray.data.images import Images
from insuray.sources import filters
from insuray.sources.cyclegan import CycleGan
from insuray.sources.source import Inputs

FOLDER = "sources={mine: {kind: folder, path: %s}}"


def inputs_of(numbers, size=16):
    pixels = np.stack([cv2.resize(picture("insulator", number), (size, size)) for number in numbers])
    real = Images(
        pixels, np.array(["insulator"] * len(pixels)), np.array([str(number) for number in numbers])
    )
    return Inputs(real, real[:0], ("insulator",), seed=0)


def test_cyclegan_sorts_by_background_and_moves_each_image_to_the_partner_domain():
    source, inputs = CycleGan(kind="cyclegan", steps=120, width=8, blocks=0), inputs_of(range(32))
    fitted = source.fit(inputs, lambda share: None)
    assert fitted["domains/domain"].tolist() == [*BACKGROUNDS] * 8

    made = source.sample(inputs, fitted, turn=0)
    colours = np.array(list(BACKGROUNDS.values()))
    nearest = np.linalg.norm(made.pixels.mean((1, 2))[:, None] - colours, axis=2).argmin(axis=1)
    assert nearest.tolist() == [1, 0, 3, 2] * 8
    rows = [images.pixels.mean((2, 3)) for images in (made, inputs.real)]
    assert np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(*rows, strict=True)]) > 0.8  # The bar stays.
    assert (source.sample(inputs, fitted, turn=1).pixels != made.pixels).any()


def test_the_published_networks_train():
    source = CycleGan(kind="cyclegan", steps=2, network="published", width=2, blocks=1, pool=2, holdout=0.25)
    inputs = inputs_of(range(32), size=32)
    assert source.sample(inputs, source.fit(inputs, lambda share: None), 0).pixels.shape == (32, 32, 32, 3)


def test_a_domain_too_small_to_train_on_is_merged_and_the_report_says_so(lab):
    summary = lab.run(GAN, "sources.hue.min_domain=6", "seeds=1")
    assert lab.table("domains")["domain"].value_counts().min() >= 6
    assert any("was merged" in note for note in summary.notes)


def test_a_diverged_gan_is_a_finding_and_no_failure(lab):
    summary = lab.run(GAN, "sources.hue.lr=1e30", "seeds=1")
    assert summary.counts["failed"] == 0
    assert set(lab.table("gans")["outcome"]) == {"diverged"}
    assert any("diverged" in note for note in summary.notes)


def test_domain_error_is_scored_against_a_table_as_a_spreadsheet_saves_it(lab):
    domains = [*BACKGROUNDS] * 2
    domains[0] = "Blue"
    rows = [f"data\\insulator\\{number // 2:03}_{number % 2}.png, {domains[number]}" for number in range(8)]
    (lab.folder / "known.csv").write_bytes("\r\n".join(["Path,Domain", *rows, ","]).encode("utf-8-sig"))
    lab.run(GAN, "mix.real=all", "seeds=1", f"domain_labels={lab.folder / 'known.csv'}")
    assert lab.table("domain_errors")[["labelled", "domain_error"]].to_numpy().tolist() == [[8, 1 / 8]]


class TestImportedImages:
    @pytest.fixture
    def made(self, lab):
        return write_classes(lab.folder / "made", range(100, 106))

    def test_copies_of_held_out_images_never_reach_training_and_are_named(self, lab, made):
        images = lab.study().dataset.table.query("label == 'insulator'").groupby("split")["path"].first()
        shutil.copy(lab.data / images["test"], made / "insulator/renamed.png")
        write_image(made / "insulator/mirrored.jpg", cv2.imread(lab.data / images["val"])[:, ::-1, ::-1])
        summary = lab.run(FOLDER % made, "mix.ratio=0.75")
        assert set(lab.table("copies")["image"]) == {images["test"], images["val"]}
        assert set(lab.table("synthetic")["made_from"]) == {
            file.relative_to(made).as_posix() for file in made.glob("*/0*.png")
        }
        assert any("renamed.png" in note and "mirrored.jpg" in note for note in summary.notes)

    def test_asking_for_more_than_there_are_is_refused(self, lab, made):
        assert "needs 8 images of 'background'" in lab.refusal(FOLDER % made, "mix.ratio=1")

    def test_a_class_without_images_has_to_be_meant(self, lab, made):
        shutil.rmtree(made / "background")
        assert "sources.mine.classes" in lab.refusal(FOLDER % made)
        lab.run(FOLDER % made, "sources.mine.classes=[insulator]")
        assert lab.table("trials").query("source == 'mine'")["n_synthetic"].tolist() == [4, 4]

    def test_a_held_out_image_cannot_be_a_centre(self, lab):
        image = lab.study().dataset.table.query("split == 'test'")["path"].iloc[0]
        assert "validation or test image" in lab.refusal(GAN, f"sources.hue.centres.blue={lab.data / image}")


class TestFilters:
    def test_the_best_share_of_each_class_is_kept_in_its_first_order(self):
        scores, labels = np.array([1, 9, 5, 0, 7, -1]), np.array([*"aaabab"])
        assert filters.best(scores, labels, 0.5).tolist() == [1, 3, 4]

    def test_a_mirrored_copy_is_the_least_novel(self):
        real = inputs_of(range(4)).real.pixels
        made = np.stack([inputs_of([8]).real.pixels[0], real[2][:, ::-1], inputs_of([9]).real.pixels[0]])
        assert filters.novelty(made, real).argmin() == 1

    def test_realism_does_not_reward_copying_the_origin(self):
        real = inputs_of(range(4)).real
        features = np.array([[0], [1], [2], [50]], np.float32)
        scores = filters.realism(real[np.array([3, 0])], np.array([[50], [1.5]], np.float32), real, features)
        assert scores[1] > scores[0] == -49

    def test_each_filter_is_judged_against_as_many_unfiltered_images(self, lab):
        lab.run("sources.plain.filter=[confidence, copy]", "mix.ratio=1")
        trials = lab.table("trials").query("source == 'plain'")
        assert set(trials["sources.plain.filter"]) == {"none", "confidence", "copy"}
        assert set(trials["n_synthetic"]) == {16}
        assert set(lab.table("verdicts").query("baseline == 'unfiltered'")["sources.plain.filter"]) == {
            "confidence",
            "copy",
        }
        assert sorted(set(lab.table("synthetic").groupby("pool")["kept"].mean())) == [0.5, 1]
