"""A pool is the synthetic images of one source on one set of real images. Trials draw from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from insuray.data.images import Images, Rows, first_of_each
from insuray.hashing import digest
from insuray.sources import filters
from insuray.store.steps import Output, Store
from insuray.study.steps import Bench, Step
from insuray.study.synthesis import Sample, sampled


@dataclass(frozen=True, eq=False)
class Turn:
    sample: Sample
    count: int
    """Its images before filtering."""
    scoring: Step | None
    keep: float

    def identity(self) -> object:
        return [self.sample.name, self.scoring and [self.scoring.name, self.keep]]

    def kept(self, store: Store, output: Output) -> Rows:
        """The rows of the sample's output that pass the filter."""
        if not self.scoring:
            return np.arange(len(output["labels"]))
        return filters.best(store.load(self.scoring.name)["scores"], output["labels"], self.keep)


@dataclass(frozen=True, eq=False)
class Draw:
    """The first images of each class in a pool."""

    turns: Sequence[Turn]
    counts: Mapping[str, int]
    may_leak: bool
    """Whether the source may have seen real images that the trial does not have, as in `protocol: paper`."""
    aimed: bool = False
    """Whether feedback shapes the turns after the first."""

    def __len__(self) -> int:
        return sum(self.counts.values())

    @property
    def pool(self) -> str:
        return f"pool-{digest(self.turns[0].identity(), self.aimed)}"

    def identity(self) -> object:
        return [[turn.identity() for turn in self.turns], self.counts]

    def needs(self) -> Sequence[Step | None]:
        return [step for turn in self.turns for step in (turn.sample, turn.scoring)]

    def images(self, bench: Bench, real: Images) -> Images:
        imported = bench.shelves[self.turns[0].sample.feed.imported.shelf].ids
        parts = []
        for turn in self.turns:
            output = bench.load(turn.sample)
            origins = {*output["seen"].tolist(), *output["ids"].tolist()}
            if not self.may_leak and (foreign := origins - {"", *real.ids.tolist(), *imported.tolist()}):
                raise RuntimeError(f"the source drew on {len(foreign)} images that the trial does not have.")
            parts.append(sampled(output)[turn.kept(bench.store, output)])
        pool = Images.join(parts)
        drawn = pool[first_of_each(pool.labels, self.counts)]
        if len(drawn) != len(self):
            raise RuntimeError(f"the source gave {len(drawn)} of the {len(self)} images that were asked for.")
        return drawn
