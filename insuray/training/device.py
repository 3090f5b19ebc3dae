"""Where a loop runs, at what precision, and how images get there."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import torch
from torch import Tensor, nn

from insuray.data.images import Pixels
from insuray.hashing import derive_seed
from insuray.store.steps import Output

Precision = Literal["auto", "float32", "bfloat16"]


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so only instructions count."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


@dataclass(frozen=True)
class Device:
    where: torch.device
    dtype: torch.dtype

    @classmethod
    def find(cls, precision: Precision = "auto") -> Self:
        """This process's GPU if it was given one, or else the processor."""
        where = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        half = precision == "bfloat16" or (precision == "auto" and has_fast_bfloat16(where))
        return cls(where, torch.bfloat16 if half else torch.float32)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.where.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def place(self, network: nn.Module) -> nn.Module:
        return network.to(self.where, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]

    def hold(self, pixels: Pixels) -> Tensor:
        """Keep images here as bytes, a quarter of the room that floats take."""
        return torch.tensor(pixels, device=self.where)


def to_signed(pixels: Tensor) -> Tensor:
    """Bytes (N, H, W, 3) to floats (N, 3, H, W) in [-1, 1], still channels-last in memory."""
    return pixels.permute(0, 3, 1, 2).float().div_(127.5).sub_(1)


def to_pixels(images: Tensor) -> Pixels:
    return images.float().add(1).mul_(127.5).round_().clamp_(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()


def save_weights(network: nn.Module) -> Output:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def as_tensors(weights: Output) -> Mapping[str, Tensor]:
    return {name: torch.tensor(array) for name, array in weights.items()}


@contextlib.contextmanager
def seeded(seed: int, *purpose: object) -> Iterator[None]:
    """Give torch's own generators, which layers draw from, the stream of one purpose."""
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_available() else []):
        torch.manual_seed(derive_seed(seed, *purpose))
        yield


def make_repeatable() -> None:
    """Fix the order of sums in this process, so that results do not depend on what else is running."""
    torch.set_num_threads(1)
    if torch.cuda.is_available():
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
