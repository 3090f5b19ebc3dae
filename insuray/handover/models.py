"""The trained classifiers of a finished study."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import nn

from insuray.data.images import Pixels
from insuray.data.scale import Scale
from insuray.errors import UserError
from insuray.evaluation.alarms import FALSE_ALARMS, Alarm
from insuray.models import classifier_kind
from insuray.models.classifier import Classifier
from insuray.report.inside import classifier_names
from insuray.report.tables import Tables
from insuray.sources import SOURCES
from insuray.store.steps import Output, Store, section
from insuray.study.document import Document
from insuray.study.plan import Study
from insuray.study.steps import Bench
from insuray.study.trials import Model, Training
from insuray.training.classifier import predict
from insuray.training.device import Device, as_tensors, make_repeatable

_MOST = 4


@dataclass(frozen=True)
class Trained:
    name: str
    words: str
    """Its arm."""
    classifier: Classifier
    size: int
    classes: list[str]
    weights: Output
    sought: str
    """The class that photos are ranked by."""
    scale: Scale
    alarms: Mapping[str, Alarm]
    """For an `image` that is seen whole and, if it could be chosen, for a `photo` that is scanned."""

    @cached_property
    def network(self) -> nn.Module:
        network = self.classifier.build(self.size, len(self.classes), None)
        network.load_state_dict(as_tensors(self.weights))
        return Device.find().place(network).eval()

    def predict(self, pixels: Pixels) -> NDArray[np.float32]:
        """The probability of each class, for images of its own size."""
        return predict(self.network, pixels, self.classifier.precision)


@dataclass(frozen=True)
class Finished:
    """One trial of a study."""

    tables: Tables
    row: dict[Any, Any]
    """Its row of `grid`."""

    @cached_property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(self.tables.where("arms", arm=self.row["arm"])["settings"].iloc[0]))

    def trained(self, false_alarms: float = FALSE_ALARMS) -> Trained:
        store, own = Store(self.tables.folder), self.settings["classifier"]
        if not store.has(self.row["trial"]):
            raise UserError(
                f"{store.folder.show('steps')} lacks this study's steps. Repeat its `insuray run`."
            )
        classifier, images, study = stored_classifier(own), self.tables["images"], self.tables.study
        classes, output = sorted(set(images["label"])), store.load(self.row["trial"])
        sought = study["positive"] if study["positive"] in classes else _rarest(images["label"])
        others = (images.loc[images["split"] == "val", "label"] != sought).to_numpy()
        return Trained(
            self.row["name"] or classifier.model,
            self.tables.words[self.row["arm"]],
            classifier,
            self.settings["data"]["size"],
            classes,
            section(output, "weights") or self._train_again(store),
            sought,
            Scale(**json.loads(study.get("scale", '{"tiles": []}'))),
            {"image": Alarm.chosen(output["scores/val"][-1, others, classes.index(sought)], false_alarms)},
        )

    @cached_property
    def replanned(self) -> tuple[Study, Training]:
        """From the study's data, which must be where it was."""
        sweep = self.tables.study["sweep"]
        for kind in {source["kind"] for source in self.settings["sources"].values()} - SOURCES.keys():
            raise _from_plugin(kind)
        tree = self.settings | {
            "name": "",
            "data": sweep["data"] | self.settings["data"],
            "quality": sweep["quality"],
        }
        study = Study(Document(tree, Path.cwd()), Store(self.tables.folder))
        trial = study.planner.trial(study.arms[0], self.row["seed"], self.row["fold"])
        if self.row["trial"] not in (trial.name, replace(trial, keeps=True).name):
            raise UserError(
                f"The images of {self.tables.folder.location} have changed. Repeat its `insuray run`."
            )
        return study, trial.training

    def _train_again(self, store: Store) -> Output:
        """Most trials keep no weights, which would fill a disk. But training repeats exactly."""
        study, training = self.replanned
        if not store.has((model := Model(training)).name):
            print(
                f"Training {self.tables.words[self.row['arm']]} once more, to keep its weights.",
                file=sys.stderr,
            )
            make_repeatable()
            store.save(model.name, model.run(Bench(store, study.planner.catalogue.load(store))))
        return section(store.load(model.name), "weights")


def stored_classifier(settings: Mapping[str, Any]) -> Classifier:
    if not (kind := classifier_kind(settings["model"])):
        raise _from_plugin(settings["model"])
    return kind.model_validate(settings)


def _from_plugin(name: str) -> UserError:
    return UserError(
        f"'{name}' comes from a plugin, and no stored code is ever run. Name its file with --plugin."
    )


def _rarest(labels: pd.Series[str]) -> str:
    """Of equals, the last, since `background` comes early."""
    return str(labels.value_counts().sort_index(ascending=False).idxmin())


def best_of_each(tables: Tables) -> list[Finished]:
    """For each of the best few classifiers, the first seed of its arm that is best on validation."""
    best = _ranked(tables).drop_duplicates("name")[:_MOST]
    return [Finished(tables, row) for row in best.sort_index().to_dict("records")]


def recommended(tables: Tables) -> Finished:
    """Of the arm that the study advises, the trial that is best on validation."""
    ranked = _ranked(tables)
    arm = tables.study.get("advised")
    own = ranked[ranked["arm"] == (arm if isinstance(arm, str) else ranked["arm"].iloc[0])]
    return Finished(tables, own.nlargest(1, f"val_{tables.study['metric']}").to_dict("records")[0])


def _ranked(tables: Tables) -> pd.DataFrame:
    if tables.study.get("partial"):
        raise UserError(
            f"The study in {tables.folder.location} has not ended. Let it, or repeat its `insuray run`."
        )
    grid = tables["grid"].assign(name=classifier_names(tables["grid"]))
    grid = grid[grid["status"] == "done"]
    if grid.empty:
        raise UserError(f"No trial of {tables.folder.location} has finished, so it has no classifier.")
    grid = grid.assign(score=grid.groupby("arm")[f"val_{tables.study['metric']}"].transform("mean"))
    return grid.sort_values("score", ascending=False, kind="stable")
