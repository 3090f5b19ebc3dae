"""Writes a study's recommended classifier and its training set to a folder, and opens such a folder."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field
from safetensors import SafetensorError
from safetensors.numpy import load, save

from insuray import __version__
from insuray.data.decoding import encode_png
from insuray.data.frames import shown
from insuray.data.listing import folder_name
from insuray.data.scale import Scale
from insuray.errors import UserError
from insuray.evaluation.alarms import FALSE_ALARMS, Alarm
from insuray.handover.models import Finished, Trained, recommended, stored_classifier
from insuray.handover.onnx import as_onnx
from insuray.handover.scanning import scan
from insuray.report.page import load_templates
from insuray.report.tables import Tables
from insuray.results.pools import image_names
from insuray.settings import Settings, Share
from insuray.store.files import Folder
from insuray.store.spreadsheets import as_csv
from insuray.study.steps import Bench

FORMAT_VERSION = 1
_ABOUT, _WEIGHTS = "model.json", "model.safetensors"
_SCANNING_SECONDS = 100
"""About what is spent on validation photos."""


class AlarmSettings(Settings):
    false_alarms: Share = Field(gt=0, lt=1)


def write_export(
    study: Folder, out: Folder, with_images: bool, false_alarms: float = FALSE_ALARMS
) -> Iterator[None]:
    """Yields after each image of the training set. `model.json` comes last, and marks the export as whole."""
    trial = recommended(Tables(study))
    model = trial.trained(false_alarms)
    if trial.tables["images"]["image"].str.contains(r"#\d+,").all() and not model.classifier.detects:
        model = _with_photo_alarm(model, trial, false_alarms)
    if with_images:
        yield from _write_training_set(trial, out)
    out.write(_WEIGHTS, save({name: np.array(array, order="C") for name, array in model.weights.items()}))
    if not model.classifier.detects:
        out.write("model.onnx", as_onnx(model))
    card = load_templates().get_template("model-card.md")
    out.write(
        "README.md",
        card.render(model=model, trial=trial.row, study=trial.tables.study, images=with_images).encode(),
    )
    # Where the first weights came from is no part of the trained model.
    paths = {key for key, value in model.classifier if isinstance(value, Path)}
    about = {
        "format_version": FORMAT_VERSION,
        "insuray": __version__,
        "trial": trial.row["trial"],
        "trained_on": model.words,
        "classes": model.classes,
        "sought": model.sought,
        "alarms": {unit: alarm._asdict() for unit, alarm in model.alarms.items()},
        "scale": model.scale._asdict(),
        "classifier": model.classifier.model_dump(mode="json", exclude=paths),
        "preprocessing": {
            "size": model.size,
            "resize": "to a square, by area when shrinking and linearly when enlarging",
            "layout": "NCHW",
            "channels": "RGB",
            "scale": 1 / 255,
            "mean": [0.5] * 3,
            "std": [0.5] * 3,
        },
    }
    out.write(_ABOUT, json.dumps(about, indent=2, ensure_ascii=False).encode() + b"\n")


def open_model(location: str | Path) -> Trained:
    """From an export, or from a study's folder. Only numbers and settings are read, never code."""
    folder = Folder.at(location)
    if not folder.exists(_ABOUT):
        return recommended(Tables(folder)).trained()
    try:
        about = json.loads(folder.read(_ABOUT))
        if about["format_version"] > FORMAT_VERSION:
            raise UserError(f"{location} was exported by a later insuray. Upgrade insuray to open it.")
        classifier = stored_classifier(about["classifier"])
        size, weights = about["preprocessing"]["size"], load(folder.read(_WEIGHTS))
        alarms = {unit: Alarm(**own) for unit, own in about["alarms"].items()}
        model = Trained(
            classifier.model,
            about["trained_on"],
            classifier,
            size,
            about["classes"],
            weights,
            about["sought"],
            Scale(**about["scale"]),
            alarms,
        )
        model.network  # noqa: B018 - Weights that do not fit are found out here.
    except (KeyError, TypeError, ValueError, RuntimeError, OSError, SafetensorError) as error:
        raise UserError(f"{location} is damaged, or no export of insuray's. Export it again.") from error
    return model


def _with_photo_alarm(model: Trained, trial: Finished, rate: float) -> Trained:
    """A photo has hundreds of tiles, so it needs a higher threshold: one on its worst tile with no object."""
    dataset = trial.replanned[0].dataset
    items = sorted((dataset.items[row] for row in dataset.rows("val").tolist()), key=lambda item: item.id)
    objects = {
        item.content: dataset.objects[item.path]
        for item in items
        if isinstance(item.content, Path)
        and item.image.startswith(item.path)
        and item.path in dataset.objects
    }
    worst, seconds = [], 0.0
    for found in scan(model, objects, {}):
        if found.places and (clear := ~shown(objects[found.file], np.array(found.places)).any(axis=0)).any():
            worst.append(found.probabilities[clear, model.classes.index(model.sought)].max())
        seconds += len(found.places) * model.classifier.seconds_per_image(model.size) / 3
        if seconds > _SCANNING_SECONDS:
            break
    return (
        replace(model, alarms={**model.alarms, "photo": Alarm.chosen(np.array(worst), rate)})
        if worst
        else model
    )


def _write_training_set(trial: Finished, out: Folder) -> Iterator[None]:
    study, training = trial.replanned
    images = training.images(Bench(study.store, study.planner.catalogue.load(study.store)))
    names, rows = image_names(study), []
    for number, (pixels, label, origin) in enumerate(
        zip(images.pixels, images.labels, images.ids, strict=True)
    ):
        source = "real" if number < len(training.real) else trial.row["source"]
        name = f"training/{folder_name(label)}/{'real' if source == 'real' else 'synthetic'}-{number:06}.png"
        out.write(name, encode_png(pixels))
        rows.append((name, label, source, names.get(origin)))
        yield
    out.write("manifest.csv", as_csv(pd.DataFrame(rows, columns=["path", "label", "source", "made_from"])))
