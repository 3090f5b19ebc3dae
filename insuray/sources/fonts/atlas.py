"""Turns font files into bitmaps. The driver does it once, so that workers need no fonts."""

import contextlib
import itertools
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageFont

from insuray.data.files import read_bytes
from insuray.data.images import Pixels
from insuray.errors import UserError
from insuray.hashing import digest_bytes, random_stream
from insuray.models.classifier import Weights
from insuray.store.steps import Output

CHINESE = "最高大低小平均中心点温度距离发射率区域"
CHARACTERS = string.digits + string.ascii_letters + " .,-−+~<>:=/%°εΔ()" + CHINESE
_SYSTEM = (
    "/usr/share/fonts",
    "/usr/share/wine/fonts",
    "/System/Library/Fonts",
    "C:/Windows/Fonts",
)
_UNLIKE_CAMERAS = re.compile(
    r"ital|obli|thin|hair|light|math|symbol|dings|marlett|emoji|weather|sample|upper|csur|dseg14|ocrb[eilsx]",
    re.I,
)
_SIZES = 10, 11, 12, 13, 14, 15, 16, 16, 16, 16, 18, 20, 24, 32
"""Fonts that are made of pixels are sharp at 16."""
_STRIKES, _MOST_FILES = 12, 400


def find_fonts(folder: Path | None) -> Weights:
    """The upright fonts in a folder, or else those of the system and Pillow's own."""
    files = [
        file
        for root in ([folder] if folder else map(Path, _SYSTEM))
        for file in sorted(root.rglob("*.[ot]t[fc]", case_sensitive=False))
        if folder or not _UNLIKE_CAMERAS.search(file.stem)
    ]
    if folder and not files:
        raise UserError(f"{folder} holds no TrueType or OpenType fonts.")
    by_content = {digest_bytes(read_bytes(file)): file for file in files[:_MOST_FILES]}
    chosen: list[Path | None] = [by_content[name] for name in sorted(by_content)]
    return Weights(
        ["fonts", 1, sorted(by_content), bool(folder)], lambda: _rasterise(chosen + [None] * (not folder))
    )


@dataclass(frozen=True)
class Atlas:
    """Strikes: a font at one size each."""

    pixels: Pixels
    glyphs: NDArray[np.int32]
    """By strike and character: where its pixels start, width, height, left, top and advance. Or -1."""

    def glyph(self, strike: int, character: str) -> tuple[Pixels, int, int, int]:
        """Its ink, left, top (from the baseline) and advance."""
        start, width, height, left, top, advance = self.glyphs[strike, CHARACTERS.index(character)].tolist()
        return self.pixels[start : start + width * height].reshape(height, width), left, top, advance

    def having(self, text: str) -> NDArray[np.bool_]:
        """For each strike, whether it has all of the text."""
        return np.asarray((self.glyphs[:, [*map(CHARACTERS.index, text)], 0] >= 0).all(axis=1))


def _rasterise(files: Sequence[Path | None]) -> Output:
    """Each family gets as many strikes, however many weights it comes in."""
    families: dict[str, list[ImageFont.FreeTypeFont]] = {}
    for file, size in itertools.product(files, _SIZES):
        with contextlib.suppress(OSError):  # A font of bitmaps has only some sizes.
            font = ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
            assert isinstance(font, ImageFont.FreeTypeFont)
            if all(ink is not None for ink, *_ in itertools.islice(_glyphs(font, "L"), 10)):
                families.setdefault(str(font.getname()[0]), []).append(font)
    if not families:
        raise UserError("None of the fonts has digits. Name another folder of fonts.")
    pixels, glyphs, rng = bytearray(), [], random_stream(0, "strikes")
    for font in (fonts[at] for fonts in families.values() for at in rng.integers(len(fonts), size=_STRIKES)):
        for ink, *placing in _glyphs(font, "1" if rng.random() < 0.25 else "L"):
            glyphs.append([-1 if ink is None else len(pixels), *placing])
            pixels += ink or b""
    return {
        "pixels": np.frombuffer(pixels, np.uint8),
        "glyphs": np.array(glyphs, np.int32).reshape(-1, len(CHARACTERS), 6),
    }


def _glyphs(
    font: ImageFont.FreeTypeFont, mode: str
) -> Iterator[tuple[bytes | None, int, int, int, int, int]]:
    missing = bytes(font.getmask("\uffff", mode))
    for character in CHARACTERS:
        mask, (left, top) = font.getmask2(character, mode, anchor="ls")
        ink = bytes(mask)
        present = character == " " or (any(ink) and ink != missing)
        yield (
            ink if present else None,
            mask.size[0],
            mask.size[1],
            left,
            top,
            round(font.getlength(character, mode)),
        )
