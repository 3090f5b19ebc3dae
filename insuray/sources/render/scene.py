"""Puts hardware on a background, and photographs it."""

import cv2
import numpy as np

from insuray.data.images import Item, Pixels, resize
from insuray.hashing import digest_bytes, random_stream
from insuray.sources.domains import DOMAINS
from insuray.sources.render import hardware
from insuray.sources.render.backgrounds import background

_SUBJECTS = {"background": hardware.look_alike, "insulator": hardware.string}
_SIZE = 96


def render(label: str, size: int, rng: np.random.Generator) -> Pixels:
    canvas = background(DOMAINS[rng.integers(len(DOMAINS))], 2 * size, rng)
    for _ in range(rng.integers(3)):
        hardware.clutter(hardware.Axis(canvas, rng.random(2), rng.uniform(0, np.pi)), rng)
    _SUBJECTS[label](hardware.Axis(canvas, rng.uniform(0.3, 0.7, 2), rng.normal(0, 0.3)), rng)
    haze = rng.uniform(0, 0.25)
    seen = cv2.GaussianBlur(canvas * (1 - haze) + canvas.mean((0, 1)) * haze, (0, 0), rng.uniform(0.5, 1.5))
    noise = 0.03 * rng.standard_normal(canvas.shape, np.float32)
    return resize(np.clip((seen + noise) * 255, 0, 255).astype(np.uint8), size)


def rendered_items(count: int) -> list[Item]:
    """So many images of each class, as files in memory."""
    items = []
    for label in _SUBJECTS:
        for index in range(count):
            pixels = render(label, _SIZE, random_stream(index, "rendered", label))
            content = cv2.imencode(".png", pixels[..., ::-1])[1].tobytes()
            name = f"rendered/{label}/{index:05}.png"
            items.append(Item(name, name, label, content, digest_bytes(content)))
    return items
