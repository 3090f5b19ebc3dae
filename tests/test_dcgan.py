import copy

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from support import DCGAN, GAN, picture, write_image
from torch import nn

from insuray.data.decoding import decode
from insuray.data.images import Images
from insuray.errors import UserError
from insuray.handover.generate import open_generator, write_images
from insuray.models.dcgan import NOISE, Features, Generator
from insuray.sources.dcgan import Dcgan
from insuray.sources.source import Inputs
from insuray.store.files import Folder
from insuray.training import augment
from insuray.training.device import Device, save_weights
from insuray.training.gan import play
from insuray.training.noise import LOTS, Batch


def game_of(size=16, pretrained=None, **settings):
    gan = Dcgan(**{"steps": 2, "width": 4, "augment": False, "precision": "float32"} | settings)
    torch.manual_seed(0)
    generator = Generator(size, gan.width, gan.kernel, 3, 1, gan.smooth)
    return gan, gan.game(generator, np.zeros((1, size, size, 3)), np.zeros(1, int), pretrained)


def batch(number=0):
    torch.manual_seed(number)
    images, noise, lots = (torch.rand(4, *shape) * 2 - 1 for shape in ((3, 16, 16), (NOISE,), (LOTS,)))
    return Batch(images, torch.zeros(4, dtype=torch.int64), noise, lots)


def test_the_paper_preset_has_the_published_network_and_schedule(lab):
    published = lab.study("mix.real=8", sweep="faults", preset="paper", data=str(lab.data)).arms[0].settings
    _, game = game_of(128, **published.model_dump())
    shapes = []
    for layer in game.generators[0].grow[2::3]:
        layer.register_forward_hook(
            lambda _, given, made: shapes.append((given[0].shape[1:], made.shape[1:]))
        )
    game.generators[0](batch().noise, batch().targets)
    assert shapes[0] == ((512, 4, 4), (256, 8, 8)) and shapes[-1][1] == (3, 128, 128) and len(shapes) == 5
    assert (published.schedule(), published.lr, published.steps) == ((5, 1), 4e-4, 10_000)


@pytest.mark.parametrize("loss", ["dcgan", "lsgan", "wgan", "wgan-gp"])
def test_each_loss_is_its_formula_with_its_own_norm_and_optimiser(loss):
    gan, game = game_of(loss=loss)
    (judge,), given = game.discriminators, batch()
    (fake,) = game.forge(given)
    true, false = judge(given.images, given.targets), judge(fake, given.targets)
    share = (given.lots[:, -1].view(-1, 1, 1, 1) + 1) / 2
    between = (given.images * (1 - share) + fake * share).detach()
    slopes = (
        [torch.func.grad(lambda one: judge(one[None], given.targets[:1])[0])(one) for one in between]
        if loss == "wgan-gp"
        else [fake]
    )
    expected = {
        "dcgan": (-true.sigmoid().log() - (1 - false.sigmoid()).log(), -false.sigmoid().log()),
        "lsgan": ((true - 1) ** 2 + false**2, (false - 1) ** 2),
        "wgan": (false - true, -false),
        "wgan-gp": (false - true + 10 * torch.stack([(one.norm() - 1) ** 2 for one in slopes]), -false),
    }[loss]
    found = game.discriminator_loss(given, [fake]), game.generator_loss(given, [fake])
    assert [one.item() for one in found] == pytest.approx([one.mean().item() for one in expected], abs=1e-4)
    assert any(isinstance(layer, nn.BatchNorm2d) for layer in judge.modules()) == (loss != "wgan-gp")
    assert isinstance(gan.optimizer(game.generators), torch.optim.RMSprop) == (loss == "wgan")


def test_wgan_clips_the_critic_alone():
    gan, game = game_of(loss="wgan")
    list(play(game, gan, Device(torch.device("cpu"), torch.float32), batch))
    sides = game.discriminators, game.generators
    critic, generator = (max(float(own.detach().abs().max()) for own in side.parameters()) for side in sides)
    assert critic <= 0.01 < generator


@pytest.mark.parametrize(("updates", "order"), [("5:1", "GGGGGD"), ("1:3", "GDDD")])
def test_a_step_makes_the_updates_that_are_asked_for(updates, order):
    gan, game = game_of(updates=updates)
    made = []
    for name, side in (("G", game.generators), ("D", game.discriminators)):
        next(side.parameters()).register_post_accumulate_grad_hook(lambda _, name=name: made.append(name))
    list(play(game, gan, Device(torch.device("cpu"), torch.float32), batch))
    assert "".join(made) == order * 2


@pytest.mark.parametrize("settings", [{"r1": 0.1}, {"spectral": True}])
def test_pretrained_features_stay_frozen_while_their_judges_learn(settings):
    gan, game = game_of(pretrained=save_weights(Features({}).stages), augment=True, **settings)
    before = copy.deepcopy((game.features.state_dict(), game.discriminators[2].score.bias))
    assert all(
        own.isfinite().all() for _, own in play(game, gan, Device(torch.device("cpu"), torch.float32), batch)
    )
    assert all(value.equal(before[0][name]) for name, value in game.features.state_dict().items())
    assert not game.discriminators[2].score.bias.equal(before[1])


