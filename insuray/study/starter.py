"""Writes a first sweep for some data: the largest of a few that fits the time."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from ruamel.yaml import YAML

from insuray.bundled import SWEEPS
from insuray.data.dataset import Dataset, split_items
from insuray.data.layouts import find_layout, list_data
from insuray.data.reading import USUAL_POSITIVE, Reader
from insuray.data.section import Data
from insuray.errors import UserError
from insuray.sources.render.shots import Shots
from insuray.store.mirror import origin_of, refresh
from insuray.store.steps import Store, user_cache
from insuray.study.document import Document, read_data
from insuray.study.estimate import estimate_work
from insuray.study.plan import Study
from insuray.study.schema import sweep_schema

_SIZES: list[dict[str, Any]] = [
    {"frozen": True, "seeds": 10, "steps": 600, "ratios": [0.25, 0.5, 1, 2, 4], "gans": True, "most": 5000},
    {"frozen": True, "seeds": 5, "steps": 600, "ratios": [0.5, 1, 2], "gans": True, "most": 5000},
    {"frozen": True, "seeds": 5, "steps": 600, "ratios": [0.5, 1, 2], "gans": False, "most": 2000},
    {"frozen": True, "seeds": 5, "steps": 400, "ratios": [0.5, 1], "gans": False, "most": 500},
    {"frozen": True, "seeds": 3, "steps": 400, "ratios": [0.5], "gans": False, "most": 200},
    {"frozen": False, "seeds": 3, "steps": 300, "ratios": [0.5, 1], "gans": False, "most": 5000},
    {"frozen": False, "seeds": 2, "steps": 100, "ratios": [1], "gans": False, "most": 500},
]
_GROUPS = r"^([^_]+)_", r"^(.+)_"
_FEWEST_GROUPS, _FEW = 12, 100


def write_starter(path: str, file: Path, minutes: float, assignments: Sequence[str]) -> float:
    """Returns the minutes that it is estimated to take."""
    if file.exists():
        raise UserError(f"{file} exists. Name another with --out.")
    store, folder = user_cache(), file.resolve().parent
    data, dataset = _suited(read_data(path, assignments), store)
    fewest = int(dataset.table["label"][dataset.rows("train")].value_counts().min())
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SWEEPS), trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)  # JSON is YAML too.
    written = data.model_dump(mode="json", exclude_defaults=True) | _paths(data, folder)
    for size in _SIZES:
        text = templates.get_template("starter.jinja").render(
            size,
            name=file.stem,
            classes=dataset.classes,
            data={"path": None, "size": 112 if size["frozen"] else 64} | written,
            real="all" if fewest <= size["most"] else size["most"],
            renders=len(Shots().things(dataset.classes)) == len(dataset.classes),
        )
        work = estimate_work(Study(Document(YAML(typ="safe").load(text), folder), store))
        if (estimate := sum(entry.seconds for entry in work.values()) / 60) <= minutes:
            break
    folder.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    (folder / "sweep.schema.json").write_text(json.dumps(sweep_schema()))
    return estimate


def _suited(data: Data, store: Store) -> tuple[Data, Dataset]:
    """With what the user left open filled in."""
    assert data.path
    refresh(data.path)
    drawings = find_layout(*list_data(data.path), data.format).drawings
    names = [shape.name for shapes in drawings.values() for shape in shapes]
    if names and not data.positive:  # Of several, the rarest is the fault.
        data = data.model_copy(update={"positive": min(sorted(set(names)), key=names.count)})
    if names and str(data.positive).lower() != USUAL_POSITIVE and "negative" not in data.model_fields_set:
        data = data.model_copy(update={"negative": "intact"})
    reader = Reader(store, data.positive, data.negative)
    assert data.path
    reading = reader.read(data.path, data.boxes, data.format)
    files = {item.path: Path(item.path).name for item in reading.items}.values()
    for pattern in map(re.compile, () if data.group else _GROUPS):
        found = [match[1] for match in map(pattern.search, files) if match]
        if len(found) == len(files) > len(set(found)) >= _FEWEST_GROUPS:
            data = data.model_copy(update={"group": pattern})
            break
    dataset = split_items(reading, data, reader)
    if (
        not (data.folds or any(item.split for item in reading.items))
        and dataset.table["label"].value_counts().min() < _FEW
    ):
        data = data.model_copy(update={"folds": 3})  # Every one of the few is then tested.
    return data, dataset


def _paths(data: Data, folder: Path) -> dict[str, str]:
    """Relative to the sweep file, where they are local."""
    paths = {key: value for key, value in data if isinstance(value, Path)}
    return {
        key: uri if "://" in (uri := origin_of(own)) else os.path.relpath(own, folder)
        for key, own in paths.items()
    }
