"""The step that measures the images of a pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from insuray.store.steps import Output, nest
from insuray.study.features import BLOCK, Described
from insuray.study.pools import Turn
from insuray.study.steps import Bench, Selection, Step
from insuray.study.synthesis import sampled


class Views(NamedTuple):
    """The features that one extractor gives."""

    synthetic: Described
    real: Described
    held_out: Described


@dataclass(frozen=True, eq=False)
class Inspect(Step):
    """Compares synthetic images, and as many of the trial's real ones, with validation images."""

    kind, title = "quality", "Measuring image quality"
    turn: Turn
    held_out: Selection
    views: Mapping[str, Views]

    def identity(self) -> object:
        extractors = {name: views.synthetic.steps[0].name for name, views in self.views.items()}
        return [self.turn.identity(), self.held_out.name, extractors]

    def needs(self) -> Sequence[Step | None]:
        features = [step for views in self.views.values() for described in views for step in described.steps]
        return [self.turn.sample, self.turn.scoring, *features]

    def cost(self) -> tuple[float, float]:
        return 1.5, 1e4

    def run(self, bench: Bench) -> Output:
        from insuray.evaluation import (
            quality,
        )  # torchmetrics takes seconds to import, which a driver is spared.

        def described(part: str, images: Selection | None = None) -> quality.Described:
            found = {name: getattr(views, part).load(bench) for name, views in self.views.items()}
            return quality.Described(bench.images(images) if images else sampled(output), found)

        output = bench.load(self.turn.sample)
        real, held_out = described("real", self.turn.sample.feed.real), described("held_out", self.held_out)
        kept = self.turn.kept(bench.store, output)
        kept = kept[kept < BLOCK]
        count = min(len(kept), len(real.images), len(held_out.images))
        first = np.arange(count)
        synthetic = described("synthetic").take(kept[:count])
        if count < quality.FEWEST:
            return {"images": np.array(count)}
        return {
            "images": np.array(count),
            **nest("value", quality.measure(synthetic, held_out.take(first))),
            **nest("floor", quality.measure(real.take(first), held_out.take(first))),
            **nest("value", quality.relate(synthetic, real)),
            **nest("floor", quality.relate(held_out.take(first), real)),
            **nest("neighbours", {"row": kept[:count], **quality.neighbours(synthetic, real)}),
        }
