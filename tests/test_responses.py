from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from torch import nn

from insuray.errors import UserError
from insuray.evaluation import responses
from insuray.explain.page import write_explanation
from insuray.models import CLASSIFIERS
from insuray.models.shallow import Conv2
from insuray.store.files import Folder

KERNELS, STRIDES = st.integers(1, 8), st.integers(1, 5)


@given(
    KERNELS,
    STRIDES,
    KERNELS,
    STRIDES,
    st.integers(16, 45),
    st.sampled_from([1, 2]),
    st.sampled_from([None, 3]),
)
def test_deconvolution_is_autograd_with_rectified_gradients(
    kernel1, stride1, kernel2, stride2, size, layer, channel
):
    settings = Conv2(kernel1=kernel1, stride1=stride1, kernel2=kernel2, stride2=stride2)
    try:
        settings.check(size)
    except UserError:
        assume(False)
    torch.manual_seed(0)
    network = settings.build(size, 2, None).double()
    maps = images = torch.randn(2, 3, size, size, dtype=torch.double, requires_grad=True)
    for convolution in (network[0], network[3])[:layer]:
        raw = convolution(maps)
        rectified = raw + (raw.relu() - raw).detach()
        rectified.register_hook(torch.relu)
        maps = nn.functional.max_pool2d(rectified, 2)
    chosen = maps if channel is None else maps[:, channel]
    (expected,) = torch.autograd.grad(chosen, images, chosen.detach())
    torch.testing.assert_close(responses.deconvolve(network, images.detach(), layer, channel), expected)


def test_grad_cam_lights_up_the_evidence_for_the_target():
    network = nn.Sequential(nn.Conv2d(3, 2, 1, bias=False), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    network[0].weight.data = torch.eye(2, 3)[..., None, None]
    pixels = np.zeros((2, 8, 8, 3), np.uint8)
    pixels[:, :4, :, 0] = pixels[:, 4:, :, 1] = 255
    (maps,) = responses.respond(network, False, pixels, np.array([0, 1])).values()
    top = np.broadcast_to(np.arange(8)[:, None] < 4, (2, 8, 8))
    assert np.allclose(responses.focus_and_cover(maps, top), [[1, 0], [1, 0]])


@pytest.mark.parametrize("model", [name for name, kind in CLASSIFIERS.items() if not kind.detects])
def test_every_classifier_has_responses(model):
    settings, size = CLASSIFIERS[model](model=model), 80 if model == "inception_v3" else 32
    pixels = np.random.default_rng(0).integers(256, size=(2, size, size, 3), dtype=np.uint8)
    found = responses.respond(settings.build(size, 2, None), settings.deconvolves, pixels, np.array([0, 1]))
    assert list(found) == (["layer 1", "layer 2"] if settings.deconvolves else ["Grad-CAM"])
    assert all(responses.draw(maps, pixels).shape == pixels.shape for maps in found.values())


@pytest.mark.parametrize("sensitivity", ["false", "{scenes: 2}"])
def test_explain_uses_the_classifiers_that_were_scored(lab, sensitivity):
    classifiers = "classifier={model: [conv2_before, conv2], steps: 6}"
    lab.run(classifiers, "data.size=32", "sources={}", "controls=false", f"sensitivity={sensitivity}")
    scored = lab.table("predictions").merge(lab.table("trials")).query("seed == 0")
    scored = scored[scored["image"] == scored["image"].iloc[0]].set_index("classifier.model")
    file = lab.folder / "<b>.png"
    file.write_bytes((lab.data / scored["image"].iloc[0]).read_bytes())
    page, answers = write_explanation(Folder.at(lab.out), [file], Folder.at(lab.folder / "shown"), 3)
    assert [answer["model"] for answer in answers] == ["conv2_before", "conv2"]
    for answer in answers:
        assert answer["probability"] == pytest.approx(scored["probability"][answer["model"]], abs=2e-3)
        assert Path(answer["pictures"]["layer 2"]).exists()
    text = Path(page).read_text()
    assert text.count("<figcaption>channel") == 2 * 2 * 3 and "&lt;b&gt;.png" in text
