"""One update of a network's weights, and how a GPU is kept busy with many small ones."""

from collections.abc import Callable

import torch
from torch import Tensor, distributed

from insuray.training.device import Device

Rate = float | Tensor
_REHEARSALS = 3
"""Before a step is recorded, its optimiser's state and the libraries' work space have to exist."""


def descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: Rate) -> None:
    optimizer.zero_grad()
    loss.backward()
    (group,) = optimizer.param_groups
    if distributed.is_initialized():
        # Averaged here, not by DistributedDataParallel, whose ranks drift apart without an error when a
        # network is frozen for the other side's step.
        gradients = [parameter.grad for parameter in group["params"]]
        mean = mean_over_workers(torch.cat([gradient.flatten() for gradient in gradients]))
        for gradient, part in zip(gradients, mean.split([g.numel() for g in gradients]), strict=True):
            gradient.copy_(part.view(gradient.shape))
    group.update(lr=rate, capturable=isinstance(rate, Tensor))
    optimizer.step()


def mean_over_workers(values: Tensor) -> Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(values)
        values /= distributed.get_world_size()
    return values


def replayed(step: Callable[..., Tensor], device: Device, wanted: bool) -> Callable[..., Tensor]:
    """`step` takes a rate and tensors. On a GPU it can be one CUDA graph, in place of hundreds of launches.

    It must then run the same kernels on the same shapes each time, and read nothing on the host.
    """
    possible = device.where.type == "cuda" and not distributed.is_initialized()
    return _Graph(step) if wanted and possible else step


class _Graph:
    def __init__(self, step: Callable[..., Tensor]) -> None:
        self.step, self.calls = step, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        self.rate = torch.zeros((), device="cuda")
        self.inputs: list[Tensor] = []

    def __call__(self, rate: float, *inputs: Tensor) -> Tensor:
        self.calls += 1
        self.rate.fill_(rate)
        self.inputs = self.inputs or [torch.empty_like(given) for given in inputs]
        with torch.no_grad():
            for place, given in zip(self.inputs, inputs, strict=True):
                place.copy_(given)
        if self.calls <= _REHEARSALS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.output = self.step(self.rate, *self.inputs)
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.calls == _REHEARSALS + 1:
                with torch.cuda.graph(self.graph, stream=self.stream):
                    self.output = self.step(self.rate, *self.inputs)
            self.graph.replay()
        return self.output.clone()
