"""Validates a section of a sweep, and words what is wrong with it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from insuray.errors import UserError, suggest

_WORDING = {
    "missing": "is missing",
    "tuple_type": "should be a list, in square brackets",
    "model_type": "should hold settings, as `key: value`",
    "dict_type": "should hold settings, as `key: value`",
    "pattern_regex": "should be a regular expression",
}


def validate[Section: BaseModel](kind: type[Section], tree: object, prefix: str, folder: Path) -> Section:
    try:
        return kind.model_validate(tree, context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, so it is named first.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise UserError(_explain(kind, prefix, first)) from None


def _explain(kind: type[BaseModel], prefix: str, error: ErrorDetails) -> str:
    path, given = [part for part in error["loc"] if part != "[key]"], error["input"]
    key = ".".join(map(str, [prefix, *path] if prefix else path)) or "The sweep"
    if error["type"] == "extra_forbidden":
        if ":" in str(path[-1]):
            return f"{key} is not a setting. Put a space after the colon."
        return f"{key} is not a setting. {suggest(path[-1], _section_at(kind, path[:-1]).model_fields)}"
    problem = _WORDING.get(error["type"]) or re.sub(r"^(Value error,|Input|Tuple|String) ", "", error["msg"])
    problem = problem.partition(", unable to parse")[0]
    if isinstance(given, dict):
        return f"{key} {problem}."
    if isinstance(given, list) and error["type"].endswith("_type"):
        return f"{key} {problem}, not a list: it cannot be an axis."
    hint = ""
    if isinstance(given, str) and re.fullmatch(r"[\w.%+-]+(, ?[\w.%+-]+)+", given):
        hint = f" Write decimals with a point, and several values as [{given}]."
    return f"{key} {problem} (it is {'empty' if given is None else repr(given)}).{hint}"


def _section_at(kind: type[BaseModel], path: Sequence[str | int]) -> type[BaseModel]:
    for part in path:
        if field := kind.model_fields.get(str(part)):
            kind = next(_sections_in(field.annotation), kind)
    return kind


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
