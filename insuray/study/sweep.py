"""The sections of a sweep file that belong to the study as a whole."""

import math
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, field_validator, model_validator

from insuray.data.section import Data
from insuray.evaluation.claims import Claim
from insuray.evaluation.metrics import Metric
from insuray.settings import Location, Settings, Share, percent_as_fraction
from insuray.sources.render.shots import Shots

ProtocolName = Literal["default", "paper"]
_MOST_SEEDS, _FILL = 1000, 200


class Mix(Settings):
    mode: Literal["expand", "replace", "fill", "add"] = "expand"
    real: int | str = "all"
    ratio: Share = Field(0.5, ge=0, le=100)
    count: int | None = Field(None, ge=1, le=100_000)
    """What `fill` brings each class up to, or `add` adds to each."""
    weight: Share | None = Field(None, gt=0, le=1)
    """The synthetic images' share of a batch. The default is their share of the images."""
    finish: Share = Field(0.0, ge=0, lt=1)
    """The share of the steps, at the end, that see real images only."""

    @model_validator(mode="before")
    @classmethod
    def _count_or_ratio(cls, tree: object) -> object:
        """On an axis of modes, each takes the setting that it has."""
        if not isinstance(tree, dict):
            return tree
        if tree.get("mode") in ("fill", "add"):
            return {"count": _FILL} | tree | {"ratio": 0}
        return tree | {"count": None}

    @property
    def adds(self) -> bool:
        return bool(self.count or self.ratio)

    @field_validator("real", mode="before")
    @classmethod
    def _count_or_share(cls, value: object) -> int | str:
        text = str(value).strip().lower()
        if text == "all":
            return text
        if text.isdecimal() and int(text):
            return int(text)
        if isinstance(share := percent_as_fraction(text), float) and 0 < share <= 1:
            return f"{share * 100:g}%"
        raise ValueError(
            "should be a count for each class such as 50, a share up to 100% such as 75%, or all"
        )

    @model_validator(mode="after")
    def _leaves_real_images(self) -> Self:
        if self.mode == "replace" and self.ratio >= 1:
            raise ValueError("replaces every real image, leaving none to learn from. Use a ratio below 1")
        return self

    def counts(self, available: int) -> tuple[int, int]:
        """The real and the synthetic images of a class that has so many to train on."""
        if isinstance(self.real, int):
            base = self.real
        else:
            base = (
                available if self.real == "all" else max(1, _round(float(self.real[:-1]) / 100 * available))
            )
        synthetic = (
            max(0, self.count - base * (self.mode == "fill")) if self.count else _round(self.ratio * base)
        )
        return base - synthetic if self.mode == "replace" else base, synthetic


def _round(number: float) -> int:
    return math.floor(round(number, 6) + 0.5)


class Verdicts(Settings):
    metric: Literal["auto", Metric] = "auto"
    """What arms are chosen on. `auto` is accuracy, balanced accuracy if a class is rare, or box mAP."""
    min_gain: Share = Field(0.01, gt=0, lt=1)


class Quality(Settings):
    measure: bool = True
    by_label: bool = False
    """Whether to measure each label on its pixels: PSNR, SSIM and δ. It needs no weights."""
    weights: Location | None = None
    """A folder with a `MODEL/model.safetensors` for `dinov2` and `inception_v3`, in place of Hugging Face."""

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"measure": value}


class Sensitivity(Shots):
    """The series that trained classifiers are probed with: by default one short string, seen whole."""

    scenes: int = Field(16, ge=2, le=200)

    @model_validator(mode="before")
    @classmethod
    def _own_defaults(cls, value: object) -> object:
        usual = {
            "scale": "0.05 to 0.5",
            "position": "0 to 0.5",
            "tilt": "-25 to 25",
            "length": 5,
            "double": 0,
            "clutter": 0,
        }
        return usual if value is True else usual | value if isinstance(value, dict) else value


class SelfTest(Settings):
    """The test on generated images that arms get under `protocol: paper`."""

    images: int | None = Field(None, ge=2, le=100_000)
    """So many generated images of each class. The default is all that the arm trains on, real ones too."""
    train: Share = Field(0.7, ge=0.5, lt=1)
    folds: int | None = Field(None, ge=2, le=20)
    finetune: bool = False
    """Whether to start from the classifier of the real images, after testing that on all of the images."""


class Search(Settings):
    trials: int = Field(20, ge=1, le=10_000)
    searcher: Literal["optuna", "random"] = "optuna"
    scheduler: Literal["asha", "none"] = "asha"
    at_once: int = Field(1, ge=1)
    """Above 1, what is tried next depends on which trial ends first, so a search does not repeat."""


class Resources(Settings):
    trial_gpus: float | None = Field(None, ge=0, le=1)
    """If the cluster has GPUs, the default is a quarter until the memory that is taken has been measured."""
    gan_gpus: int | None = Field(None, ge=0, le=1)
    """For each worker. The default is one if the cluster has GPUs."""
    patience: float = Field(600, gt=0)
    """Seconds without progress after which a run gives up."""
    checkpoint_seconds: float = Field(60, ge=0)


class Sweep(Settings):
    """`protocol`, `classifier`, `mix`, `sources` and `data.size` can hold axes, and are left to `Grid`."""

    name: str
    data: Data = Field(default_factory=dict, validate_default=True)
    seeds: tuple[NonNegativeInt, ...] = Field((0, 1, 2, 3, 4), min_length=1, max_length=_MOST_SEEDS)
    protocol: Any = "default"
    classifier: dict[str, Any] = Field(default_factory=dict)
    mix: dict[str, Any] = Field(default_factory=dict)
    sources: dict[str, dict[str, Any]] = Field(default_factory=dict)
    plugins: tuple[Location, ...] = ()
    """Python files with your own sources and classifiers."""
    controls: bool = True
    keep_weights: bool = False
    verdicts: Verdicts = Verdicts()
    quality: Quality = Quality()
    sensitivity: Sensitivity | None = None
    self_test: SelfTest | None = None
    search: Search | None = None
    claims: tuple[Claim, ...] = ()
    domain_labels: Location | None = None
    resources: Resources = Resources()

    @field_validator("seeds", mode="before")
    @classmethod
    def _from_count(cls, value: object) -> object:
        if isinstance(value, list):
            return value
        if not str(value).isdecimal() or not 1 <= int(str(value)) <= _MOST_SEEDS:
            raise ValueError(f"should be a count from 1 to {_MOST_SEEDS}, or a list of seeds")
        return range(int(str(value)))

    @field_validator("seeds")
    @classmethod
    def _once_each(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(seeds))

    @field_validator("plugins", mode="before")
    @classmethod
    def _one_or_more(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("sensitivity", mode="before")
    @classmethod
    def _off(cls, value: object) -> object:
        return None if value is False else value

    @field_validator("sources", mode="before")
    @classmethod
    def _named_well(cls, sources: object) -> object:
        if isinstance(sources, dict) and any(name == "none" or "." in name for name in sources):
            raise ValueError(
                "has a source named 'none', as controls are, or with a dot in its name. Rename it"
            )
        return sources or {}
