"""Draws each classifier's responses to each image, and fills the page with them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from insuray.data.decoding import decode, encode_png, resize, unreadable
from insuray.data.images import Pixels
from insuray.data.listing import list_images
from insuray.errors import UserError
from insuray.evaluation import responses
from insuray.handover.models import Trained, best_of_each
from insuray.report.page import load_templates
from insuray.report.tables import Tables
from insuray.store.files import Folder
from insuray.training.device import Device, to_signed

_MOST_IMAGES = 200


def write_explanation(
    study: Folder, paths: Sequence[Path], out: Folder, channels: int
) -> tuple[str, list[dict[str, Any]]]:
    """Where the page is, and each classifier's answer for each image."""
    files = list_images(paths)
    if len(files) > _MOST_IMAGES:
        raise UserError(f"A page takes from 1 to {_MOST_IMAGES} images, and these are {len(files)}.")
    if damaged := [file for file in files if decode(file) is None]:
        raise unreadable(damaged)
    models, images, answers = [trial.trained() for trial in best_of_each(Tables(study))], [], []
    if models[0].classifier.detects:
        raise UserError("`explain` looks inside classifiers. A detector's report shows what it finds.")
    for number, file in enumerate(files):
        photo, rows = decode(file), []
        assert photo is not None
        for place, model in enumerate(models):
            pixels = resize(photo, model.size)[None]
            (probabilities,) = model.predict(pixels)
            target = int(probabilities.argmax())
            answer = {
                "model": model.name,
                "label": model.classes[target],
                "probability": float(probabilities[target]),
            }
            written = {}
            for layer, pictures in _pictures(model, pixels, target, channels):
                rows.append(answer | {"layer": layer, "pictures": pictures})
                out.write(
                    name := f"{number}-{place}-{layer.lower().replace(' ', '-')}.png", pictures["whole"]
                )
                written[layer] = out.show(name)
            answers.append({"path": str(file), **answer, "pictures": written})
        images.append({"path": str(file), "png": encode_png(pixels[0]), "rows": rows})
    out.write(
        "index.html",
        load_templates().get_template("explain.html").render(models=models, images=images).encode(),
    )
    return out.show("index.html"), answers


def _pictures(
    model: Trained, pixels: Pixels, target: int, channels: int
) -> Iterator[tuple[str, dict[str, bytes]]]:
    image, deconvolves = to_signed(Device.find().hold(pixels)), model.classifier.deconvolves
    wholes = responses.respond(model.network, deconvolves, pixels, np.array([target]))
    for layer, (name, whole) in enumerate(wholes.items(), 1):
        maps = {"whole": whole}
        for channel in (
            responses.strongest_channels(model.network, image, layer)[:channels] if deconvolves else ()
        ):
            maps[f"channel {channel}"] = responses.deconvolve(model.network, image, layer, channel).cpu()
        yield name, {caption: encode_png(responses.draw(own, pixels)[0]) for caption, own in maps.items()}
