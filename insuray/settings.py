"""The base of every section of a sweep file, and the value types that sections share."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, ValidationInfo, field_validator

from insuray.store.mirror import mirror_of, origin_of


class Settings(BaseModel):
    """One value for each setting. Axes are expanded before a section is validated."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
    plugin: ClassVar[str] = ""
    """For a user's own class, a name that changes with its file."""

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_no_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool) and cls.model_fields[info.field_name or ""].annotation in (int, float):
            raise ValueError("should be a number")
        return value

    def fingerprint(self, *without: str) -> dict[str, Any]:
        """The settings as they enter a step's name. Files enter by their content, so paths are left out."""
        values = self.model_dump(exclude=set(without)) | ({"plugin": self.plugin} if self.plugin else {})
        return {key: _plain(value) for key, value in values.items()}

    def paths(self) -> Iterator[Path]:
        """All that it names, at any depth."""
        return _paths(self.model_dump())


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    for item in value.values() if isinstance(value, dict) else ():
        yield from _paths(item)


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, float) and value.is_integer():  # A default of 20 is 20.0 once it has been stored.
        return int(value)
    return "file" if isinstance(value, Path) else value


class FromCommandLine(str):
    """Text that was typed as an argument: as a path, it is relative to the working directory."""


def _locate(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path | int) or value == "":
        raise ValueError("should be a path")
    if "://" in str(value):
        return mirror_of(str(value))
    in_file = info.context and not isinstance(value, FromCommandLine)
    folder: Path = info.context["folder"] if info.context and in_file else Path.cwd()
    return (folder / Path(str(value)).expanduser()).resolve()


def percent_as_fraction(value: object) -> object:
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            return float(Decimal(value.strip()[:-1]) / 100)
        except InvalidOperation:
            raise ValueError("should be a number such as 0.4, or a share such as 40%") from None
    return value


Location = Annotated[Path, BeforeValidator(_locate), PlainSerializer(origin_of, when_used="json")]
Share = Annotated[float, BeforeValidator(percent_as_fraction)]
