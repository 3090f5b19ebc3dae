"""What a classifier responds to: deconvolution for the shallow networks, and Grad-CAM for the others."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.grad import conv2d_input

from insuray.data.images import Pixels
from insuray.training.device import to_pixels, to_signed

GRAD_CAM = "Grad-CAM"


@torch.no_grad()
def deconvolve(network: nn.Module, images: Tensor, layer: int, channel: int | None = None) -> Tensor:
    """Take the pooled maps of a layer, counted from 1, back to pixels (Zeiler and Fergus 2014).

    Each step of the way up is undone in turn: unpool through the recorded switches, rectify, and convolve
    with the flipped kernels.
    """
    maps, undo = _ascend(network, images, layer)
    if channel is not None:
        maps = maps * (torch.arange(maps.shape[1], device=maps.device) == channel)[:, None, None]
    for step in reversed(undo):
        maps = step(maps)
    return maps


@torch.no_grad()
def strongest_channels(network: nn.Module, image: Tensor, layer: int) -> list[int]:
    """All of a layer's, in order of their response to a batch of one image."""
    return (
        _ascend(network, image, layer)[0]
        .square()
        .sum((0, 2, 3))
        .argsort(descending=True, stable=True)
        .tolist()
    )


def _ascend(network: nn.Module, maps: Tensor, layer: int) -> tuple[Tensor, list[Callable[[Tensor], Tensor]]]:
    convolutions = [module for module in network.children() if isinstance(module, nn.Conv2d)]
    undo: list[Callable[[Tensor], Tensor]] = []
    for convolution in convolutions[:layer]:
        below, maps = maps.shape, convolution(maps).relu()
        above, (maps, switches) = maps.shape, F.max_pool2d(maps, 2, return_indices=True)
        undo.append(partial(_descend, convolution, switches, above, below))
    return maps, undo


def _descend(
    convolution: nn.Conv2d, switches: Tensor, above: torch.Size, below: torch.Size, maps: Tensor
) -> Tensor:
    # Pooling and strides drop the rows that do not fill a window, so the sizes on the way up are needed.
    unpooled = maps.new_zeros(above).flatten(2).scatter_(2, switches.flatten(2), maps.flatten(2)).view(above)
    stride, padding = convolution.stride, convolution.padding
    return torch.as_tensor(conv2d_input(below, convolution.weight, unpooled.relu(), stride, padding))


def grad_cam(network: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
    """The evidence for each image's target class, from the last maps that are wider than a pixel."""
    from captum.attr import LayerGradCam

    stages: list[nn.Module] = []

    def note(module: nn.Module, _: object, output: Tensor) -> None:
        stages.extend([module] * (output.ndim == 4 and output.shape[-1] > 1))

    # A transformer's blocks give no maps, but the convolution that cuts its patches does.
    for modules in (_stages(network), (own for own in network.modules() if isinstance(own, nn.Conv2d))):
        with contextlib.ExitStack() as hooks, torch.no_grad():
            for module in modules:
                hooks.enter_context(module.register_forward_hook(note))
            network(images[:1])
        if stages:
            break
    maps = LayerGradCam(network, stages[-1]).attribute(images, targets, relu_attributions=True)
    return F.interpolate(maps.detach(), images.shape[2:], mode="bilinear")


def _stages(network: nn.Module) -> Iterator[nn.Module]:
    """Its outermost blocks, seen through wrappers and sequences."""
    for module in network.children():
        if isinstance(module, nn.Sequential) or len(list(network.children())) == 1:
            yield from _stages(module)
        yield module


def respond(
    network: nn.Module, deconvolves: bool, pixels: Pixels, targets: NDArray[np.intp]
) -> dict[str, Tensor]:
    """Maps of the images' size, by layer. Deconvolution keeps colours, and ignores `targets`."""
    where = next(network.eval().parameters()).device
    parts = []
    for start in range(0, len(pixels), 16):
        images = to_signed(torch.tensor(pixels[start : start + 16], device=where))
        if deconvolves:
            parts.append({f"layer {layer}": deconvolve(network, images, layer) for layer in (1, 2)})
        else:
            parts.append(
                {GRAD_CAM: grad_cam(network, images, torch.tensor(targets[start : start + 16], device=where))}
            )
    return {name: torch.cat([part[name] for part in parts]).cpu() for name in parts[0]}


def focus_and_cover(
    maps: Tensor, masks: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each image, the share of the response inside its mask, and the share of the mask that it covers.

    A pixel is covered if its response is above the image's mean.
    """
    strength = maps.abs().sum(1).numpy()
    focus = (strength * masks).sum((1, 2)) / np.maximum(strength.sum((1, 2)), 1e-12)
    covered = (strength > strength.mean((1, 2), keepdims=True)) & masks
    return focus, covered.sum((1, 2)) / np.maximum(masks.sum((1, 2)), 1)


def draw(maps: Tensor, pixels: Pixels) -> Pixels:
    """Deconvolution around mid grey, and Grad-CAM as light on the image. Each is scaled on its own."""
    scaled = maps / maps.abs().flatten(1).quantile(0.995, dim=1).clamp(min=1e-12)[:, None, None, None]
    if maps.shape[1] == 1:
        scaled = (to_signed(torch.tensor(pixels)) + 1) * (0.15 + 0.85 * scaled.clamp(max=1)) - 1
    return to_pixels(scaled)
