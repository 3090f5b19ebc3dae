"""Teaches a generator to draw before its game starts, by having it redraw the real images from fixed noise.

A game tells a generator little at each step, and redrawing tells it the error at every pixel. Each image's
noise is its principal components, so that other noise gives images between the real ones, not copies.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from insuray.data.images import Rows
from insuray.hashing import derive_seed, random_stream
from insuray.models.dcgan import NOISE, Generator
from insuray.training.batches import paired_batches
from insuray.training.descent import descend
from insuray.training.device import Device, to_signed
from insuray.training.gan import own_share
from insuray.training.resuming import Keeper, Stream

_COMPONENTS, _JITTER, _RATE, _THUMBNAIL = 24, 0.2, 5e-3, 16


def warm_up(
    generator: Generator,
    images: Tensor,
    targets: Rows,
    steps: int,
    batch_size: int,
    seed: int,
    device: Device,
    keeper: Keeper,
) -> Iterator[None]:
    """`images` are bytes, with channels last. Yields after each step."""
    codes = _codes(images, targets)
    with torch.no_grad():  # The rest of the noise is left for the game to find a use for.
        generator.start.weight[:, codes.shape[1] : NOISE] /= 10
    optimizer = torch.optim.Adam(device.place(generator).parameters(), fused=True)
    order = paired_batches(targets, len(targets), steps, batch_size, derive_seed(seed, "warm-up"))
    rng = random_stream(seed, "warm-up noise")
    for step in keeper.of(generator=generator, optimizer=optimizer, rng=Stream(rng)).steps(steps):
        rows = order[step]
        noise = rng.uniform(-1, 1, (batch_size, NOISE)).astype(np.float32)
        noise[:, : codes.shape[1]] = rng.normal(codes[rows], _JITTER)
        own = [torch.tensor(part[own_share()], device=device.where) for part in (noise, targets[rows], rows)]
        with device.autocast():
            error = generator(own[0], own[1]) - to_signed(images[own[2]])
        # The errors of edges count too, which keeps it from settling for a blur.
        loss = error.abs().mean() + error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
        descend(optimizer, loss, _RATE * min(1, 2 * (1 - step / steps)))
        yield


def _codes(images: Tensor, targets: Rows) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
    """Each is spread evenly from -1 to 1 within each class, as noise is: so none tells the class."""
    small = [F.adaptive_avg_pool2d(to_signed(part), _THUMBNAIL).flatten(1) for part in images.split(256)]
    vectors = torch.cat(small).cpu().double().numpy()
    classes = [targets == target for target in np.unique(targets)]
    for members in classes:
        vectors[members] -= vectors[members].mean(axis=0)
    codes = np.linalg.svd(vectors, full_matrices=False)[0][:, :_COMPONENTS]
    for members in classes:
        codes[members] = (2 * codes[members].argsort(axis=0).argsort(axis=0) + 1) / members.sum() - 1
    return np.asarray(codes, np.float64)
