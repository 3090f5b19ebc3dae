"""Times a step of each training loop on this machine's GPU, or else on one core. It needs no Ray and no data.

Each loop runs twice from one seed, and must give the same weights both times. Its
arithmetic is counted by torch, and compared with the best that a large matrix product reaches here.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from peers import Clock
from torch import nn
from torch.utils.data import DataLoader, RandomSampler
from torch.utils.flop_counter import FlopCounterMode
from torchvision import datasets, transforms

from insuray.data.images import Images
from insuray.models.backbones import Backbone
from insuray.models.conv4 import Conv4
from insuray.models.detector import Detector
from insuray.sources.cgan import Cgan
from insuray.sources.cyclegan import CycleGan
from insuray.sources.dcgan import Dcgan
from insuray.sources.source import Gan, Inputs
from insuray.store.steps import section
from insuray.training.classifier import Lesson
from insuray.training.device import Device, make_repeatable, save_weights, seeded

PUBLISHED = {"network": "published", "width": 32, "blocks": 9, "batch_size": 1, "identity_weight": 0}
LOOPS = [
    ("conv4, batch 32", 64, Conv4(steps=60)),
    ("conv4, batch 32, augmented", 64, Conv4(steps=60, augment="standard")),
    ("conv4, batch 32", 256, Conv4(steps=8)),
    ("resnet50, batch 32", 80, Backbone(model="resnet50", pretrained=False, steps=8)),
    ("light CycleGAN, batch 4", 64, CycleGan(kind="cyclegan", steps=60, checkpoints=1)),
    ("published CycleGAN, batch 1", 64, CycleGan(kind="cyclegan", steps=12, checkpoints=1, **PUBLISHED)),
    ("DCGAN without features, batch 8", 64, Dcgan(steps=60, checkpoints=1, warmup=0, features=False)),
    ("guided CGAN, batch 32", 16, Cgan(steps=60, checkpoints=1)),
    ("mask_rcnn, batch 8", 64, Detector(pretrained=False, steps=12)),
]


def trained(recipe, pixels, tick=lambda share: None):
    real = Images(pixels, np.full(len(pixels), "a"), np.arange(len(pixels)).astype(str))
    if isinstance(recipe, Gan):  # To CycleGAN, noise is one domain, which is halved: so one pair is trained.
        return section(recipe.fit(Inputs(real, real[:0], ("a",), 0), tick), "weights")
    with seeded(0, "weights"):
        network = recipe.build(pixels.shape[1], 2, None)
    marks = np.zeros((*pixels.shape[:3], 2), np.uint8)
    marks[:, 8:40, 16:40] = 255
    lesson = Lesson(replace(real, marks=marks), np.arange(len(pixels)) % 2, len(pixels), seed=0, positive=1)
    for loss in recipe.fit(network, lesson):
        tick(loss)
    return save_weights(network)


def operations(recipe, pixels):
    """Of one step: what the second adds to the first."""
    counts = []
    for steps in (1, 2):
        with FlopCounterMode(display=False) as counter:
            trained(recipe.model_copy(update={"steps": steps, "cuda_graph": False}), pixels)
        counts.append(counter.get_total_flops())
    return counts[1] - counts[0]


def peak(device):
    side, clock = 8192 if device.where.type == "cuda" else 1536, Clock()
    matrix = torch.randn(side, side, device=device.where, dtype=device.dtype)
    for _ in range(10):
        clock.tick(matrix @ matrix)
    return 2 * side**3 / np.diff(clock).min()


def stock_step(device):
    """The usual recipe's loop for conv4: JPEG files of 128 px, a DataLoader, float32, torch's own layers."""
    layers, clock = [], Clock()
    for before, width in ((3, 32), (32, 64), (64, 128), (128, 256)):
        layers += [nn.Conv2d(before, width, 3, 2, 1, bias=False), nn.BatchNorm2d(width)]
        layers += [nn.LeakyReLU(0.2), nn.Dropout(0.2)]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(4096, 2)).to(device.where)
    optimizer = torch.optim.Adam(network.parameters())
    with tempfile.TemporaryDirectory() as root:
        Path(root, "a").mkdir()
        cv2.imwrite(
            f"{root}/a/0.jpg",
            cv2.resize(np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8), (128, 128)),
        )
        reading = [transforms.Resize((64, 64)), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
        data = datasets.ImageFolder(root, transforms.Compose(reading))
        for images, labels in DataLoader(data, 32, sampler=RandomSampler(data, num_samples=32 * 60)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(images.to(device.where)), labels.to(device.where)).backward()
            clock.tick(optimizer.step())
    return np.median(np.diff(clock))


def main():
    torch.set_num_threads(1)
    device = Device.find()
    best, stock = peak(device), stock_step(device)
    print(torch.cuda.get_device_name() if device.where.type == "cuda" else "One core", device.dtype)
    print(f"Peak: {best / 1e9:,.0f} GFLOP/s. The stock loop of conv4, 64 px: {1000 * stock:.2f} ms")
    make_repeatable()
    graphed = [
        (f"{name}, as a CUDA graph", size, recipe.model_copy(update={"cuda_graph": True}))
        for name, size, recipe in LOOPS
        if device.where.type == "cuda" and not isinstance(recipe, Detector)
    ]
    for name, size, recipe in LOOPS + graphed:
        pixels = np.random.default_rng(0).integers(256, size=(12, size, size, 3), dtype=np.uint8)
        first, second = trained(recipe, pixels), trained(recipe, pixels, (clock := Clock()).tick)
        low, step, high = 1000 * np.percentile(np.diff(clock), [25, 50, 75])
        repeats = "" if all(np.array_equal(first[key], second[key]) for key in first) else ", DOES NOT REPEAT"
        share = operations(recipe, pixels) / step * 1000 / best
        print(
            f"{name}, {size} px: {step:.2f} ms ({low:.2f} to {high:.2f}), {share:.1%} of peak{repeats}",
            flush=True,
        )


if __name__ == "__main__":
    main()
