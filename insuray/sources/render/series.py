"""Series of renders in which one of position, scale and angle varies, and nothing else."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from insuray.sources.render.camera import photograph
from insuray.sources.render.mesh import Floats
from insuray.sources.render.shots import Shots
from insuray.store.steps import Output

FACTORS = ("position", "scale", "angle")
LEVELS = 9
_HELD = {"position": 0, "scale": 0.5, "angle": 0.5}
"""Where in its span each factor stays while another varies."""


def render_series(
    settings: Shots, labels: Sequence[str], classes: Sequence[str], size: int, rng: np.random.Generator
) -> Output:
    """`pixels` and `masks` by factor, level and scene (one for each of `labels`), and the `values`."""
    held = {factor: settings.at(factor, share) for factor, share in _HELD.items()}
    values = [[settings.at(factor, share) for share in np.linspace(0, 1, LEVELS)] for factor in FACTORS]
    scenes = settings.shoot(labels, classes, False, rng)
    shots = [
        replace(scene, **held | {factor: value})  # type: ignore[arg-type]
        for factor, levels in zip(FACTORS, values, strict=True)
        for value in levels
        for scene in scenes
    ]
    pictures, shape = list(photograph(shots, size)), (len(FACTORS), LEVELS, len(scenes), size, size)
    return {
        "pixels": np.reshape([picture.pixels for picture in pictures], (*shape, 3)),
        "masks": np.reshape([picture.mask for picture in pictures], shape),
        "labels": np.array(labels),
        "values": np.array(values),
    }


def weaknesses(answers: Output) -> dict[str, Floats]:
    """How much each level of each factor needs more renders: the probability that goes to wrong classes.

    A tenth of the mean is added, so that no pose is given up.
    """
    wrong = 1 - answers["right"].mean(axis=2)
    return dict(zip(FACTORS, wrong + wrong.mean(axis=1, keepdims=True) / 10 + 1e-6, strict=True))
