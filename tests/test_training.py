import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import lesson, picture
from torch import nn
from torch.nn import functional as F

from insuray.models.backbones import Backbone
from insuray.models.conv4 import Conv4
from insuray.models.layers import WindowDropout
from insuray.models.translators import instance_norm
from insuray.sources.cyclegan import CycleGan
from insuray.training import augment
from insuray.training.batches import paired_batches
from insuray.training.checkpoints import Preview, supervise
from insuray.training.classifier import predict, train
from insuray.training.cycle import ImagePool
from insuray.training.gan import GanRecipe


@given(st.integers(2, 4), st.integers(1, 9), st.integers(1, 20), st.integers(0, 99))
def test_arms_of_a_seed_see_the_same_real_image_wherever_both_see_one(classes, real, synthetic, seed):
    targets = np.concatenate([np.repeat(range(classes), real), np.repeat(range(classes), synthetic)])
    alone = paired_batches(targets[: classes * real], classes * real, 10, 12, seed)
    mixed = paired_batches(targets, classes * real, 10, 12, seed)
    assert (mixed == alone)[mixed < classes * real].all()
    assert (targets[mixed] == targets[alone]).all()


def test_sampling_balances_classes_and_gives_synthetic_images_their_share():
    targets = np.array([0] * 90 + [1] * 10 + [1] * 30)
    rows = paired_batches(targets, 100, 200, 32, 0)
    assert (targets[rows] == 1).mean() == 0.5
    assert (rows >= 100).mean() == pytest.approx(0.5 * 0.75, abs=0.02)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_conv4_learns(precision):
    labels = ["background", "insulator"] * 60
    pixels = np.stack([picture(label, number // 2) for number, label in enumerate(labels)])
    targets = np.arange(120) % 2
    recipe = Conv4(steps=120, batch_size=16, widths=(8, 8, 8, 8), head="max", lr=0.01, precision=precision)
    torch.manual_seed(0)
    network = recipe.build(32, 2, None)
    list(train(network, recipe, lesson(pixels[:80], targets[:80])))
    assert (predict(network, pixels[80:], precision).argmax(1) == targets[80:]).mean() > 0.9


@pytest.mark.parametrize(("model", "size"), [("resnet50", 16), ("inception_v3", 75), ("densenet121", 32)])
def test_backbones_train_at_their_smallest_size(model, size):
    recipe = Backbone(model=model, pretrained=False, steps=1, batch_size=2, precision="float32")
    recipe.check(size)
    network, pixels = recipe.build(size, 3, None), np.stack([picture("a", n, size) for n in range(3)])
    assert np.isfinite(list(train(network, recipe, lesson(pixels, np.arange(3))))).all()
    assert predict(network, pixels, "float32").shape == (3, 3)


def test_window_dropout_drops_its_share_anew_each_step():
    torch.manual_seed(0)
    layer = WindowDropout(0.2)
    first, second = (layer(torch.ones(8, 16, 16, 16)) for _ in range(2))
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.04, abs=0.01)
    assert layer.eval()(torch.ones(9)).tolist() == [1] * 9


def test_augmentation_treats_each_image_of_a_batch_differently():
    images = torch.rand(1, 3, 16, 16).expand(6, -1, -1, -1) * 2 - 1
    changed = augment.standard(images, np.random.default_rng(0))
    assert len(changed.flatten(1).unique(dim=0)) == 6
    assert changed.abs().max() <= 1


class TestSupervision:
    real = torch.rand(16, 3, 8, 8, generator=torch.Generator().manual_seed(0)) * torch.linspace(
        0, 1, 16
    ).view(-1, 1, 1, 1)

    def supervised(self, settings, made, checkpoint="best"):
        """The generator is one number, which takes each of `settings` in turn."""
        generator = nn.ParameterDict({"value": nn.Parameter(torch.tensor(9.0), requires_grad=False)})

        def steps(keeper):
            for step, value in enumerate(settings, 1):
                yield step, generator["value"].fill_(value).expand(2).clone()

        recipe = GanRecipe(steps=len(settings), checkpoints=len(settings), checkpoint=checkpoint)
        history = supervise(generator, recipe, steps, lambda: [Preview(made(generator["value"]), self.real)])
        return str(history["outcome"]), int(history["kept"]), float(generator["value"])

    def test_the_checkpoint_nearest_the_real_images_is_kept(self):
        assert self.supervised([2, 0, 1], lambda value: self.real + value) == ("trained", 2, 0)
        assert self.supervised([2, 0, 1], lambda value: self.real + value, "last") == ("trained", 3, 1)

    def test_nan_stops_training_and_keeps_the_last_sound_weights(self):
        assert self.supervised([1, float("nan"), 0], lambda value: self.real + value) == ("diverged", 1, 1)

    def test_collapse_is_noticed_and_never_preferred(self):
        mean = self.real.mean(0)
        assert self.supervised([3, 0], lambda value: mean + (self.real - mean) * value) == ("collapsed", 1, 3)


def test_the_quick_instance_norm_is_torchs():
    maps = torch.randn(2, 8, 5, 5, generator=torch.manual_seed(0)).to(memory_format=torch.channels_last)
    torch.testing.assert_close(instance_norm(8)(maps), torch.nn.InstanceNorm2d(8)(maps))


def test_batched_passes_give_cyclegans_published_loss():
    game = CycleGan(kind="cyclegan", network="published", width=2, blocks=1)._game(0)
    a, b = torch.randn(2, 2, 3, 32, 32, generator=torch.manual_seed(0))
    (to_b, to_a), (judge_a, judge_b) = game.generators, game.discriminators
    fooled = -F.logsigmoid(judge_a(to_a(b))).mean() - F.logsigmoid(judge_b(to_b(a))).mean()
    cycle = F.l1_loss(to_a(to_b(a)), a) + F.l1_loss(to_b(to_a(b)), b)
    identity = F.l1_loss(to_a(a), a) + F.l1_loss(to_b(b), b)
    torch.testing.assert_close(
        game.generator_loss([a, b], game.forge([a, b])), fooled + 3 * cycle + 2 * identity
    )


def test_the_pool_shows_each_fake_at_most_once_more_and_an_earlier_one_half_of_the_time():
    pool, rng, fakes = ImagePool(10), np.random.default_rng(0), torch.arange(1200.0).view(400, 3, 1)
    shown = torch.stack(
        [pool.swap(own, torch.tensor(pool.places(step, 3, rng))) for step, own in enumerate(fakes)]
    )
    earlier = shown[shown != fakes]
    assert (shown <= fakes).all() and len(earlier.unique()) == len(earlier) == pytest.approx(600, abs=50)
