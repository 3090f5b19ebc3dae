"""The `data` section of a sweep."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from insuray.settings import Location, Settings, Share

EXCLUDED, FOLDS, UNUSED = "excluded", "folds", "unused"
RESERVED = frozenset({"train", "val", "test", EXCLUDED, FOLDS, UNUSED})
Format = Literal["auto", "folders", "voc", "yolo", "coco", "labelme", "manifest"]


class HeldOut(Settings):
    """Images that are only ever scored: a folder, or those of the data whose paths `match`."""

    path: Location | None = None
    match: re.Pattern[str] | None = None
    group: re.Pattern[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"path": value}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.path) == bool(self.match) or (self.match and self.group):
            raise ValueError("should have a `path` and any `group`, or else a `match`")
        return self


class Data(Settings):
    path: Location | None = None
    format: Format = "auto"
    """Which labels to read, where a folder has several kinds."""
    rendered: int = Field(0, ge=0, le=20_000)
    """Without a `path`: how many images of each class insuray draws, to stand in for photos."""
    draws: Literal["insulators", "windows"] = "insulators"
    """What those images show. `windows` are the classes of the thermal reader's model."""
    size: int = Field(64, ge=8, le=1024)
    boxes: Location | None = None
    """A table of labelled boxes, which take the place of the folder's own labels."""
    masks: Location | None = None
    positive: str | None = None
    negative: str = Field("background", min_length=1)
    """The class of the crops that hold no `positive` box."""
    group: re.Pattern[str] | None = None
    groups: Location | None = None
    """A table that joins files, and so their groups."""
    val: Share = Field(0.15, gt=0)
    test: Share = Field(0.25, gt=0)
    split_seed: int = 0
    folds: int | None = Field(None, ge=2, le=20)
    validation: HeldOut | None = None
    tests: dict[str, HeldOut] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if not self.path and not self.rendered:
            raise ValueError("names no images. Pass --data FOLDER, or set data.path")
        if self.val + self.test >= 1:
            raise ValueError("has val and test shares that leave nothing to train on. Lower one")
        if taken := sorted(self.tests.keys() & RESERVED):
            raise ValueError(f"has an extra test set named '{taken[0]}', which names a split. Rename it")
        return self
