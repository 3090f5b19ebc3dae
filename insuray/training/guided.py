"""The game of the correlation-guided CGAN (Wang Kaixuan et al.)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from insuray.evaluation.correlation import standardised
from insuray.training.noise import Batch, NoiseGame

Guide = Literal["none", "product", "weight"]
_LEAST = 1e-3


@dataclass
class GuidedGame(NoiseGame):
    """δ is an image's largest over the labels: near 1 for a true glyph, and near 0 for a malformed one."""

    guide: Guide
    flip: float
    templates: Tensor

    def generator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        return self._entropy(fake[0], Batch(*batch).targets, real=fake[0].new_ones((), dtype=torch.bool))

    def discriminator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        images, targets, _, lots = batch
        kept = (lots[:, -1] + 1) / 2 >= self.flip
        return self._entropy(images, targets, kept) + self._entropy(fake[0], targets, torch.zeros_like(kept))

    def _entropy(self, images: Tensor, targets: Tensor, real: Tensor) -> Tensor:
        """−log p where the target is real, and −log(1 − p) where it is not."""
        scores = self.discriminators[0](images, targets)
        log_p, log_rest = F.logsigmoid(scores), F.logsigmoid(-scores)
        if self.guide == "none":
            return -torch.where(real, log_p, log_rest).mean()
        with torch.autocast(images.device.type, enabled=False):
            deltas = standardised(images[:, :3].permute(0, 2, 3, 1)) @ self.templates.T
        delta = deltas.amax(1).clamp(_LEAST, 1 - 1e-6)
        if self.guide == "weight":
            return -(delta.detach() * torch.where(real, log_p, log_rest)).mean()
        # p = δ·D(x), and so 1 − p = (1 − D) + (1 − δ)·D.
        log_rest = torch.logaddexp(log_rest, torch.log1p(-delta) + log_p)
        return -torch.where(real, log_p + delta.log(), log_rest).mean()
