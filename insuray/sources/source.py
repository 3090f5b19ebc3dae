"""What a study needs from a source, and all that a source gets from the study."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator

from insuray.data.images import Images, Item
from insuray.errors import suggest
from insuray.models.classifier import Weights
from insuray.settings import Settings, Share
from insuray.store.steps import Output, section
from insuray.training.gan import GanRecipe
from insuray.training.resuming import NO_KEEPER, Keeper

Filter = Literal["none", "confidence", "realism", "copy", "delta"]
Advance = Callable[[float], None]
"""Told what share of a step's work has been done since the last call."""


@dataclass(frozen=True)
class Inputs:
    """A source is handed nothing else, so it cannot learn from images that its trial does not have."""

    real: Images
    """The trial's real images, of every class, in the seed's random order."""
    imported: Images
    """The images that the source's own settings name."""
    classes: tuple[str, ...]
    """The classes to make images of."""
    seed: int
    every_class: tuple[str, ...] = ()
    """Those that the classifier tells apart."""
    positive: str | None = None


class Source(Settings):
    """An entry in the `sources` section of a sweep."""

    kind: str
    classes: tuple[str, ...] | None = Field(None, min_length=1)
    """The default is all of them. Otherwise the source's artefacts could become the label."""
    filter: Filter = "none"
    keep: Share = Field(0.5, gt=0, le=1)
    """The share of each class that passes the filter."""
    optional: bool = Field(False, exclude=True)
    """Whether to go on without it, with a note, if it cannot make the data's classes."""
    hands_on_imports: ClassVar[bool] = False
    """Whether its synthetic images are the imported ones, and so can run out."""
    needs_every_class: ClassVar[bool] = False
    """Whether it is shown the trial's images of the other classes even under `protocol: paper`."""

    def __str__(self) -> str:
        """As the value of another source's setting: its kind, and what was set."""
        changed = self.model_dump(mode="json", exclude={"kind"}, exclude_defaults=True)
        return " ".join([self.kind, *(f"{key}={value}" for key, value in changed.items())])

    def needs_marks(self) -> bool:
        """Whether it needs the masks of the real images even for a classifier."""
        return False

    def generator(self) -> Gan | None:
        """What has to be trained before it can be sampled."""
        return None

    def files(self) -> Weights | None:
        """What the driver fetches for it. A generator gets that in `fit`, and any other in `sample`."""
        return None

    def unfiltered(self) -> Self:
        return self.model_copy(update={"filter": "none", "keep": 1.0})

    def baselines(self) -> dict[str, Source]:
        """The same source without each of its refinements, by the name of that baseline."""
        return {} if self.filter == "none" else {"unfiltered": self.unfiltered()}

    @abstractmethod
    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        """One synthetic image for each real image of `inputs.classes`, different at each `turn`.

        A trial takes the first images of each class from turns 0, 1, ..., so its synthetic images are
        among those of any higher ratio. The result's `ids` say what each image was made from, or are empty.
        If the real images have marks, so must the result.
        """

    def imports(self) -> tuple[list[Item], list[str]]:
        """The files that the settings name, and notes on them."""
        return [], []

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        """Raise a `ValueError` if the source cannot make some of the classes from real images of some."""


class Gan(Source, GanRecipe):
    """A source that has to be trained first, on Ray Train."""

    tune: dict[str, list[Any]] = Field(default_factory=dict)
    """Values for some settings. Every combination is trained, and the best on validation is the one used."""

    @field_validator("tune", mode="before")
    @classmethod
    def _lists(cls, tune: object) -> object:
        if not isinstance(tune, dict):
            return tune
        settings = [key for key in cls.model_fields if key not in (*Source.model_fields, "tune")]
        for key, values in tune.items():
            if key not in settings:
                raise ValueError(f"cannot tune '{key}'. {suggest(key, settings).rstrip('.')}")
            if not isinstance(values, list) or not values:
                raise ValueError(f"should list the values of {key}, in square brackets")
        return tune

    def generator(self) -> Gan:
        return self

    @abstractmethod
    def fit(
        self, inputs: Inputs, advance: Advance, pretrained: Output | None = None, keeper: Keeper = NO_KEEPER
    ) -> Output:
        """Train on all workers alike. Return `weights/...`, and under `games/NAME/` what `supervise` gave."""

    @abstractmethod
    def cost(self, size: int, classes: int) -> tuple[float, float]:
        """About the seconds that `fit` takes cores with bfloat16, and the bytes that it returns."""


def by_game(fitted: Output) -> dict[str, Output]:
    """The history of each game in what `Gan.fit` gave."""
    games = section(fitted, "games")
    return {name: section(games, name) for name in dict.fromkeys(key.rpartition("/")[0] for key in games)}
