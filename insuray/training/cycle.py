"""CycleGAN's game (Zhu et al. 2017): translate between two domains, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from insuray.data.images import Rows

Adversarial = Literal["log", "least_squares"]


class ImagePool:
    """Shows a discriminator earlier fakes half of the time, which damps oscillation."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.kept: Tensor | None = None
        """The pool, and then the latest fakes."""

    def places(self, step: int, count: int, rng: np.random.Generator) -> Rows:
        """For each of a step's fakes, the row of `kept` that is shown for it, and the one it goes to."""
        own, filling = self.size + np.arange(count), step * count + np.arange(count)
        if filling[0] < self.size:
            return np.stack([own, np.where(filling < self.size, filling, own)])
        slots = rng.permutation(max(self.size, count))[:count]
        return np.tile(np.where((rng.random(count) < 0.5) & (slots < self.size), slots, own), (2, 1))

    def swap(self, fakes: Tensor, places: Tensor) -> Tensor:
        if not self.size:
            return fakes
        if self.kept is None:
            self.kept = fakes.new_zeros(self.size + len(fakes), *fakes.shape[1:])
        self.kept[self.size :] = fakes
        shown = self.kept[places[0]]
        self.kept[places[1]] = fakes
        return shown

    def state_dict(self) -> list[Tensor | None]:
        """That of every worker, since each keeps its own images."""
        states = [None if self.kept is None else self.kept.cpu()]
        if distributed.is_initialized():
            own, states = states[0], [None] * distributed.get_world_size()
            distributed.all_gather_object(states, own)
        return states

    def load_state_dict(self, states: list[Tensor | None]) -> None:
        self.kept = states[distributed.get_rank() if distributed.is_initialized() else 0]


@dataclass
class CycleGame:
    """Generator i translates out of domain i, and discriminator i judges images of domain i."""

    generators: nn.ModuleList
    discriminators: nn.ModuleList
    pools: Sequence[ImagePool]
    adversarial: Adversarial
    cycle_weight: float
    identity_weight: float

    def forge(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        """A batch has the images of each domain, and then each pool's `places`."""
        return [self.generators[1](batch[1]), self.generators[0](batch[0])]

    def generator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        # No layer mixes the images of a batch, so one pass does the work of two, here and below.
        terms = []
        for here, there in ((0, 1), (1, 0)):
            given = [fake[here], batch[there]][: 1 + bool(self.identity_weight)]
            made = self.generators[here](torch.cat(given)).chunk(len(given))
            terms.append(self._miss(self.discriminators[here](fake[here]), 1))
            for weight, own in zip((self.cycle_weight, self.identity_weight), made, strict=False):
                terms.append(weight * F.l1_loss(own, batch[there]))
        return torch.stack(terms).sum()

    def discriminator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        terms = []
        for side, judge in enumerate(self.discriminators):
            shown = self.pools[side].swap(fake[side], batch[2 + side])
            on_true, on_false = judge(torch.cat([batch[side], shown])).chunk(2)
            terms += [self._miss(on_true, 1), self._miss(on_false, 0)]
        return torch.stack(terms).sum() / 2

    def _miss(self, scores: Tensor, target: float) -> Tensor:
        loss = F.binary_cross_entropy_with_logits if self.adversarial == "log" else F.mse_loss
        return loss(scores.float(), torch.full_like(scores, target, dtype=torch.float32))
