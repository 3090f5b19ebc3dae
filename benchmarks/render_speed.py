"""Times the renderer on one core, from settings to finished images with their masks."""

import time

import cv2
import numpy as np
import torch

from insuray.sources.render.camera import photograph
from insuray.sources.render.files import USUAL_CLASSES
from insuray.sources.render.shots import Shots

COUNT = 1000


def main():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for size in (64, 128, 256):
        for label in USUAL_CLASSES:
            started = time.perf_counter()
            shots = Shots().shoot([label] * COUNT, USUAL_CLASSES, False, np.random.default_rng(size))
            made = sum(1 for _ in photograph(shots, size))
            print(f"{label}, {size} px: {made / (time.perf_counter() - started):.0f} images a second")


if __name__ == "__main__":
    main()
