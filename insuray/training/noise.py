"""The game of a GAN that draws images from noise, with its four losses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from insuray.training import augment

Loss = Literal["dcgan", "lsgan", "wgan", "wgan-gp"]
LOTS = 2 * augment.LOTS + 1
_PENALTY = 10
"""λ of Gulrajani et al. 2017."""


class Batch(NamedTuple):
    """It holds all that is random in an update, so that workers can share it out."""

    images: Tensor
    targets: Tensor
    noise: Tensor
    lots: Tensor
    """From -1 to 1: for augmenting the real image, for the fake one, and for one mixture of the two."""


@dataclass
class NoiseGame:
    """The first discriminator judges the images, and any others their frozen `features`."""

    generators: nn.ModuleList
    discriminators: nn.ModuleList
    features: nn.Module | None
    loss: Loss
    augmented: bool
    r1: float

    def forge(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        _, targets, noise, lots = batch
        return self._views(self.generators[0](noise, targets), lots[:, augment.LOTS : -1])

    def generator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        targets = Batch(*batch).targets
        scores = [judge(view, targets) for judge, view in zip(self.discriminators, fake, strict=True)]
        return torch.stack([self._miss(own, real=True) for own in scores]).mean()

    def discriminator_loss(self, batch: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
        images, targets, _, lots = batch
        real, terms = self._views(images, lots[:, : augment.LOTS]), []
        for judge, true, false in zip(self.discriminators, real, fake, strict=True):
            on_true = judge(true.requires_grad_(bool(self.r1)), targets)
            term = self._miss(on_true, real=True) + self._miss(judge(false, targets), real=False)
            if self.r1:  # Mescheder et al. 2018.
                term = term + self.r1 / 2 * _slopes(on_true, true).square().mean()
            if self.loss == "wgan-gp":
                share = (lots[:, -1, None, None, None] + 1) / 2
                between = true.detach().float().lerp(false.float(), share).requires_grad_()
                term = term + _PENALTY * (_slopes(judge(between, targets), between) - 1).square().mean()
            terms.append(term)
        return torch.stack(terms).mean()

    def _views(self, images: Tensor, lots: Tensor) -> list[Tensor]:
        seen = augment.differentiable(images, lots) if self.augmented else images
        return [seen, *(self.features(seen) if self.features else ())]

    def _miss(self, scores: Tensor, real: bool) -> Tensor:
        """How far the scores are from calling their images real, or fake."""
        if self.loss == "lsgan":
            return (scores - float(real)).square().mean()
        wrong = -scores if real else scores
        return (F.softplus(wrong) if self.loss == "dcgan" else wrong).mean()  # softplus(−s) = −log sigmoid(s)


def _slopes(scores: Tensor, images: Tensor) -> Tensor:
    (gradients,) = torch.autograd.grad(scores.sum(), images, create_graph=True)
    return torch.as_tensor(torch.linalg.vector_norm(gradients.float(), dim=(1, 2, 3)))