def test_differentiable_augmentation_moves_marks_with_their_image_and_passes_gradients():
    images = torch.zeros(1, 4, 16, 16)
    images[..., 8, 8] = 1
    moved = augment.differentiable(images.requires_grad_(), torch.tensor([[0.0, 0, 0, 1, -1]]))
    assert moved[0, :, 6, 10].tolist() == [1] * 4 and moved.sum() == 4
    assert torch.autograd.grad(moved.sum(), images)[0][0, 0, 8, 8] == pytest.approx(1)


@pytest.mark.parametrize("conditional", [True, False])
def test_each_class_is_drawn_like_its_own_and_without_background_if_asked(conditional):
    labels = np.array(["green", "blue"] * 12)
    pixels = np.stack([picture("a", 4 * (row // 2) + 1 + row % 2, 16) for row in range(24)])
    marks = np.zeros((24, 16, 16, 1), np.uint8)
    marks[:, 4:12] = 255
    real = Images(pixels, labels, np.arange(24).astype(str), marks)
    inputs = Inputs(real, real[:0], ("blue", "green"), 0)
    gan = Dcgan(steps=30, warmup=5, features=False, background=False, conditional=conditional, checkpoints=1)
    made = gan.sample(inputs, gan.fit(inputs, lambda share: None), 0)
    assert ((made.pixels[:, 6:10].mean((1, 2)).argmax(1) == 1) == (labels == "green")).all()
    assert made.pixels[:, :2].mean() < 25 and (made.marks == marks).mean() > 0.9


def test_tuning_gives_each_loss_the_same_candidates_and_uses_the_best_sound_one(lab):
    settings = DCGAN, "sources.gan.loss=[dcgan, wgan]", "sources.gan.tune={lr: [1e30, 0.001]}", "seeds=1"
    assert lab.run(*settings).counts["failed"] == 0
    tuning = lab.table("tuning")
    assert tuning["candidate"].tolist() == ["lr 1e+30", "lr 0.001"] * 2
    assert tuning["outcome"][0] == "diverged" and tuning["won"][1] and tuning["won"].sum() == 2
    assert (
        '"lr": 0.001, '
        in lab.table("arms").query("source == 'gan'")["settings"].iloc[0].partition("sources")[2]
    )
    assert "step 4" in lab.page() and "lr 1e+30" in lab.page()
    lab.run(*settings)
    assert not lab.runner.ran


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("data.size=24", "power of two"),
        ("sources.gan.updates=5", "such as 5:1"),
        ("sources.gan.tune={lrr: [1]}", "Did you mean 'lr'"),
        ("sources.gan.tune={lr: [1, -1]}", "sources.gan.tune.lr should be greater than 0"),
        ("sources.gan={kind: paste, objects: {kind: dcgan, step: 3}}", "objects.step is not a setting"),
    ],
)
def test_mistakes_are_refused(lab, setting, cause):
    assert cause in lab.refusal(DCGAN, setting)


def test_a_pasted_generator_is_trained_once_for_both_sources(lab):
    gan = "{kind: dcgan, steps: 2, features: false, background: false}"
    lab.run(f"sources={{gan: {gan}, pasted: {{kind: paste, objects: {gan}}}}}", "seeds=1")
    assert lab.runner.ran.count("fit") == 1 and set(lab.table("verdicts")["source"]) == {"gan", "pasted"}


class TestGenerate:
    def generate(self, lab, name, photos=(), count=3, seed=0):
        trained = open_generator(Folder.at(lab.out), None, translating=bool(photos))
        list(write_images(trained, lab.folder / name, photos, count, seed)[0])
        return pd.read_csv(lab.folder / name / "manifest.csv")

    def test_any_number_of_images_repeat_with_their_seed(self, lab):
        lab.run(DCGAN, "sources.gan.background=false", "seeds=1")
        manifest = self.generate(lab, "many", count=300)
        assert manifest["label"].value_counts().tolist() == [300, 300]
        assert all((lab.folder / "many" / name).is_file() for name in [*manifest["image"], *manifest["mask"]])
        self.generate(lab, "few")
        self.generate(lab, "other", seed=1)
        many, few, other = (
            decode(lab.folder / name / manifest["image"][2]).astype(int) for name in ("many", "few", "other")
        )
        assert np.abs(many - few).max() <= 1 < np.abs(many - other).max()
        with pytest.raises(UserError, match="Only a CycleGAN"):
            self.generate(lab, "none", [lab.data])

    def test_photos_are_translated_at_their_own_size_with_no_seam(self, lab):
        lab.run(GAN, "seeds=1", "sources.hue.steps=60", "sources.hue.precision=float32")
        write_image(lab.folder / "photos/a/wide.png", np.tile(picture("a", 1), (1, 52, 1))[:31, :1601])
        write_image(lab.folder / "photos/b/wide.jpg", cv2.resize(picture("a", 0), (7, 5)))
        manifest = self.generate(lab, "made", [lab.folder / "photos"])
        wide, small = (decode(lab.folder / "made" / name).astype(int) for name in manifest["image"])
        assert (wide.shape, small.shape) == ((31, 1601, 3), (5, 7, 3))
        assert np.abs(wide[:, 1520:1552] - wide[:, 48:80]).max() <= 1
        assert (wide != decode(lab.folder / "photos/a/wide.png")).any()
