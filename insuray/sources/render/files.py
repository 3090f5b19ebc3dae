"""Renders as files: for `insuray render`, and in place of photos for the demo."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from insuray.data.decoding import encode_png
from insuray.data.images import Box, Item, Pixels
from insuray.hashing import digest_bytes, random_stream
from insuray.sources.render.camera import Picture, photograph
from insuray.sources.render.mesh import Part
from insuray.sources.render.scene import Shot
from insuray.sources.render.shots import Shots
from insuray.store.spreadsheets import write_table

USUAL_CLASSES = ("background", "insulator")
_STAND_INS = Shots(scale="0.25 to 0.6", position="0 to 0.15", angle="-25 to 25", tilt="-20 to 20")
"""Easy enough to be learnt from a hundred small images."""


def rendered_items(count: int) -> list[Item]:
    """So many images of each class, as files in memory."""
    items = []
    for name, label, _, picture in _renders(_STAND_INS, USUAL_CLASSES, count, 64, 0, ()):
        content = encode_png(picture.pixels)
        items.append(Item(f"rendered/{name}", f"rendered/{name}", label, content, digest_bytes(content)))
    return items


def write_renders(
    folder: Path,
    settings: Shots,
    classes: Sequence[str],
    count: int,
    size: int,
    seed: int,
    real: Sequence[Pixels] | Pixels,
) -> Iterator[None]:
    """Write class folders of `images` and `masks`, and `manifest.csv`. Yields after each image."""
    rows = []
    for name, label, shot, picture in _renders(settings, classes, count, size, seed, real):
        for kind, pixels in (("images", picture.pixels), ("masks", picture.mask * np.uint8(255))):
            (folder / kind / label).mkdir(parents=True, exist_ok=True)
            (folder / kind / name).write_bytes(encode_png(pixels))
        row: dict[str, object] = {"image": f"images/{name}", "mask": f"masks/{name}", "label": label}
        for prefix, part in (("", Part.SUBJECT), ("fault_", Part.FAULT)):
            box = picture.box(part)
            row |= {prefix + side: box and getattr(box, side) for side in Box._fields}
        rows.append(row | asdict(shot) | {"clutter": " ".join(shot.clutter)})
        yield
    write_table(pd.DataFrame(rows, dtype=object), folder / "manifest.csv")


def _renders(
    settings: Shots, classes: Sequence[str], count: int, size: int, seed: int, real: Sequence[Pixels] | Pixels
) -> Iterator[tuple[str, str, Shot, Picture]]:
    for label in classes:
        shots = settings.shoot([label] * count, classes, len(real) > 0, random_stream(seed, "files", label))
        for number, (shot, picture) in enumerate(zip(shots, photograph(shots, size, real), strict=True)):
            yield f"{label}/{number:06}.png", label, shot, picture
