import dataclasses

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file
from scipy import linalg, special
from support import picture

from insuray.data.images import Images
from insuray.evaluation import quality
from insuray.evaluation.features import EXTRACTORS, Extractor

RNG = np.random.default_rng(0)
REAL, MADE = RNG.normal(size=(40, 6)).astype("f4"), RNG.normal(0.5, 1.2, (40, 6)).astype("f4")


def test_fid_follows_its_formula_however_many_dimensions_are_unused():
    one, two = np.cov(REAL.T), np.cov(MADE.T)
    expected = np.square(REAL.mean(0) - MADE.mean(0)).sum() + np.trace(
        one + two - 2 * linalg.sqrtm(one @ two).real
    )
    basis = np.linalg.qr(RNG.normal(size=(300, 6)))[0].T
    assert quality.frechet_distance(MADE @ basis, REAL @ basis) == pytest.approx(expected, rel=1e-4)


def test_inception_score_follows_its_formula():
    given = special.softmax(MADE, axis=1)
    expected = np.exp(special.rel_entr(given, given.mean(0)).sum(1).mean())
    assert quality.inception_score(MADE) == pytest.approx(expected, rel=1e-5)


def test_density_and_coverage_agree_with_a_loop():
    radii = [sorted(np.linalg.norm(REAL - centre, axis=1))[5] for centre in REAL]
    inside = [
        sum(np.linalg.norm(made - centre) < radius for made in MADE)
        for centre, radius in zip(REAL, radii, strict=True)
    ]
    assert quality.density_and_coverage(MADE, REAL) == pytest.approx(
        (sum(inside) / 200, np.mean(np.array(inside) > 0))
    )


def test_psnr_is_against_the_nearest_image_of_the_same_class():
    pixels = np.stack([picture("a", number) for number in range(3)])
    held_out = Images(
        pixels[[0, 1, 0]] + np.array([4, 0, 0], np.uint8)[:, None, None, None],
        np.array([*"aab"]),
        np.arange(3),
    )
    found = quality.likenesses(Images(pixels[:1], np.array(["a"]), np.arange(1)), held_out)
    assert found["psnr"] == pytest.approx(20 * np.log10(255 / 4), abs=0.1)
    assert found["ssim"] > 0.99


@pytest.fixture
def small_extractors(lab, monkeypatch):
    """Small random networks in a weights folder stand in for the pretrained ones."""
    for name, extractor in EXTRACTORS.items():
        monkeypatch.setitem(
            EXTRACTORS, name, dataclasses.replace(extractor, timm_name="test_resnet", size=32, options={})
        )
        (folder := lab.folder / "weights" / name).mkdir(parents=True)
        torch.manual_seed(len(name))
        save_file(timm.create_model("test_resnet").state_dict(), folder / "model.safetensors")
    return f"quality={{weights: {lab.folder / 'weights'}}}"


def test_every_measure_has_its_floor_and_no_real_image_is_described_twice(lab, small_extractors, monkeypatch):
    described, describe = [], Extractor.describe

    def counting(extractor, pixels, *rest):
        described.extend((extractor.name, image.tobytes()) for image in pixels)
        return describe(extractor, pixels, *rest)

    monkeypatch.setattr(Extractor, "describe", counting)
    settings = small_extractors, "mix.real=[8, 16]", "sources.plain.filter=[none, realism]"
    lab.run(*settings)
    lab.run(*settings, "seeds=3")
    table = lab.table("quality")
    assert len(described) == len(set(described))
    assert table["measure"].nunique() == 9 and np.isfinite(table[["value", "floor"]]).all(axis=None)
    assert set(lab.table("neighbours")["nearest"]) <= set(
        lab.table("images").query("split == 'train'")["image"]
    )
    assert "Image quality" in lab.page()


def test_copies_are_at_no_distance_from_their_training_images(lab, small_extractors):
    lab.run(small_extractors, "sources.plain={kind: classical, transform: hue, hue: 0}")
    found = lab.table("neighbours").merge(lab.table("synthetic"), on=["pool", "row"])
    assert len(found) == 24
    assert (found["nearest"] == found["made_from"]).all() and found["distance"].max() < 1e-3


def test_with_no_weights_the_study_finishes_and_says_what_it_skipped(lab):
    summary = lab.run(f"quality={{weights: {lab.folder}}}", "sources.plain.filter=[none, realism]")
    assert summary.counts == {"trials": 6, "ran": 6, "reused": 0, "failed": 0}
    assert sum(note.startswith(("Skipped KID", "Skipped FID")) for note in summary.notes) == 2
    assert set(lab.table("quality")["measure"]) == {"psnr", "ssim", "neighbour_distance"}
