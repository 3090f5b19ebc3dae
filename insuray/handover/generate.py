"""Makes images with a generator that a study trained."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from insuray.data.decoding import decode, encode_png, unreadable
from insuray.data.images import Box, Pixels
from insuray.data.listing import folder_name, list_images
from insuray.data.marks import box_of
from insuray.errors import UserError, suggest
from insuray.hashing import random_stream
from insuray.report.tables import Tables
from insuray.sources import SOURCES
from insuray.sources.cyclegan import CycleGan
from insuray.sources.noise import NoiseGan
from insuray.sources.source import Source
from insuray.store.files import Folder
from insuray.store.spreadsheets import write_table
from insuray.store.steps import Output, Store

_AT_ONCE = 256
Row = dict[str, object]


@dataclass(frozen=True)
class Trained:
    pool: str
    words: str
    gan: Source
    fitted: Output


def open_generator(study: Folder, wanted: str | None, translating: bool) -> Trained:
    """Of the wanted source or pool, a sound generator of the arm that is best on validation."""
    tables = Tables(study)
    pools = tables["pools"].reindex(columns=["pool", "source", "fit", "generator"]).dropna()
    if pools.empty:
        raise UserError(f"{study.location} lists no trained generator. Run a sweep that has a GAN there.")
    if wanted:
        choices = pools["source"].unique().tolist()
        if (pools := pools[(pools["source"] == wanted) | (pools["pool"] == wanted)]).empty:
            raise UserError(f"No source '{wanted}' has a trained generator. {suggest(wanted, choices)}")
    gans = [SOURCES[tree["kind"]].model_validate(tree) for tree in map(json.loads, pools["generator"])]
    pools = pools.assign(gan=np.array(gans, object))[
        [isinstance(gan, CycleGan) == translating for gan in gans]
    ]
    if pools.empty:
        raise UserError(
            "Only a CycleGAN translates photos. Leave them out, and give --count."
            if translating
            else "A CycleGAN translates photos. Name a folder of them after the study's."
        )
    grid, games = tables["grid"], tables["gans"]
    scores = (
        grid.groupby("arm")[f"val_{tables.study['metric']}"].transform("mean").groupby(grid["pool"]).max()
    )
    unsound = pools["fit"][pools["pool"].isin(games["pool"][games["outcome"] != "trained"])]
    pools = pools.assign(sound=~pools["fit"].isin(unsound), score=pools["pool"].map(scores))
    best = pools.sort_values(["sound", "score"], ascending=False, kind="stable").iloc[0]
    if not (store := Store(study)).has(best["fit"]):
        raise UserError(f"{study.show('steps')} lacks this study's steps. Repeat its `insuray run`.")
    words = tables.pool_words[best["pool"]] + ("" if best["sound"] else ", which collapsed or diverged")
    return Trained(best["pool"], f"{best['pool']}: {words}", best["gan"], store.load(best["fit"]))


def write_images(
    trained: Trained, out: Path, photos: Sequence[Path], count: int, seed: int
) -> tuple[Iterator[None], int]:
    """Work that yields after each image and ends with `manifest.csv`, and how many images that is."""
    if isinstance(trained.gan, CycleGan):
        files = list(dict.fromkeys(file.absolute() for file in list_images(photos)))
        rows, total = _translate(trained.gan, trained.fitted, out, files), len(files)
    else:
        assert isinstance(trained.gan, NoiseGan)
        rows, total = (
            _draw(trained.gan, trained.fitted, out, count, seed),
            count * len(trained.fitted["classes"]),
        )

    def writing() -> Iterator[None]:
        done = []
        try:
            for row in rows:
                done.append(row | {"pool": trained.pool})
                yield
        finally:
            if done:
                write_table(pd.DataFrame(done, dtype=object), out / "manifest.csv")

    return writing(), total


def _draw(gan: NoiseGan, fitted: Output, out: Path, count: int, seed: int) -> Iterator[Row]:
    for label in fitted["classes"].tolist():
        rng, folder = random_stream(seed, "generate", label), folder_name(label)
        for start in range(0, count, _AT_ONCE):
            images = gan.draw(fitted, np.full(min(_AT_ONCE, count - start), label), rng)
            for number, layers in enumerate(images.layers, start):
                name = f"{folder}/{number:06}.png"
                row: Row = {"image": _write(out, f"images/{name}", layers[..., :3]), "label": label}
                if layers.shape[2] > 3:
                    row["mask"] = _write(out, f"masks/{name}", layers[..., 3])
                if layers.shape[2] > 4 and (box := box_of(layers[..., 4])):
                    row |= zip(Box._fields, box, strict=True)
                yield row | {"seed": seed}


def _translate(gan: CycleGan, fitted: Output, out: Path, files: Sequence[Path]) -> Iterator[Row]:
    root, taken, damaged = os.path.commonpath([file.resolve().parent for file in files]), set(), []
    for file in files:
        if (photo := decode(file)) is None:
            damaged.append(file)
            continue
        name = file.resolve().relative_to(root)
        stem = name if name.with_suffix("") in taken else name.with_suffix("")  # As in a.jpg and a.png.
        taken.add(stem)
        pixels, domains = gan.translate(fitted, photo)
        yield {"image": _write(out, f"images/{stem}.png", pixels), "made_from": str(file), "domains": domains}
    if damaged:
        raise unreadable(damaged)


def _write(out: Path, name: str, pixels: Pixels) -> str:
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_bytes(encode_png(pixels))
    return name
