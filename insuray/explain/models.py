"""The trained classifiers of a finished study."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn

from insuray.errors import UserError
from insuray.models import CLASSIFIERS
from insuray.models.classifier import Classifier
from insuray.report.inside import classifier_names
from insuray.report.tables import Tables
from insuray.store.steps import Output, Store, section
from insuray.study.document import Document
from insuray.study.plan import Study
from insuray.study.steps import Bench
from insuray.study.trials import Model
from insuray.training.device import Device, as_tensors, make_repeatable

_MOST = 4


@dataclass(frozen=True)
class Trained:
    name: str
    words: str
    """Its arm."""
    classifier: Classifier
    network: nn.Module
    size: int
    classes: list[str]


def best_models(tables: Tables) -> list[Trained]:
    """For each of the best few classifiers, the first seed of its arm that is best on validation."""
    grid = tables["grid"].assign(name=classifier_names(tables["grid"]))
    grid = grid[grid["status"] == "done"]
    if grid.empty:
        raise UserError(f"No trial of {tables.folder.location} has finished, so it has no classifier.")
    grid = grid.assign(score=grid.groupby("arm")[f"val_{tables.study['metric']}"].transform("mean"))
    best = grid.sort_values("score", ascending=False, kind="stable").drop_duplicates("name")[:_MOST]
    return [_open(tables, row) for row in best.sort_index().to_dict("records")]


def _open(tables: Tables, row: dict[Any, Any]) -> Trained:
    store, classes = Store(tables.folder), sorted(set(tables["images"]["label"]))
    if not store.has(row["trial"]):
        raise UserError(f"{tables.folder.show('steps')} lacks this study's steps. Repeat its `insuray run`.")
    settings = json.loads(tables.where("arms", arm=row["arm"])["settings"].iloc[0])
    classifier = CLASSIFIERS[settings["classifier"]["model"]].model_validate(settings["classifier"])
    if classifier.detects:
        raise UserError("`explain` looks inside classifiers. A detector's report shows what it finds.")
    weights = section(store.load(row["trial"]), "weights") or _train_again(tables, settings, row)
    network = classifier.build(size := settings["data"]["size"], len(classes), None)
    network.load_state_dict(as_tensors(weights))
    name = row["name"] or classifier.model
    return Trained(name, tables.words[row["arm"]], classifier, Device.find().place(network), size, classes)


def _train_again(tables: Tables, settings: dict[str, Any], row: dict[Any, Any]) -> Output:
    """Most trials keep no weights, which would fill a disk. Training repeats exactly, so they can be had."""
    data = tables.study["sweep"]["data"] | settings["data"]
    tree = settings | {"name": "", "data": data, "quality": tables.study["sweep"]["quality"]}
    study = Study(Document(tree, Path.cwd()), store := Store(tables.folder))
    trial = study.planner.trial(study.arms[0], row["seed"], row["fold"])
    if trial.name != row["trial"]:
        raise UserError(
            f"The images of {tables.folder.location} have changed since it ran. Repeat its `insuray run`."
        )
    model = Model(trial.training)
    if not store.has(model.name):
        print(f"Training {tables.words[row['arm']]} once more, to keep its weights.", file=sys.stderr)
        make_repeatable()
        store.save(model.name, model.run(Bench(store, study.planner.catalogue.load(store))))
    return section(store.load(model.name), "weights")
