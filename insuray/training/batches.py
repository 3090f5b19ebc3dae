"""Which image goes where in each batch."""

from typing import NamedTuple

import numpy as np

from insuray.data.images import Rows
from insuray.hashing import random_stream


class Blend(NamedTuple):
    """How much of the training goes to synthetic images."""

    weight: float | None = None
    """Their share of a batch. Without one, it is their share of the images."""
    finish: float = 0
    """The share of the steps, at the end, that have none."""


BY_COUNT = Blend()


def epochs(rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """`count` draws that go through all of `rows`, shuffled anew, before any comes again."""
    passes = np.tile(rows, (count // len(rows) + 1, 1))
    return rng.permuted(passes, axis=1).ravel()[:count]


def paired_batches(
    targets: Rows, n_real: int, steps: int, batch_size: int, seed: int, blend: Blend = BY_COUNT
) -> Rows:
    """A (steps, batch_size) array of rows of `targets`, whose first `n_real` are real and the rest synthetic.

    Classes take turns, which balances them. Each place in a batch has a real image and a lot, both from
    the seed alone. A synthetic image takes the place if the lot falls within its class's synthetic
    share. So two arms of one seed see the same real image wherever both see a real one.
    """
    classes = np.unique(targets)
    rows = np.empty(steps * batch_size, np.intp)
    for turn, target in enumerate(classes.tolist()):
        places = rows[turn :: len(classes)]
        members = np.flatnonzero(targets == target)
        real, synthetic = members[members < n_real], members[members >= n_real]
        places[:] = epochs(real, len(places), random_stream(seed, "real order", target))
        if len(synthetic):
            share = blend.weight or len(synthetic) / len(members)
            taken = random_stream(seed, "lots", target).random(len(places)) < share
            taken[round((1 - blend.finish) * len(places)) :] = False
            places[taken] = epochs(
                synthetic, int(taken.sum()), random_stream(seed, "synthetic order", target)
            )
    return rows.reshape(steps, batch_size)
