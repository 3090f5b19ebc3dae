"""Reads a sweep file, and lays its preset and the command line over it."""

import contextlib
import itertools
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError, YAMLWarning

from insuray.bundled import SWEEPS
from insuray.data.section import Data
from insuray.errors import UserError, suggest
from insuray.settings import FromCommandLine
from insuray.study.validation import validate

Tree = dict[str, Any]
_MOST_BYTES, _MOST_VALUES = 200_000, 100_000


@dataclass(frozen=True)
class Document:
    tree: Tree
    folder: Path
    """What the file's paths are relative to."""


def read_sweep(
    sweep: str, data: str | None = None, preset: str | None = None, assignments: Sequence[str] = ()
) -> Document:
    file = _find(sweep)
    tree = {"name": file.stem} | _load(file)
    presets = tree.pop("presets", {})
    if not isinstance(presets, dict) or not all(isinstance(changes, dict) for changes in presets.values()):
        raise UserError("presets should give each preset's name, and under it the settings that it changes.")
    if preset is not None:
        if preset not in presets:
            choices = suggest(preset, presets) if presets else "It has none, so leave out --preset."
            raise UserError(f"{file.name} has no preset '{preset}'. {choices}")
        tree = _merge(tree, presets[preset])
    if data is not None:
        tree = assign(tree, "data.path", FromCommandLine(data))
    return Document(assign_all(tree, assignments), file.resolve().parent)


def read_data(path: str, assignments: Sequence[str]) -> Data:
    """For the commands that take data and no sweep."""
    tree = assign_all({"data": {"path": FromCommandLine(path)}}, assignments)
    for key in sorted(tree.keys() - {"data"}):
        raise UserError(f"Only settings of `data` can be set here, such as data.positive, and not {key}.")
    return validate(Data, tree["data"], "data", Path.cwd())


def study_folder(document: Document, out: str | None) -> str:
    """A Ray job runs in a copy of its working directory, which is deleted, so it writes to ~/insuray."""
    out = out or "runs/" + (re.sub(r"[^\w.-]+", "-", str(document.tree.get("name"))).strip(".-") or "study")
    in_job = "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ and "working_dir_files" in Path.cwd().parts
    return str(Path.home() / "insuray" / Path(out).expanduser()) if in_job and "://" not in out else out


def assign_all(tree: Tree, assignments: Sequence[str]) -> Tree:
    """Apply each `key=value` that was typed."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not all(key.strip().split(".")):
            raise UserError(f"--set takes key=value, such as classifier.lr=3e-4, not '{assignment}'.")
        tree = assign(tree, key.strip(), _typed(key.strip(), text))
    return tree


def assign(tree: Tree, key: str, value: object) -> Tree:
    """A copy of `tree` with one dotted key set. None removes the key, which brings back its default."""
    first, _, rest = key.partition(".")
    if rest:
        below = tree.get(first, {})
        if not isinstance(below, dict):
            raise UserError(f"Cannot set {key}: {first} is one value, with no settings under it.")
        value = assign(below, rest, value)
    return {name: item for name, item in (tree | {first: value}).items() if name != first or item is not None}


def _find(sweep: str) -> Path:
    bundled = {file.stem: file for file in sorted(SWEEPS.glob("*.yaml"))}
    if (file := Path(sweep).expanduser()).is_file():
        return file
    if sweep not in bundled:
        raise UserError(f"'{sweep}' is neither a sweep file nor a bundled sweep. {suggest(sweep, bundled)}")
    return bundled[sweep]


def _load(file: Path) -> Tree:
    if file.stat().st_size > _MOST_BYTES:
        raise UserError(f"{file} is larger than the {_MOST_BYTES // 1000} kB that a sweep file may be.")
    try:
        tree = _parse(file.read_bytes(), str)
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        raise UserError(
            f"{file}, line {line}, is not valid YAML: {error.problem}. Indent with spaces, give each key "
            "once, and put patterns and Windows paths in single quotes."
        ) from error
    except (YAMLError, OSError, ValueError, RecursionError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"Cannot read {file}: {reason}. Save it as plain YAML in UTF-8.") from error
    if not isinstance(tree, dict):
        raise UserError(f"{file} should hold settings, one to a line, such as `seeds: 3`.")
    return {key: value for key, value in tree.items() if value is not None}


def _typed(key: str, text: str) -> object:
    """A value from the command line. It is YAML, except where it is plainly text."""
    if not key.endswith((".group", ".path")) or text == "null" or text.startswith(("'", '"')):
        with contextlib.suppress(YAMLError, ValueError):
            return _parse(text, FromCommandLine) if text.strip() else FromCommandLine(text)
    return FromCommandLine(text)


def _parse(content: bytes | str, text: type[str]) -> object:
    """YAML as plain values, with keys and dates as text."""

    def plain(value: object, seen: Iterator[int]) -> object:
        if next(seen) > _MOST_VALUES:
            raise ValueError(f"it holds more than {_MOST_VALUES:,} values")
        if isinstance(value, dict):
            return {str(key): plain(item, seen) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item, seen) for item in value]
        return value if value is None or isinstance(value, int | float) else text(value)

    with warnings.catch_warnings(action="ignore", category=YAMLWarning):
        return plain(YAML(typ="safe", pure=True).load(content), itertools.count())


def _merge(tree: Tree, changes: Tree) -> Tree:
    merged = dict(tree)
    for key, value in changes.items():
        both = value and isinstance(value, dict) and isinstance(tree.get(key), dict)
        merged[key] = _merge(tree[key], value) if both else value
    return {key: value for key, value in merged.items() if value is not None or key not in changes}
