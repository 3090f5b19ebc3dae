"""From an image file to pixels, and back."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from insuray.data.files import read_bytes
from insuray.errors import UserError, some

Pixels = NDArray[np.uint8]
"""RGB, channels last."""
MOST_PIXELS = 250_000_000
Image.MAX_IMAGE_PIXELS = None  # Pillow reads only headers here, and its own limit is below some cameras'.
_SHRUNK = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}


def header(content: Path | bytes) -> Image.Image | None:
    """Its size as it is stored, its format and its EXIF."""
    try:
        with Image.open(content if isinstance(content, Path) else io.BytesIO(content)) as image:
            return image
    except OSError, ValueError, SyntaxError:
        return None


def orientation(content: Path | bytes) -> int:
    """As EXIF numbers it. From 5 to 8, the image is stored on its side."""
    try:
        with Image.open(content if isinstance(content, Path) else io.BytesIO(content)) as image:
            return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except OSError, ValueError, SyntaxError:
        return 1


def dimensions(content: Path | bytes) -> tuple[int, int] | None:
    """Its width and height when upright, without decoding it."""
    if not (image := header(content)):
        return None
    turned = "exif" in image.info and orientation(content) > 4
    return (image.height, image.width) if turned else image.size


def decode(content: Path | bytes, size: int = 0) -> Pixels | None:
    """An upright 8-bit RGB image, or None if the file holds none.

    If it is to be resized to a `size`, a large JPEG is decoded at a part of its own, which is far quicker.
    """
    encoded = read_bytes(content)
    if (image := header(encoded)) and image.width * image.height > MOST_PIXELS:
        raise UserError(
            f"{content!s} has {image.width}×{image.height} pixels, and the limit is {MOST_PIXELS // 10**6} "
            "million. Cut it into parts."
        )
    spare = min(image.size) // (4 * size) if size and image and image.format in ("JPEG", "MPO") else 0
    flag = next((flag for factor, flag in _SHRUNK.items() if factor <= spare), cv2.IMREAD_COLOR)
    try:
        pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flag)
    except cv2.error:
        return None
    return None if pixels is None else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels), np.uint8)


def encode_png(pixels: Pixels) -> bytes:
    """Of an RGB or a grey image."""
    return cv2.imencode(".png", pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def unreadable(files: Sequence[object]) -> UserError:
    return UserError(f"Cannot decode {some(files)}: damaged, or not an image. Replace or remove the file.")


def resize(pixels: Pixels, size: int) -> Pixels:
    shrinks = min(pixels.shape[:2]) >= size
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (size, size), interpolation=method), np.uint8)
