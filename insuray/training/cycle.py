"""CycleGAN's game (Zhu et al. 2017): translate between two domains, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

Adversarial = Literal["log", "least_squares"]


class ImagePool:
    """Shows a discriminator earlier fakes half of the time, which damps oscillation."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.rng = size, rng
        self.kept: list[Tensor] = []

    def swap(self, fakes: Tensor) -> Tensor:
        if not self.size:
            return fakes
        shown = list(fakes)
        for index, image in enumerate(fakes):
            if len(self.kept) < self.size:
                self.kept.append(image)
            elif self.rng.random() < 0.5:
                slot = int(self.rng.integers(self.size))
                shown[index], self.kept[slot] = self.kept[slot], image
        return torch.stack(shown)

    def state_dict(self) -> list[Any]:
        """That of every worker, since each keeps its own images."""
        states: list[Any] = [([image.cpu() for image in self.kept], self.rng.bit_generator.state)]
        if distributed.is_initialized():
            own, states = states[0], [None] * distributed.get_world_size()
            distributed.all_gather_object(states, own)
        return states

    def load_state_dict(self, states: list[Any]) -> None:
        self.kept, self.rng.bit_generator.state = states[
            distributed.get_rank() if distributed.is_initialized() else 0
        ]


@dataclass
class CycleGame:
    """Generator i translates out of domain i, and discriminator i judges images of domain i."""

    generators: nn.ModuleList
    discriminators: nn.ModuleList
    pools: Sequence[ImagePool]
    adversarial: Adversarial
    cycle_weight: float
    identity_weight: float

    def forge(self, real: Sequence[Tensor]) -> Sequence[Tensor]:
        return [self.generators[1](real[1]), self.generators[0](real[0])]

    def generator_loss(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        terms = []
        for here, there in ((0, 1), (1, 0)):
            terms.append(self._miss(self.discriminators[here](fake[here]), 1))
            terms.append(self.cycle_weight * F.l1_loss(self.generators[here](fake[here]), real[there]))
            if self.identity_weight:
                terms.append(self.identity_weight * F.l1_loss(self.generators[there](real[here]), real[here]))
        return torch.stack(terms).sum()

    def discriminator_loss(self, real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        terms = []
        for judge, pool, true, false in zip(self.discriminators, self.pools, real, fake, strict=True):
            # No layer mixes the images of a batch, so one pass judges both halves.
            on_true, on_false = judge(torch.cat([true, pool.swap(false)])).chunk(2)
            terms += [self._miss(on_true, 1), self._miss(on_false, 0)]
        return torch.stack(terms).sum() / 2

    def _miss(self, scores: Tensor, target: float) -> Tensor:
        loss = F.binary_cross_entropy_with_logits if self.adversarial == "log" else F.mse_loss
        return loss(scores.float(), torch.full_like(scores, target, dtype=torch.float32))
