"""ImageNet architectures from timm, trained from scratch or from pretrained weights."""

from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from insuray.data.images import read_bytes
from insuray.errors import UserError
from insuray.hashing import digest_bytes
from insuray.models.classifier import Classifier, Weights
from insuray.settings import Location
from insuray.store.steps import Output
from insuray.training.device import as_tensors, save_weights


class Architecture(NamedTuple):
    timm_name: str
    smallest_size: int
    seconds_at_80: float


BACKBONES = {
    "resnet18": Architecture("resnet18.a1_in1k", 16, 0.008),
    "resnet50": Architecture("resnet50.tv_in1k", 16, 0.02),
    "inception_v3": Architecture("inception_v3.tv_in1k", 75, 0.012),
    "densenet121": Architecture("densenet121.tv_in1k", 32, 0.02),
}
_REMEDY = "Set classifier.weights to a folder that holds them, or classifier.pretrained to false."


class Backbone(Classifier):
    lr: float = Field(3e-4, gt=0)
    pretrained: bool = True
    weights: Location | None = None
    """A folder with a `MODEL/model.safetensors` for each model, in place of Hugging Face."""

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        network = create(BACKBONES[self.model].timm_name, num_classes=classes)
        if pretrained:
            network.load_state_dict(as_tensors(pretrained), strict=False)  # All but the new head.
        return network

    def check(self, size: int) -> None:
        if size < (smallest := BACKBONES[self.model].smallest_size):
            raise UserError(
                f"{self.model} leaves no pixels at data.size {size}. Set data.size to {smallest} or more."
            )

    def seconds_per_image(self, size: int) -> float:
        return BACKBONES[self.model].seconds_at_80 * (size / 80) ** 2

    def pretrained_weights(self, remedy: str = _REMEDY) -> Weights | None:
        if not self.pretrained:
            return None
        file = self.weights / self.model / "model.safetensors" if self.weights else None
        return find_weights(BACKBONES[self.model].timm_name, file, remedy, num_classes=0)


class Normalised(nn.Module):
    """A timm network that takes images in [-1, 1]."""

    mean: Tensor
    std: Tensor

    def __init__(self, network: nn.Module, mean: tuple[float, ...], std: tuple[float, ...]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1) * 2 - 1, persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1) * 2, persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        output: Tensor = self.network((images - self.mean) / self.std)
        return output


class FrozenStages(nn.Module):
    """The maps of some stages of a backbone. Training changes neither weights nor statistics."""

    def __init__(self, model: str, stages: tuple[int, ...], pretrained: Output | None) -> None:
        super().__init__()
        self.stages = create(BACKBONES[model].timm_name, features_only=True, out_indices=stages)
        self.stages.load_state_dict(as_tensors(pretrained or {}), strict=False)  # Later stages are left out.
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        return list(self.stages(images))


def create(name: str, **options: Any) -> Normalised:
    import timm  # It takes seconds to import, which studies of small networks are spared.

    network = timm.create_model(name, **options)
    config: dict[str, tuple[float, ...]] = network.pretrained_cfg  # type: ignore[assignment]
    return Normalised(network, config["mean"], config["std"])


def find_weights(name: str, file: Path | None, remedy: str, **options: Any) -> Weights:
    """The weights of a timm model, from `file` or else from Hugging Face."""

    def fetch() -> Output:
        from huggingface_hub import hf_hub_download

        try:
            # Left to itself, timm would go on to ask for a pickle, and double the wait when offline.
            overlay = {"file": str(file or hf_hub_download(f"timm/{name}", "model.safetensors"))}
            return save_weights(create(name, pretrained=True, pretrained_cfg_overlay=overlay, **options))
        except Exception as error:  # The hub's client, safetensors and torch each raise their own kinds.
            raise UserError(
                f"Cannot load the weights of {name} from {file or 'Hugging Face'}: "
                f"{str(error).strip().partition(chr(10))[0].rstrip('.')}. {remedy}"
            ) from error

    content = file and file.is_file() and digest_bytes(read_bytes(file))
    return Weights([name, options, content], fetch)
