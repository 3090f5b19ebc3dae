"""Sets a line of text, and paints it on a thermal scene as cameras and screenshots show it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.data.images import Pixels
from insuray.sources.fonts.atlas import Atlas
from insuray.sources.fonts.texts import ICON, Piece, Writer, class_of
from insuray.thermal.strips import Line

Ink = NDArray[np.float32]
_PALETTES = (
    *(cv2.COLORMAP_INFERNO,) * 3,
    cv2.COLORMAP_PLASMA,
    cv2.COLORMAP_JET,
    cv2.COLORMAP_TURBO,
    cv2.COLORMAP_HOT,
    cv2.COLORMAP_BONE,
    cv2.COLORMAP_BONE,
    cv2.COLORMAP_OCEAN,
)
_COLOURS = (255, 40, 40), (40, 255, 40), (70, 130, 255), (255, 255, 40), (40, 255, 255)
_LEGIBLE, _ATTEMPTS = 0.55, 6


class Painted(NamedTuple):
    pixels: Pixels
    line: Line
    marks: list[tuple[float, str]]
    """The centre and the class of each glyph and keyword."""


def paint(atlas: Atlas, pieces: Sequence[Piece], writer: Writer, blank: bool = False) -> Painted:
    """A `blank` line has all but its text."""
    rng = writer.rng
    ink, line, marks = _set(atlas, pieces, writer)
    if writer.chance(0.25):  # Other lines, above and below.
        others = np.roll(ink, int(rng.integers(ink.shape[1])) * writer.chance(0.5), axis=1)
        pitch = round(line.height * rng.uniform(1.35, 1.9))
        ink[pitch:] += others[: max(0, len(ink) - pitch)]
        ink[: max(0, len(ink) - pitch)] += others[pitch:]
    # Pictures get resized, not always in proportion.
    down = rng.uniform(max(0.5, 8 / line.height), max(1.6, 9 / line.height)) if writer.chance(0.35) else 1
    across = down * (rng.uniform(0.72, 1.45) if writer.chance(0.4) else 1)
    size = round(ink.shape[1] * across), round(len(ink) * down)
    across, down = size[0] / ink.shape[1], size[1] / len(ink)
    moved = Line(line.left * across, line.right * across, line.middle * down, line.height * down)
    for _ in range(_ATTEMPTS):
        image = _worn(_overlay(ink * (not blank), line, writer), size, writer)
        if blank or _legibility(image, cv2.resize(ink, size), moved) > _LEGIBLE:
            break
    return Painted(image, moved, [(x * across, name) for x, name in marks])


def _worn(image: Pixels, size: tuple[int, int], writer: Writer) -> Pixels:
    """Resized, and maybe blurred or saved as JPEG."""
    worn = cv2.resize(
        image, size, interpolation=writer.one((cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC))
    )
    if writer.chance(0.2):
        worn = cv2.GaussianBlur(worn, (0, 0), writer.rng.uniform(0.3, 0.35 + len(worn) / 80))
    if writer.chance(0.65):
        quality = cv2.IMWRITE_JPEG_QUALITY, int(writer.rng.integers(40, 96))
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", worn, quality)[1], cv2.IMREAD_COLOR))
    return np.asarray(worn, np.uint8)


def _legibility(image: Pixels, ink: cv2.typing.MatLike, line: Line) -> float:
    """How well brightness follows the ink. A label that cannot be seen would teach a model to guess."""
    rows = slice(round(line.middle - line.height / 2), round(line.middle + line.height / 2))
    band = rows, slice(round(line.left), round(line.right) + 1)
    grey = cv2.cvtColor(image[band], cv2.COLOR_RGB2GRAY).astype(np.float32)
    return abs(float(cv2.matchTemplate(grey, ink[band], cv2.TM_CCOEFF_NORMED)[0, 0])) * min(
        1, float(grey.std()) / 14
    )


def _set(atlas: Atlas, pieces: Sequence[Piece], writer: Writer) -> tuple[Ink, Line, list[tuple[float, str]]]:
    rng = writer.rng
    strike = int(rng.integers(len(atlas.glyphs)))
    top, height = _digit_rows(atlas, strike)
    baseline, pen, spacing = (
        round(1.9 * height) - top - height,
        2.2 * height,
        writer.one((0, 0, 0, 1, -0.04 * height, 0.12 * height)),
    )
    ink = np.zeros((3 * height, (8 + 2 * sum(len(piece.text) for piece in pieces)) * height), np.float32)
    marks: list[tuple[float, str]] = []
    for piece in pieces:
        own, scale = strike, piece.scale
        if piece.text == ICON:
            radius = round(height * rng.uniform(0.4, 0.8))
            _draw_icon(ink, (round(pen) + radius, round(1.4 * height)), radius, writer)
            marks.append((round(pen) + radius + 0.5, "plus"))
            pen += 2 * radius + height * rng.uniform(0.1, 0.6)
            continue
        if not (having := atlas.having(piece.text))[strike]:
            if not having.any():
                continue
            own = int(rng.choice(np.flatnonzero(having)))
            scale *= height / _digit_rows(atlas, own)[1]
        foot, centres = baseline - round(height * (1 - piece.scale)) * piece.raised, []
        for character in piece.text:
            bitmap, left, rise, advance = atlas.glyph(own, character)
            if character != " ":
                if scale != 1:
                    size = [max(1, round(side * scale)) for side in bitmap.shape[::-1]]
                    bitmap = np.asarray(cv2.resize(bitmap, size, interpolation=cv2.INTER_AREA))
                x, y = round(pen + left * scale), max(0, foot + round(rise * scale))
                place = ink[y : y + len(bitmap), x : x + bitmap.shape[1]]
                place += bitmap[: len(place), : place.shape[1]] * np.float32(piece.strength / 255)
                columns = np.flatnonzero(bitmap.any(axis=0))
                if len(columns):
                    centres.append((x + (columns[0] + columns[-1] + 1) / 2, class_of(character)))
            pen += advance * scale + spacing
        if piece.keyword and centres:
            middle = (centres[0][0] + centres[-1][0]) / 2
            centres = [
                (middle, piece.keyword),
                *(mark for mark in centres if abs(mark[0] - middle) > 0.4 * height),
            ]
        marks += centres
    line = Line(2.2 * height, pen, baseline + top + height / 2, height)
    return ink[:, : round(pen + 2.2 * height)].copy(), line, sorted(marks)


def _draw_icon(ink: Ink, centre: tuple[int, int], radius: int, writer: Writer) -> None:
    shade, stroke = (writer.rng.uniform(0.6, 1),), max(1, round(radius * writer.rng.uniform(0.1, 0.3)))
    ring = writer.chance(0.4)
    marker = writer.one(
        (*[cv2.MARKER_CROSS] * 6, cv2.MARKER_SQUARE, cv2.MARKER_TRIANGLE_UP, cv2.MARKER_TRIANGLE_DOWN)
    )
    if not ring or writer.chance(0.7):
        cv2.drawMarker(ink, centre, shade, marker, 2 * radius, stroke)
    if writer.chance(0.6):
        cv2.circle(ink, centre, round(radius * writer.rng.uniform(0.2, 0.5)), (0,), cv2.FILLED)
    if ring:
        cv2.circle(ink, centre, round(radius * writer.rng.uniform(0.5, 0.85)), shade, stroke)


def _digit_rows(atlas: Atlas, strike: int) -> tuple[int, int]:
    """Where digits start, from the baseline, and how high they are."""
    bitmap, _, top, _ = atlas.glyph(strike, "8")
    rows = np.flatnonzero(bitmap.max(axis=1) >= bitmap.max() / 2)
    return top + int(rows[0]), max(5, int(rows[-1] - rows[0]) + 1)


def _overlay(ink: Ink, line: Line, writer: Writer) -> Pixels:
    rng, light = writer.rng, writer.chance(0.62)
    image = _scene(ink.shape, line.height, writer).astype(np.float32)
    colour = np.full(3, rng.uniform(200, 255) if light else rng.uniform(0, 40), np.float32)
    if light and writer.chance(0.2):
        colour[:] = writer.one(_COLOURS)
    backing = np.float32(rng.uniform(0, 70) if light else rng.uniform(140, 255))
    style = writer.one(("box", "box", "box", "outline", "outline", "shadow", "bare"))
    if style != "bare" and writer.chance(0.6):
        _distract(image, line, writer)
    if style == "box":
        before, after, above, below = (
            line.height * rng.uniform(0.05, 0.55, 4) * (writer.one((1, 1, 4)), writer.one((1, 1, 4)), 1, 1)
        )
        top, bottom = (
            round(line.middle - line.height / 2 - above),
            round(line.middle + line.height / 2 + below),
        )
        left, right = max(0, round(line.left - before)), round(line.right + after)
        box = image[top : bottom + 1, left : right + 1]
        box += (backing - box) * writer.one((1, rng.uniform(0.35, 1), rng.uniform(0.35, 0.7)))
        if writer.chance(0.2):
            cv2.rectangle(image, (left, top - 1), (right, bottom + 1), colour.tolist())
    elif style == "bare":  # Only as much of the scene as leaves the text legible.
        image += (backing - image) * np.float32(
            np.clip(1 - (np.abs(image - colour).max(axis=2).min() - 10) / 60, 0, 0.45)
        )
    else:
        reach = max(1, round(line.height / 12 * rng.uniform(0.7, 1.5)))
        halo = (
            np.roll(ink, (reach, reach), (0, 1))
            if style == "shadow"
            else cv2.dilate(ink, np.ones((2 * reach + 1,) * 2))
        )
        image += (backing - image) * (halo.clip(0, 1) * np.float32(rng.uniform(0.5, 1)))[..., None]
    image += (colour - image) * (ink.clip(0, 1) ** np.float32(rng.uniform(0.6, 1.3)))[..., None]
    if writer.chance(0.3):  # What lies outside a picture is black to the reader.
        gap, half = line.height * rng.uniform(0.15, 1), line.height / 2
        sides = (
            round(line.left - gap),
            round(line.right + gap),
            round(line.middle - half - gap),
            round(line.middle + half + gap),
        )
        image[np.s_[:, : sides[0]] if writer.chance(0.5) else np.s_[:, sides[1] :]] = 0
        image[writer.one((np.s_[:0], np.s_[: max(0, sides[2])], np.s_[sides[3] :]))] = 0
    return np.asarray(image.clip(0, 255), np.uint8)


def _distract(image: Ink, line: Line, writer: Writer) -> None:
    """Edges in the scene at both ends of the text, where they could pass for a sign, a point or a 1."""
    rng = writer.rng
    for end, outward in [(line.left, -1), (line.right, 1)] * writer.one((1, 1, 2)):
        x, y = (
            end + outward * line.height * rng.uniform(0.2, 1),
            line.middle + line.height * rng.uniform(-0.3, 0.5),
        )
        angle = writer.one((0, 0, 0, np.pi / 2, rng.uniform(0, np.pi))) + rng.normal(0, 0.06)
        reach = line.height * rng.uniform(0.9, 3) * np.array([np.cos(angle), np.sin(angle)])
        shade = image[len(image) // 2, 0] + rng.uniform(30, 170) * writer.one((1, 1, -1)) * rng.uniform(
            0.5, 1, 3
        ) ** writer.one((0, 1))
        start, stop = (np.round([x, y] + side * reach).astype(int).tolist() for side in (-1, 1))
        cv2.line(
            image,
            start,
            stop,
            shade.clip(0, 255).tolist(),
            max(1, round(line.height * rng.uniform(0.05, 0.2))),
        )


def _scene(shape: tuple[int, ...], height: float, writer: Writer) -> Pixels:
    """Warm and cold patches, with wires, rings and corners whose strokes are like those of glyphs."""
    rng = writer.rng
    cells = [max(2, round(side / height * 6 ** rng.uniform(-1, 1))) for side in shape]
    heat = rng.normal(rng.uniform(20, 235), rng.uniform(0, 8) ** 2, cells).astype(np.float32)
    field = cv2.resize(heat, shape[::-1], interpolation=cv2.INTER_CUBIC)
    for _ in range(writer.one((0, 0, 2, 5, 12))):
        x, y = (rng.random(2) * shape[::-1]).astype(int).tolist()
        across, down = (
            (rng.normal(0, 1.5 * height, 2) * writer.one(((1, 1), (1, 1), (0, 2), (2, 0))))
            .astype(int)
            .tolist()
        )
        shade, stroke = (
            (float(heat.mean() + rng.normal(0, 55)),),
            max(1, round(height * rng.uniform(0.03, 0.25))),
        )
        if writer.chance(0.15):
            cv2.circle(field, (x, y), abs(across) // 2, shade, stroke)
        elif writer.chance(0.3):
            cv2.rectangle(field, (x, y), (x + across, y + down), shade, writer.one((stroke, cv2.FILLED)))
        else:
            cv2.line(field, (x - across, y - down), (x + across, y + down), shade, stroke)
    grain = _grain()[int(rng.integers(64)) :, int(rng.integers(64)) :]
    field = cv2.GaussianBlur(field, (0, 0), rng.uniform(0.3, 1.2)) + np.resize(grain, shape) * np.float32(
        rng.uniform(0, 3.2) ** 2
    )
    return np.asarray(
        cv2.applyColorMap(field.clip(0, 255).astype(np.uint8), writer.one(_PALETTES))[..., ::-1]
    )


@cache
def _grain() -> Ink:
    return np.random.default_rng(0).standard_normal((128, 160), np.float32)
