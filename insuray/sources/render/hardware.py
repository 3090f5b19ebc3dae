"""Line hardware, as shaded shapes along an axis."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from insuray.sources.render.backgrounds import Canvas

_STEEL = np.array([0.55, 0.56, 0.58])
_MATERIALS = np.array([(0.52, 0.22, 0.19), (0.36, 0.22, 0.15), (0.86, 0.85, 0.82), (0.42, 0.66, 0.62)])
"""Red silicone, brown and white porcelain, and glass."""
_SUBPIXELS = 4


@dataclass(frozen=True)
class Axis:
    """A line across the canvas. Lengths are shares of the canvas's side."""

    canvas: Canvas
    centre: NDArray[np.float64]
    angle: float

    def bar(
        self, start: tuple[float, float], end: tuple[float, float], width: float, colour: NDArray[np.float64]
    ) -> None:
        thickness = max(1, round(width * len(self.canvas)))
        cv2.line(self.canvas, self._at(*start), self._at(*end), colour.tolist(), thickness, shift=_SUBPIXELS)

    def disc(
        self, along: float, across: float, radii: tuple[float, float], colour: NDArray[np.float64]
    ) -> None:
        axes = [round(radius * len(self.canvas) * 2**_SUBPIXELS) for radius in radii]
        degrees = float(np.degrees(self.angle))
        cv2.ellipse(
            self.canvas, self._at(along, across), axes, degrees, 0, 360, colour.tolist(), -1, shift=_SUBPIXELS
        )

    def _at(self, along: float, across: float) -> list[int]:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        point = self.centre + np.array([along * cos - across * sin, along * sin + across * cos])
        return [round(value) for value in point * len(self.canvas) * 2**_SUBPIXELS]


def string(axis: Axis, rng: np.random.Generator) -> None:
    """One or two insulator strings: sheds on a rod."""
    colour = _paint(rng)
    radius, length = rng.uniform(0.12, 0.2), rng.uniform(0.45, 0.7)
    pitch = radius * rng.uniform(0.7, 1.1)
    for across in _tracks(radius, rng):
        axis.bar((-1, across), (1, across), radius * 0.25, _STEEL * 0.6)
        axis.bar((-length, across), (length, across), radius * 0.6, colour * 0.5)
        for along in np.arange(-length, length, pitch):
            axis.disc(along + pitch * 0.1, across, (pitch * 0.34, radius), colour * 0.55)
            axis.disc(along, across, (pitch * 0.27, radius), colour)
            axis.disc(along, across - radius * 0.4, (pitch * 0.12, radius * 0.3), colour * 1.3)


def look_alike(axis: Axis, rng: np.random.Generator) -> None:
    """A pipe or a girder with a string's length and colours, so that neither tells the classes apart."""
    colour = _paint(rng)
    radius, length = rng.uniform(0.12, 0.2), rng.uniform(0.45, 0.7)
    braced = rng.random() < 0.5
    for across in _tracks(radius, rng):
        axis.bar((-1, across), (1, across), radius * 0.25, _STEEL * 0.6)
        if braced:
            _girder(axis, across, radius, length, colour)
        else:
            axis.bar((-length, across), (length, across), radius * 0.9, colour * 0.6)
            axis.bar((-length, across - radius * 0.2), (length, across - radius * 0.2), radius * 0.4, colour)


def clutter(axis: Axis, rng: np.random.Generator) -> None:
    """A conductor or a piece of tower."""
    steel = _STEEL * rng.uniform(0.3, 1.4)
    if rng.random() < 0.6:
        axis.bar((-2, 0), (2, 0), 0.008, steel)
    else:
        _girder(axis, 0, rng.uniform(0.1, 0.25), 1.5, steel)


def _girder(axis: Axis, across: float, radius: float, length: float, colour: NDArray[np.float64]) -> None:
    for side in (-radius, radius):
        axis.bar((-length, across + side), (length, across + side), 0.02, colour)
    for turn, along in enumerate(np.arange(-length, length - radius, radius * 1.5)):
        side = radius * (-1) ** turn
        axis.bar((along, across + side), (along + radius * 1.5, across - side), 0.014, colour * 0.8)


def _paint(rng: np.random.Generator) -> NDArray[np.float64]:
    return np.asarray(rng.choice(_MATERIALS) * rng.uniform(0.8, 1.15))


def _tracks(radius: float, rng: np.random.Generator) -> tuple[float, ...]:
    return (-1.2 * radius, 1.2 * radius) if rng.random() < 0.3 else (0,)
