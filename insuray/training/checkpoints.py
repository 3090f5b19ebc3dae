"""Watches a GAN as it trains: measures it at checkpoints, keeps the best, and notices collapse and NaN."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from insuray.store.steps import Output
from insuray.training.device import as_tensors, save_weights, seeded, to_pixels
from insuray.training.gan import GanRecipe
from insuray.training.resuming import NO_KEEPER, Keeper

COLLAPSED = 0.1
"""The variety below which a generator has collapsed."""
_SHEET = 10


class Preview(NamedTuple):
    """Generated images, and the real ones that they should be like. Both come from the trial's own."""

    generated: Tensor
    real: Tensor


@dataclass
class _Record:
    weights: Mapping[str, Tensor]
    """Those of the checkpoint that is kept."""
    kept: int = 0
    best: tuple[bool, float] = True, math.inf
    outcome: str = "trained"
    losses: list[Tensor] = field(default_factory=list)
    history: list[tuple[int, float, float]] = field(default_factory=list)
    sheets: list[Tensor] = field(default_factory=list)

    def state_dict(self) -> dict[str, Any]:
        return vars(self) | {"losses": torch.stack(self.losses)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state, losses=list(state["losses"]))


def supervise(
    generators: nn.Module,
    recipe: GanRecipe,
    steps: Callable[[Keeper], Iterator[tuple[int, Tensor]]],
    preview: Callable[[], Sequence[Preview]],
    keeper: Keeper = NO_KEEPER,
) -> Output:
    """Run `steps`, and leave `generators` at the checkpoint that the recipe asks for.

    The result has the `losses`; a `step`, `distance`, `variety` and `sheet` of images for each checkpoint;
    the step that was `kept`; and the `outcome`, which is `trained`, `collapsed` or `diverged`.
    """
    marks = {-(-recipe.steps * count // recipe.checkpoints) for count in range(1, recipe.checkpoints + 1)}
    record = _Record(as_tensors(save_weights(generators)))
    for step, loss in steps(keeper.of(record=record)):
        record.losses.append(loss)
        if step not in marks:
            continue
        with torch.no_grad():
            previews = preview()
            distances, varieties = np.array([examine(*pair) for pair in previews]).T
        if not (loss.isfinite().all() and np.isfinite(distances).all()):
            record.outcome = "diverged"
            break
        distance, variety, each = float(distances.mean()), float(varieties.min()), -(-_SHEET // len(previews))
        record.history.append((step, distance, variety))
        record.sheets.append(torch.cat([pair.generated[:each] for pair in previews]))
        collapsed = variety < COLLAPSED
        record.outcome = "collapsed" if collapsed else "trained"
        if recipe.checkpoint == "last" or (collapsed, distance) <= record.best:
            record.best, record.kept, record.weights = (
                (collapsed, distance),
                step,
                as_tensors(save_weights(generators)),
            )
    generators.load_state_dict(record.weights)
    at, distances, varieties = np.array(record.history).reshape(-1, 3).T
    return {
        "losses": torch.stack(record.losses).cpu().numpy(),
        "step": at.astype(int),
        "distance": distances,
        "variety": varieties,
        "sheet": np.array([*map(to_pixels, record.sheets)], np.uint8),
        "kept": np.array(record.kept),
        "outcome": np.array(record.outcome),
    }


def examine(generated: Tensor, real: Tensor) -> tuple[float, float]:
    """The kernel distance between the two, and the spread of the generated as a share of that of the real.

    Both are taken on the features of a fixed random network, which sees colour and texture. Pretrained
    weights would make the generator that is kept depend on whether they could be downloaded.
    """
    from torchmetrics.image.kid import poly_mmd  # It takes seconds to import, which a driver is spared.

    count = min(len(generated), len(real))
    if count < 2:
        return 0, 1
    with seeded(0, "examiner"):
        network = nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1), nn.ReLU(), nn.Conv2d(32, 64, 4, 2, 1), nn.ReLU())
    made, true = (network(images[:count].float().cpu()).mean((2, 3)).double() for images in (generated, real))
    centre, spread = true.mean(0), true.var(0).mean().sqrt() + 1e-4
    made, true = (made - centre) / spread, (true - centre) / spread
    return float(poly_mmd(true, made)), float(made.var(0).mean().sqrt() / (true.var(0).mean().sqrt() + 1e-4))
