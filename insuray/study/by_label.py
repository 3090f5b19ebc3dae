"""The step that measures a pool label by label, on pixels alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from insuray.data.images import Images
from insuray.evaluation.correlation import Templates, variety
from insuray.store.steps import Output, nest
from insuray.study.pools import Draw
from insuray.study.steps import Bench, Selection, Step
from insuray.study.synthesis import sampled
from insuray.study.trials import Training

MEASURES = "psnr", "ssim", "delta", "pass_rate", "variety"


@dataclass(frozen=True, eq=False)
class ByLabel(Step):
    kind, title = "labels", "Measuring each label"
    training: Training
    draw: Draw
    held_out: Selection

    def identity(self) -> object:
        return [self.training.real.name, self.draw.identity(), self.held_out.name]

    def needs(self) -> Sequence[Step | None]:
        return self.draw.needs()

    def cost(self) -> tuple[float, float]:
        return 0.3 + len(self.draw) * self.held_out.size**2 * 3e-7, 8 * len(self.draw)

    def run(self, bench: Bench) -> Output:
        from insuray.evaluation.quality import likenesses  # torchmetrics takes seconds to import.

        real, held_out = bench.images(self.training.real), bench.images(self.held_out)
        made, templates = self.draw.images(bench, real), Templates.of(real)
        unfiltered = Images.join([sampled(bench.load(turn.sample)) for turn in self.draw.turns])

        def measured(images: Images, tried: Images) -> Output:
            by_image = likenesses(images, held_out) | {"delta": _own(templates, images)}
            passed, found = (
                templates.margins(tried) > 0,
                np.full((len(MEASURES), len(templates.labels)), np.nan),
            )
            for at, label in enumerate(templates.labels):
                if (own := images.labels == label).any():
                    means = [by_image[measure][own].mean() for measure in MEASURES[:3]]
                    found[:, at] = *means, passed[tried.labels == label].mean(), variety(images.pixels[own])
            return dict(zip(MEASURES, found, strict=True))

        return {
            "labels": templates.labels,
            **nest("value", measured(made, unfiltered)),
            **nest("floor", measured(real, real)),
            **nest(
                "matrix",
                {"real": templates.matrix(), "enlarged": Templates.of(Images.join([real, made])).matrix()},
            ),
            **nest("images", {"label": made.labels, "delta": _own(templates, made)}),
        }


def _own(templates: Templates, images: Images) -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
    own = np.searchsorted(templates.labels, images.labels)
    return np.asarray(templates.deltas(images.pixels)[np.arange(len(own)), own])
