"""Tables on how each CycleGAN's images were sorted into domains, and how often that was wrong."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from insuray.data.images import load_images
from insuray.results.pools import Pool
from insuray.sources.cyclegan import CycleGan
from insuray.sources.domains import assign
from insuray.store.steps import Output, section
from insuray.study.plan import Study


class Sorting(NamedTuple):
    domains: Output
    centres: Output
    seconds: float
    wrong: NDArray[np.bool_]
    """For each image with a known domain, whether another's centre is nearer."""


def find_sortings(study: Study, pools: Sequence[Pool]) -> dict[str, Sorting]:
    labelled = cache(lambda size: load_images(study.domain_labels, size, study.store))
    sortings = {}
    for pool in pools:
        source, fit = pool.feed.source, pool.fit
        if isinstance(source, CycleGan) and fit:
            output = study.store.load(fit.name, without=("weights/", "games/"))
            centres, known = section(output, "centres"), labelled(pool.feed.real.size)
            described = dict(zip(centres["domain"].tolist(), source.describe(centres["pixels"]), strict=True))
            wrong = assign(source.describe(known.pixels), described) != known.labels
            sortings[pool.name] = Sorting(
                section(output, "domains"), centres, float(output["sorting_seconds"]), wrong
            )
    return sortings


def domain_tables(sortings: Mapping[str, Sorting], names: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    members, errors = [], []
    for pool, (domains, centres, seconds, wrong) in sortings.items():
        rows = zip(
            *(domains[column].tolist() for column in ("id", "nearest", "domain", "partner")), strict=True
        )
        chosen = set(centres["id"].tolist())
        members += [(pool, names[image], *rest, image in chosen) for image, *rest in rows]
        errors.append((pool, len(wrong), wrong.mean() if len(wrong) else np.nan, seconds))
    return {
        "domains": pd.DataFrame(members, columns=["pool", "image", "nearest", "domain", "partner", "centre"]),
        "domain_errors": pd.DataFrame(
            errors, columns=["pool", "labelled", "domain_error", "sorting_seconds"]
        ),
    }


def merge_notes(sortings: Mapping[str, Sorting]) -> list[str]:
    lost = [
        set(own.centres["domain"].tolist()) - set(own.domains["domain"].tolist()) for own in sortings.values()
    ]
    if not (names := sorted(set().union(*lost))):
        return []
    return [
        f"In {sum(map(bool, lost))} of {len(lost)} sortings, a domain ({', '.join(names)}) had too few "
        "images to train on and was merged into the others. A domain left alone is halved."
    ]
