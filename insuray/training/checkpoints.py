"""Watches a GAN as it trains: measures it at checkpoints, keeps the best, and notices collapse and NaN."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from insuray.store.steps import Output
from insuray.training.device import as_tensors, save_weights, seeded, to_pixels
from insuray.training.gan import GanRecipe

COLLAPSED = 0.1
"""The variety below which a generator has collapsed."""
_SHEET = 10


class Preview(NamedTuple):
    """Generated images, and the real ones that they should be like. Both come from the trial's own."""

    generated: Tensor
    real: Tensor


def supervise(
    generators: nn.Module,
    recipe: GanRecipe,
    steps: Iterator[Tensor],
    preview: Callable[[], Sequence[Preview]],
) -> Output:
    """Run `steps`, and leave `generators` at the checkpoint that the recipe asks for.

    The result has the `losses`; a `step`, `distance`, `variety` and `sheet` of images for each checkpoint;
    the step that was `kept`; and the `outcome`, which is `trained`, `collapsed` or `diverged`.
    """
    marks = {-(-recipe.steps * count // recipe.checkpoints) for count in range(1, recipe.checkpoints + 1)}
    losses: list[Tensor] = []
    history: list[tuple[int, float, float]] = []
    sheets = []
    best, kept, weights, outcome = (True, np.inf), 0, save_weights(generators), "trained"
    for step, loss in enumerate(steps, 1):
        losses.append(loss)
        if step not in marks:
            continue
        with torch.no_grad():
            previews = preview()
            distances, varieties = np.array([examine(*pair) for pair in previews]).T
        if not (loss.isfinite().all() and np.isfinite(distances).all()):
            outcome = "diverged"
            break
        history.append((step, distances.mean(), varieties.min()))
        each = -(-_SHEET // len(previews))
        sheets.append(to_pixels(torch.cat([pair.generated[:each] for pair in previews])))
        collapsed = bool(varieties.min() < COLLAPSED)
        outcome = "collapsed" if collapsed else "trained"
        if recipe.checkpoint == "last" or (collapsed, distances.mean()) <= best:
            best, kept, weights = (collapsed, distances.mean()), step, save_weights(generators)
    generators.load_state_dict(as_tensors(weights))
    at, distance, variety = np.array(history).reshape(-1, 3).T
    return {
        "losses": torch.stack(losses).cpu().numpy(),
        "step": at.astype(int),
        "distance": distance,
        "variety": variety,
        "sheet": np.array(sheets, np.uint8),
        "kept": np.array(kept),
        "outcome": np.array(outcome),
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
