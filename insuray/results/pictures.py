"""The `pictures` table: the few images that a report shows, so that it needs only tables."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np
import pandas as pd

from insuray.data.decoding import encode_png, resize
from insuray.data.images import Images, Pixels, first_of_each
from insuray.data.marks import boxes_of
from insuray.evaluation.distances import distances, pixel_vectors
from insuray.results.domains import Sorting
from insuray.results.pools import Pool
from insuray.sources.source import by_game
from insuray.store.steps import section
from insuray.study.plan import Plan, Study
from insuray.study.steps import Shelves
from insuray.study.synthesis import sampled

_MOST_POOLS, _PAIRS, _MEMBERS, _SHEETS, _LARGEST = 8, 12, 11, 8, 128
Picture = tuple[str, str, Pixels, Pixels | None, Pixels | None]
"""Its kind, its caption, the image, the real one to show it beside, and the nearest real one."""
_SEARCHED = 2000


def picture_table(
    study: Study, plan: Plan, pools: Sequence[Pool], sortings: Mapping[str, Sorting], shelves: Shelves
) -> pd.DataFrame:
    """For each setting of each source, from the first seed's pool on most real images."""
    shown: dict[str, Pool] = {}
    for pool in sorted(pools, key=lambda pool: -len(pool.feed.real)):
        arm = pool.cell.arm
        own = [arm.value(key) for key in study.axes if key.startswith("sources.")]
        shown.setdefault(f"{arm.source} {arm.protocol} {arm.size} {own}", pool)
    rows = []
    for pool in list(shown.values())[:_MOST_POOLS]:
        for kind, caption, *images in _pictures(study, plan, pool, sortings.get(pool.name), shelves):
            rows.append(
                (
                    pool.name,
                    kind,
                    caption,
                    *(None if pixels is None else small_png(pixels) for pixels in images),
                )
            )
    return pd.DataFrame(rows, columns=["pool", "kind", "caption", "png", "real_png", "nearest_png"])


def _pictures(
    study: Study, plan: Plan, pool: Pool, sorting: Sorting | None, shelves: Shelves
) -> Iterator[Picture]:
    real = shelves[pool.feed.real.shelf]
    place = {name: row for row, name in enumerate(real.ids.tolist())}
    output = study.store.load((turn := pool.draw.turns[0]).sample.name)
    made = sampled(output)
    inspection = plan.inspections.get(pool.name)
    found = (
        section(study.store.load(inspection.name), "neighbours")
        if inspection and study.store.has(inspection.name)
        else {}
    )
    nearest = dict(zip(found.get("row", ()), found.get("id", ()), strict=True))
    seen = real[pool.feed.real.rows[:_SEARCHED]]
    vectors = pixel_vectors(seen.pixels)
    kept, each = (
        turn.kept(study.store, output),
        dict.fromkeys(pool.feed.classes, max(1, _PAIRS // len(pool.feed.classes))),
    )
    for kind, rows in (("sample", kept), ("rejected", np.delete(np.arange(len(made)), kept))):
        rows = rows[first_of_each(made.labels[rows], each)][:_PAIRS]
        rows = rows[np.argsort(made.labels[rows], kind="stable")]
        for row, pixels in zip(rows, outlined(made[rows], pool.feed.positive), strict=True):
            # By the features that quality was measured on, if this image was, and else by its pixels.
            near = (
                nearest.get(row)
                or seen.ids[distances(pixel_vectors(made.pixels[row : row + 1]), vectors).argmin()]
            )
            origin = real.pixels[place[made.ids[row]]] if made.ids[row] in place else None
            yield kind, str(made.labels[row]), pixels, origin, real.pixels[place[near]]

    for at in np.argsort(found.get("distance", []), kind="stable")[: _PAIRS // 2]:
        pair = made.pixels[found["row"][at]], real.pixels[place[found["id"][at]]]
        yield "neighbour", f"{found['distance'][at]:.3g}", *pair, None

    if pool.fit:
        game = next(iter(by_game(study.store.load(pool.fit.name, without=("weights/",))).values()))
        sheets = list(zip(game["step"].tolist(), game.get("sheet", ()), strict=False))
        for step, sheet in sheets[:: -(-len(sheets) // _SHEETS) or 1]:
            yield from (("sheet", f"step {step}", pixels, None, None) for pixels in sheet)

    if sorting:
        for domain, pixels in zip(sorting.centres["domain"].tolist(), sorting.centres["pixels"], strict=True):
            yield "centre", domain, pixels, None, None
            for name in sorting.domains["id"][sorting.domains["nearest"] == domain][:_MEMBERS].tolist():
                yield "member", domain, real.pixels[place[name]], None, None


def outlined(images: Images, positive: str | None) -> list[Pixels]:
    """With the objects of tiles drawn in."""
    pictures = [np.array(pixels) for pixels in images.pixels]
    for row in np.flatnonzero(images.labels == positive):
        for box in () if images.marks is None else boxes_of(images.marks[row]):
            cv2.rectangle(pictures[row], box[:2], (box.right - 1, box.bottom - 1), (255, 215, 0))
    return pictures


def small_png(pixels: Pixels) -> bytes:
    return encode_png(resize(pixels, min(len(pixels), _LARGEST)))
