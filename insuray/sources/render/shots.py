"""The settings of the renderer, and the shots that are drawn from them."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import BeforeValidator, Field

from insuray.errors import suggest
from insuray.settings import Settings, Share
from insuray.sources.domains import DOMAINS
from insuray.sources.render.materials import Material
from insuray.sources.render.mesh import Floats
from insuray.sources.render.scene import Clutter, Shot, Subject
from insuray.sources.render.strings import Fault

MATERIALS: tuple[Material, ...] = get_args(Material)
FAULTS: tuple[Fault, ...] = get_args(Fault)
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
LOOK_ALIKES: tuple[Subject, ...] = ("pipe", "tower", "conductor", "damper", "nothing")
_WORDS = (*SUBJECTS, *MATERIALS, *FAULTS, "fault", "look_alike")
_SPANS = ("scale", "angle", "position", "direction", "tilt", "length", "haze", "blur", "noise")
_BY_CLASS_NAME = {
    **{word: word for word in _WORDS},
    **dict.fromkeys(("background", "negative", "other", "none", "no_insulator"), "look_alike"),
    **dict.fromkeys(("intact", "normal", "good", "positive"), "insulator"),
    **dict.fromkeys(("faulty", "defect", "defective"), "fault"),
    "missing": "missing_disc",
    "broken": "broken_shed",
}


def ends(span: float | str) -> tuple[float, float]:
    low, _, high = str(span).partition(" to ")
    return float(low), float(high or low)


def _span(least: float, most: float) -> BeforeValidator:
    def check(value: object) -> float | str:
        try:
            low, high = ends(re.sub(r"\s*to\s*", " to ", str(value)))
        except ValueError:
            raise ValueError("should be a number, or a span such as `0.1 to 0.5`") from None
        if not least <= low <= high <= most:
            raise ValueError(f"should lie from {least:g} to {most:g}, with the lower end first")
        return low if low == high else f"{low:g} to {high:g}"

    return BeforeValidator(check)


def _things(value: object) -> tuple[str, ...]:
    things = tuple(
        " ".join(str(thing).split()) for thing in (value if isinstance(value, list | tuple) else [value])
    )
    for words in map(str.split, things or [""]):
        for word in (word for word in words or [""] if word not in _WORDS):
            raise ValueError(f"names '{word}', which is not rendered. {suggest(word, _WORDS).rstrip('.')}")
        kinds = ((*SUBJECTS, "look_alike"), MATERIALS, (*FAULTS, "fault"))
        subjects, materials, faults = ([word for word in words if word in kind] for kind in kinds)
        if max(map(len, (subjects, materials, faults))) > 1 or (
            faults and subjects not in ([], ["insulator"])
        ):
            raise ValueError("names things that cannot be one. List them in square brackets")
    return things


class Shots(Settings):
    draws: dict[str, Annotated[tuple[str, ...], BeforeValidator(_things)]] = Field(default_factory=dict)
    """What each class shows. A class that is left out goes by its name."""
    background: Literal["auto", "plain", "procedural", "real"] = "auto"
    scale: Annotated[float | str, _span(0.02, 2)] = "0.08 to 0.6"
    angle: Annotated[float | str, _span(-360, 360)] = "-90 to 90"
    position: Annotated[float | str, _span(0, 0.5)] = "0 to 0.3"
    direction: Annotated[float | str, _span(-360, 360)] = "0 to 360"
    tilt: Annotated[float | str, _span(-60, 60)] = "-40 to 40"
    length: Annotated[float | str, _span(1, 60)] = "5 to 24"
    haze: Annotated[float | str, _span(0, 0.9)] = "0 to 0.35"
    blur: Annotated[float | str, _span(0, 8)] = "0 to 0.8"
    noise: Annotated[float | str, _span(0, 0.2)] = "0 to 0.015"
    double: Share = Field(0.3, ge=0, le=1)
    clutter: Share = Field(0.3, ge=0, le=1)

    def things(self, classes: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """What is drawn for each of the classes that this is known of."""
        names = {label: re.sub(r"[\s-]+", "_", label.lower()).removesuffix("s") for label in classes}
        known = {word.removesuffix("s"): (thing,) for word, thing in _BY_CLASS_NAME.items()}
        found = {label: self.draws.get(label) or known.get(names[label]) for label in classes}
        return {label: things for label, things in found.items() if things}

    def negatives(self, classes: Sequence[str]) -> list[str]:
        """The classes that are told by what they lack. Their real images can be backgrounds."""
        return [
            label for label, things in self.things(classes).items() if {"look_alike", "nothing"} & {*things}
        ]

    def subjects(self, classes: Sequence[str]) -> list[str]:
        return [label for label in self.things(classes) if label not in self.negatives(classes)]

    def require(self, classes: Sequence[str], made: Sequence[str]) -> None:
        """Raise a `ValueError` unless it is known what to draw for each of `made`."""
        for label in sorted(self.draws.keys() - set(classes)):
            raise ValueError(f"draws '{label}', which is no class. {suggest(label, classes).rstrip('.')}")
        for label in sorted(set(made) - self.things(classes).keys()):
            raise ValueError(
                f"cannot tell what the class '{label}' shows. Say it under `draws`, such as "
                f"draws: {{{label}: [glass missing_disc]}}, with these words: {', '.join(_WORDS)}"
            )

    def at(self, key: str, share: float) -> float:
        """A share of the way along a span. Scale goes by ratios, and all else by differences."""
        low, high = ends(getattr(self, key))
        return float(low * (high / low) ** share if key == "scale" else low + share * (high - low))

    def shoot(
        self,
        labels: Sequence[str],
        classes: Sequence[str],
        real: bool,
        rng: np.random.Generator,
        weights: Mapping[str, Floats] | None = None,
    ) -> list[Shot]:
        """A shot for each label. All classes get the same poses, light, clutter and camera.

        Values are uniform over their spans, unless `weights` has a density at even steps along one.
        """
        things = self.things(classes)
        # What makes an image belong to one class must not turn up in another's, even as clutter.
        taken = {thing for label in self.subjects(classes) for thing in things[label]}
        shots = []
        for label in labels:
            shares = dict(zip(_SPANS, rng.random(len(_SPANS)).tolist(), strict=True))
            shares |= {key: _quantile(density, shares[key]) for key, density in (weights or {}).items()}
            values = {key: self.at(key, share) for key, share in shares.items()}
            shots.append(self._shot(things[label], taken, real, values, rng))
        return shots

    def _shot(
        self,
        things: Sequence[str],
        taken: set[str],
        real: bool,
        values: Mapping[str, float],
        rng: np.random.Generator,
    ) -> Shot:
        def one(choices: Sequence[Any]) -> Any:
            return choices[int(rng.random() * len(choices))]

        words = one(things).split()
        subjects = [word for word in words if word in SUBJECTS] or ["insulator"]
        if "look_alike" in words:
            subjects = [word for word in LOOK_ALIKES if word not in taken or word == "nothing"]
        kinds: list[Clutter] = [kind for kind in get_args(Clutter) if kind not in taken]
        return Shot(
            subject=one(subjects),
            material=one([word for word in words if word in MATERIALS] or MATERIALS),
            fault=one(FAULTS if "fault" in words else [word for word in words if word in FAULTS] or [None]),
            double=rng.random() < self.double,
            distance=rng.uniform(3.5, 9),
            clutter=tuple(kind for kind in kinds if rng.random() < self.clutter),
            background=one(["plain"] if self.background == "plain" else ["real"] if real else DOMAINS),
            seed=int(rng.integers(2**62)),
            **values,
        )


def _quantile(density: Floats, share: float) -> float:
    below = np.cumsum([0, *(density[1:] + density[:-1])])
    return float(np.interp(share, below / below[-1], np.linspace(0, 1, len(density))))
