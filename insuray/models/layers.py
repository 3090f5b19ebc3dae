"""Layers that do what torch's own do, but faster on a processor."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_SLACK = 1 << 17


class FlattenChannelsLast(nn.Module):
    """In the order of memory. The usual order would send gradients back in a layout that is slow."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


class WindowDropout(nn.Module):
    """In-place dropout whose mask is a window, at a random place, on one long run of draws.

    Within a mask the elements are independent, as in `nn.Dropout`, and each element is independent from
    step to step unless two steps draw the same place. On a processor, the draws that this saves cost
    more than conv4's convolutions.
    """

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share
        self.draws = torch.empty(0)

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training or not self.share or maps.is_cuda:
            return F.dropout(maps, self.share, self.training)
        if len(self.draws) < maps.numel() + _SLACK:
            kept = torch.rand(maps.numel() + _SLACK) >= self.share
            self.draws = (kept / (1 - self.share)).to(maps.dtype)
        start = int(torch.randint(_SLACK, ()))
        return maps.mul_(self.draws.as_strided(maps.shape, maps.stride(), start))
