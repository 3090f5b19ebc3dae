"""The step that describes images with a pretrained network. No image passes through it twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from insuray.data.images import Rows
from insuray.evaluation.features import Extractor
from insuray.store.steps import Output
from insuray.study.steps import Bench, Fetch, Selection, Step
from insuray.study.synthesis import Sample

BLOCK = 256
"""The images in one step."""


@dataclass(frozen=True, eq=False)
class Features(Step):
    kind, title = "features", "Describing images"
    extractor: Extractor
    weights: Fetch
    of: Selection | Sample
    block: int = 0

    def identity(self) -> object:
        return [self.weights.name, self.extractor.size, self.of.name, self.block]

    def needs(self) -> Sequence[Step | None]:
        return [self.weights, self.of if isinstance(self.of, Sample) else None]

    def cost(self) -> tuple[float, float]:
        count = min(BLOCK, len(self.of.feed.real if isinstance(self.of, Sample) else self.of))
        return 1 + count * self.extractor.seconds, count * 6e3

    def run(self, bench: Bench) -> Output:
        pixels = (
            bench.load(self.of)["pixels"] if isinstance(self.of, Sample) else bench.images(self.of).pixels
        )
        block = pixels[self.block * BLOCK : (self.block + 1) * BLOCK]
        return self.extractor.describe(block, bench.load(self.weights), bench.advance)


@dataclass(frozen=True, eq=False)
class Described:
    """Where the features of some images are: at `rows` of the outputs of `steps`, laid end to end."""

    steps: Sequence[Features]
    rows: Rows

    def load(self, bench: Bench) -> Output:
        parts = [bench.load(step) for step in self.steps]
        return {key: np.concatenate([part[key] for part in parts])[self.rows] for key in parts[0]}


class Describer:
    """Hands out the features of one extractor, making steps only for real images that have none yet."""

    def __init__(
        self, extractor: Extractor, weights: Fetch, select: Callable[[int, Rows], Selection]
    ) -> None:
        self.extractor, self.weights, self._select = extractor, weights, select
        self._places: dict[tuple[int, int], tuple[Features, int]] = {}

    def real(self, size: int, rows: Rows) -> Described:
        new = np.array([row for row in rows.tolist() if (size, row) not in self._places], np.intp)
        for start in range(0, len(new), BLOCK):
            block = new[start : start + BLOCK]
            step = Features(self.extractor, self.weights, self._select(size, block))
            self._places |= {(size, row): (step, place) for place, row in enumerate(block.tolist())}
        places = [self._places[size, row] for row in rows.tolist()]
        starts, total = {}, 0
        for step in dict.fromkeys(step for step, _ in places):
            assert isinstance(step.of, Selection)
            starts[step], total = total, total + len(step.of)
        return Described(list(starts), np.array([starts[step] + place for step, place in places]))

    def synthetic(self, sample: Sample, count: int) -> Described:
        """The first `count` images of a turn."""
        blocks = range(-(-count // BLOCK))
        return Described(
            [Features(self.extractor, self.weights, sample, at) for at in blocks], np.arange(count)
        )
