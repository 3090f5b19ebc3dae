"""Small data, and a runner that needs no Ray."""

import cv2
import numpy as np

from insuray.data.images import Images
from insuray.study.search import Candidate
from insuray.study.steps import Bench, attempt
from insuray.training.classifier import Lesson

TINY = {
    "data": {"path": "data", "size": 16},
    "seeds": 2,
    "classifier": {"steps": 6, "batch_size": 8, "widths": [4, 4, 4, 4]},
    "mix": {"real": 8, "ratio": 0.5},
    "sources": {"plain": {"kind": "classical"}},
    "quality": False,
}
GAN = "sources={hue: {kind: cyclegan, steps: 3, width: 4, blocks: 0, min_domain: 3}}"
DCGAN = "sources={gan: {kind: dcgan, steps: 4, width: 4, features: false}}"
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


def lesson(pixels, targets):
    return Lesson(Images(pixels, targets.astype(str), targets.astype(str)), targets, len(targets), seed=0)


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

    def run(self, agenda, shelves):
        while steps := agenda.take("train") or agenda.take("task") or agenda.take("tune"):
            self.ran.append(steps[0].kind)
            failure = attempt(steps[0], Bench(self.store, shelves))
            agenda.settle(steps[0].name, failure and failure.problem)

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


def write_strips(root, photos=12):
    """YOLO data: two strings to a photo, padded with black. The first has a red gap in place of a disc."""
    (root / "labels").mkdir(parents=True)
    (root / "data.yaml").write_text("names:\n  0: missing_disc\n")
    for photo, strip in np.ndindex(photos, 2):
        pixels = np.hstack([picture(f"strip {part}", 8 * photo + 4 * strip + 1) for part in range(10)])
        pixels[8:24, np.arange(320) % 8 < 5] = 120, 190, 200
        pixels[:, :40] = pixels[:, 280:] = 0
        middle = 80 + 7 * photo % 40
        if not strip:
            pixels[6:26, middle - 8 : middle + 8] = 240, 40, 40
        write_image(root / f"images/{photo:03}_{strip}.png", pixels)
        (root / f"labels/{photo:03}_{strip}.txt").write_text(
            "" if strip else f"0 {middle / 320} 0.5 0.075 1\n"
        )
    return root
