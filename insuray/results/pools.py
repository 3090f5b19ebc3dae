"""Tables on the synthetic images of each pool: where each came from, and how good they are."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from insuray.evaluation.features import EXTRACTORS
from insuray.store.steps import section
from insuray.study.plan import Cell, Plan, Study
from insuray.study.pools import Draw
from insuray.study.synthesis import Feed, Fit

_EXTRACTOR_OF = {
    **dict.fromkeys(("kid", "density", "coverage", "label_retention", "neighbour_distance"), "dinov2"),
    **dict.fromkeys(("fid", "inception_score"), "inception_v3"),
}


@dataclass(frozen=True)
class Pool:
    name: str
    cell: Cell
    """The one that draws most from it."""
    draw: Draw

    @property
    def feed(self) -> Feed:
        return self.draw.turns[0].sample.feed

    @property
    def fit(self) -> Fit | None:
        return fit if isinstance(fit := self.draw.turns[0].sample.fit, Fit) else None


def find_pools(study: Study, plan: Plan) -> list[Pool]:
    """Those whose images were made."""
    pools: dict[str, Pool] = {}
    for cell in plan.cells:
        if (draw := cell.draw) and len(draw) > (len(pools[draw.pool].draw) if draw.pool in pools else 0):
            pools[draw.pool] = Pool(draw.pool, cell, draw)
    return [
        pool
        for pool in pools.values()
        if all(study.store.has(step.name) for step in pool.draw.needs() if step)
    ]


def image_names(study: Study) -> dict[str, str]:
    """By id. A real image that was imported too goes by its name in the data."""
    imported = [item for imports in study.planner.imports.values() for item in imports.items]
    return {item.id: item.image for item in (*imported, *reversed(study.dataset.items))}


def pool_table(pools: list[Pool], arms: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(
        [
            (
                pool.name,
                pool.cell.arm.name,
                pool.cell.seed,
                pool.cell.fold,
                len(pool.feed.real),
                *_generator(pool),
            )
            for pool in pools
        ],
        columns=["pool", "arm", "seed", "fold", "n_seen", "fit", "generator"],
    ).astype(dict.fromkeys(("arm", "fit", "generator"), "string"))
    shaping = [
        key
        for key in arms.columns
        if key in ("protocol", "source", "data.size") or key.startswith("sources.")
    ]
    return table.join(arms[shaping], on="arm").drop(columns="arm")


def _generator(pool: Pool) -> tuple[str | None, str | None]:
    """The step that holds its weights, and its settings."""
    return (pool.fit.name, pool.fit.gan.model_dump_json()) if pool.fit else (None, None)


def synthetic_table(study: Study, pools: list[Pool], names: Mapping[str, str]) -> pd.DataFrame:
    def turns() -> Iterator[pd.DataFrame]:
        yield pd.DataFrame(
            {"pool": "", "turn": 0, "row": 0, "label": "", "made_from": "", "kept": True}, index=[]
        )
        for pool in pools:
            for turn in pool.draw.turns:
                output = study.store.load(turn.sample.name, without=("pixels", "marks", "seen"))
                rows = np.arange(len(output["ids"]))
                origins, kept = (
                    [origin and names[origin] for origin in output["ids"].tolist()],
                    np.isin(rows, turn.kept(study.store, output)),
                )
                yield pd.DataFrame(
                    {
                        "pool": pool.name,
                        "turn": turn.sample.turn,
                        "row": rows,
                        "label": output["labels"],
                        "made_from": origins,
                        "kept": kept,
                    }
                )

    return pd.concat(turns(), ignore_index=True)


def quality_tables(study: Study, plan: Plan, names: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    measures, neighbours = [], []
    for pool, step in plan.inspections.items():
        if not study.store.has(step.name):
            continue
        output = study.store.load(step.name)
        for measure, value in section(output, "value").items():
            extractor = _EXTRACTOR_OF.get(measure, "")
            on = EXTRACTORS[extractor].described() if extractor in step.views else "pixels"
            measures.append(
                (pool, measure, float(value), float(output[f"floor/{measure}"]), int(output["images"]), on)
            )
        if found := section(output, "neighbours"):
            nearest = [names[name] for name in found["id"].tolist()]
            neighbours += [
                (pool, *row)
                for row in zip(found["row"].tolist(), nearest, found["distance"].tolist(), strict=True)
            ]
    return {
        "quality": pd.DataFrame(
            measures, columns=["pool", "measure", "value", "floor", "images", "measured_on"]
        ),
        "neighbours": pd.DataFrame(neighbours, columns=["pool", "row", "nearest", "distance"]),
    }
