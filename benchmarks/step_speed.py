"""Times a step of each training loop on this machine's GPU, or else on one core. It needs no Ray and no data.

Each loop runs twice from one seed, set up as a worker is. The second run is timed, and must give the same
weights as the first.
"""

import time
from dataclasses import replace

import numpy as np
import torch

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
    ("conv4, batch 32", 64, Conv4(steps=300)),
    ("conv4, batch 32, augmented", 64, Conv4(steps=300, augment="standard")),
    ("conv4, batch 32", 256, Conv4(steps=30)),
    ("resnet50, batch 32", 80, Backbone(model="resnet50", pretrained=False, steps=20)),
    ("light CycleGAN, batch 4", 64, CycleGan(kind="cyclegan", steps=200, checkpoints=1)),
    ("published CycleGAN, batch 1", 64, CycleGan(kind="cyclegan", steps=40, checkpoints=1, **PUBLISHED)),
    ("DCGAN without features, batch 8", 64, Dcgan(steps=200, checkpoints=1, warmup=0, features=False)),
    ("guided CGAN, batch 32", 16, Cgan(steps=300, checkpoints=1)),
    ("mask_rcnn, batch 8", 64, Detector(pretrained=False, steps=50)),
]


def trained(recipe, pixels):
    real = Images(pixels, np.full(len(pixels), "a"), np.arange(len(pixels)).astype(str))
    if isinstance(recipe, Gan):  # To CycleGAN, noise is one domain, which is halved: so one pair is trained.
        return section(recipe.fit(Inputs(real, real[:0], ("a",), 0), lambda share: None), "weights")
    with seeded(0, "weights"):
        network = recipe.build(pixels.shape[1], 2, None)
    marks = np.zeros((*pixels.shape[:3], 2), np.uint8)
    marks[:, 8:40, 16:40] = 255
    lesson = Lesson(replace(real, marks=marks), np.arange(len(pixels)) % 2, len(pixels), seed=0, positive=1)
    list(recipe.fit(network, lesson))
    return save_weights(network)


def main():
    make_repeatable()
    device = Device.find()
    print(torch.cuda.get_device_name() if device.where.type == "cuda" else "One core", device.dtype)
    for name, size, recipe in LOOPS:
        pixels = np.random.default_rng(0).integers(256, size=(12, size, size, 3), dtype=np.uint8)
        first, started = trained(recipe, pixels), time.perf_counter()
        second = trained(recipe, pixels)
        step = (time.perf_counter() - started) / recipe.steps
        repeats = all(np.array_equal(first[key], second[key]) for key in first)
        print(f"{name}, {size} px: {1000 * step:.1f} ms, {'repeats' if repeats else 'DOES NOT REPEAT'}")


if __name__ == "__main__":
    main()
