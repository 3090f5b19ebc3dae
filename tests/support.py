"""Small data, and a runner that needs no Ray."""

import cv2
import numpy as np

from insuray.study.search import Candidate
from insuray.study.steps import Bench, attempt

TINY = {
    "data": {"path": "data", "size": 16},
    "seeds": 2,
    "classifier": {"steps": 6, "batch_size": 8, "widths": [4, 4, 4, 4]},
    "mix": {"real": 8, "ratio": 0.5},
    "sources": {"plain": {"kind": "classical"}},
    "quality": False,
}
GAN = "sources={hue: {kind: cyclegan, steps: 3, width: 4, blocks: 0, min_domain: 3}}"
BACKGROUNDS = {
    "yellow": (190, 160, 60),
    "green": (60, 150, 60),
    "blue": (70, 120, 210),
    "grey": (140, 140, 140),
}


def picture(label, number, size=32):
    """Noise on one of four colours, with a bright bar if it is an insulator."""
    rng = np.random.default_rng([number, *label.encode()])
    pixels = list(BACKGROUNDS.values())[number % 4] + rng.normal(0, 14, (size, size, 1))
    if label == "insulator":
        top = rng.integers(4, size - 12)
        pixels[top : top + 6] += 45
    return pixels.clip(0, 255).astype(np.uint8)


def write_image(file, pixels):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(cv2.imencode(file.suffix, pixels[..., ::-1])[1].tobytes())


def write_classes(root, numbers=range(40), labels=("background", "insulator")):
    """Files are named PHOTO_CROP.png, with two crops of each class to a photo."""
    for label in labels:
        for number in numbers:
            write_image(root / label / f"{number // 2:03}_{number % 2}.png", picture(label, number))
    return root


class InlineRunner:
    def __init__(self, store):
        self.store, self.ran = store, []

    def check(self, steps):
        pass

    def run(self, steps, shelves, progress):
        self.ran += [step.kind for step in steps]
        return {
            step.name: problem for step in steps if (problem := attempt(step, Bench(self.store, shelves)))
        }

    def search(self, step, shelves, progress):
        self.ran.append(step.kind)
        rng, candidates = np.random.default_rng(0), []
        for _ in range(step.settings.trials):
            point = {
                key: int(rng.integers(axis)) if isinstance(axis, int) else rng.uniform(axis.low, axis.high)
                for key, axis in step.space().items()
            }
            scores = list(step.probe(point, Bench(self.store, shelves)))
            candidates.append(Candidate(point, len(scores), scores[-1]))
        return candidates
