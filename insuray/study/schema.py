"""A JSON Schema of sweep files, for editors. It knows keys and choices; a study checks the values."""

import ast
import inspect
import itertools
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from insuray.models import CLASSIFIERS
from insuray.sources import SOURCES
from insuray.study.sweep import Mix, ProtocolName, Sweep

Schema = dict[str, Any]


def sweep_schema() -> Schema:
    classifier = _section(dict.fromkeys(CLASSIFIERS.values()))
    classifier["properties"]["model"] = _choice(CLASSIFIERS, more=True)
    source = {
        "properties": {"kind": _choice(SOURCES, more=True)},
        "allOf": [
            {"if": {"properties": {"kind": {"const": name}}, "required": ["kind"]}, "then": _section([kind])}
            for name, kind in SOURCES.items()
        ],
    }
    # A plugin's model has settings of its own.
    known = {"properties": {"model": _choice(CLASSIFIERS)}}
    properties = _section([Sweep])["properties"] | {
        "protocol": _choice(get_args(ProtocolName)),
        "classifier": {"properties": classifier["properties"], "if": known, "then": classifier},
        "mix": _section([Mix]),
        "sources": {"additionalProperties": source},
        "presets": {"additionalProperties": {"$ref": "#"}},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An insuray sweep",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
    }


def _section(kinds: Iterable[type[BaseModel]]) -> Schema:
    """It states no type, since several sections can also be one value, and `null` removes any."""
    settings: dict[str, list[Schema]] = {}
    for kind in kinds:
        for name, field in kind.model_fields.items():
            if (own := _setting(field, _descriptions(kind).get(name))) not in settings.setdefault(name, []):
                settings[name].append(own)
    properties = {name: own[0] if len(own) == 1 else {"anyOf": own} for name, own in settings.items()}
    return {"properties": properties, "additionalProperties": False}


def _setting(field: FieldInfo, description: str | None) -> Schema:
    origin, parts = get_origin(field.annotation), [field.annotation, *get_args(field.annotation)]
    sections = [part for part in parts if isinstance(part, type) and issubclass(part, BaseModel)]
    schema = _section(sections) if sections else _choice(parts[1:]) if origin is Literal else {}
    if sections and origin in (tuple, dict):
        schema = {"items" if origin is tuple else "additionalProperties": schema}
    if isinstance(field.default, str | int | float):
        schema["default"] = field.default
    return schema | ({"description": description} if description else {})


def _choice(values: Iterable[object], more: bool = False) -> Schema:
    """One of them, or an axis of them."""
    one = {"anyOf": [{"enum": [*values, None]}, *[{"type": "string"}] * more]}
    return {"anyOf": [one, {"type": "array", "items": one}]}


@cache
def _descriptions(kind: type) -> Mapping[str, str]:
    """The docstrings under its fields. pydantic could read them, but would do so at every start."""
    found = {}
    for base in (base for base in reversed(kind.__mro__) if base.__module__.startswith("insuray.")):
        for line, following in itertools.pairwise(
            ast.iter_child_nodes(ast.parse(inspect.getsource(base)).body[0])
        ):
            match line, following:
                case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = text
    return found
