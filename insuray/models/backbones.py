"""ImageNet architectures from timm, trained from scratch or from pretrained weights."""

import difflib
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from pydantic import Field
from torch import Tensor, nn

from insuray.data.files import read_bytes
from insuray.errors import UserError, suggest
from insuray.hashing import digest_bytes
from insuray.models.classifier import Classifier, Weights
from insuray.settings import Location
from insuray.store.steps import Output
from insuray.training.device import as_tensors, save_weights


class Architecture(NamedTuple):
    timm_name: str
    smallest_size: int
    seconds_at_80: float
    fixed_size: bool = False


BACKBONES = {
    "resnet18": Architecture("resnet18.a1_in1k", 16, 0.008),
    "resnet50": Architecture("resnet50.tv_in1k", 16, 0.02),
    "inception_v3": Architecture("inception_v3.tv_in1k", 75, 0.012),
    "densenet121": Architecture("densenet121.tv_in1k", 32, 0.02),
    "dinov2": Architecture("vit_small_patch14_dinov2.lvd142m", 28, 0.03, fixed_size=True),
}
TIMM = "timm/"
_REMEDY = "Set classifier.weights to a folder that holds them, or classifier.pretrained to false."


class Backbone(Classifier):
    lr: float = Field(3e-4, gt=0)
    pretrained: bool = True
    weights: Location | None = None
    """A folder with a `MODEL/model.safetensors` for each model, in place of Hugging Face."""

    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        network = create(architecture(self.model).timm_name, num_classes=classes, **sized(self.model, size))
        if pretrained:
            network.load_state_dict(as_tensors(pretrained), strict=False)  # All but the new head.
        return network

    def check(self, size: int) -> None:
        if size < (smallest := architecture(self.model).smallest_size):
            raise UserError(
                f"{self.model} leaves no pixels at data.size {size}. Set data.size to {smallest} or more."
            )

    def seconds_per_image(self, size: int) -> float:
        return architecture(self.model).seconds_at_80 * (size / 80) ** 2

    def pretrained_weights(self, size: int) -> Weights | None:
        return backbone_weights(self.model, self.weights, size) if self.pretrained else None


def architecture(model: str) -> Architecture:
    if model in BACKBONES:
        return BACKBONES[model]
    import timm

    name = model.removeprefix(TIMM)
    try:
        config = timm.get_pretrained_cfg(name, allow_unregistered=False) if model.startswith(TIMM) else None
    except RuntimeError:
        config = None
    if not config:
        close = [TIMM + own for own in difflib.get_close_matches(name, timm.list_models(), 3)]
        raise UserError(f"There is no model '{model}'. {suggest(model, [*BACKBONES, *close])}")
    return Architecture(
        f"{config.architecture}.{config.tag}".removesuffix(".None"), 32, 0.02, config.fixed_input_size
    )


def sized(model: str, size: int) -> dict[str, int]:
    """What a transformer has to be told. Its position embeddings are resampled when weights are loaded."""
    return {"img_size": size} if architecture(model).fixed_size else {}


def backbone_weights(model: str, folder: Path | None, size: int, remedy: str = _REMEDY) -> Weights:
    file = folder / model.removeprefix(TIMM) / "model.safetensors" if folder else None
    return find_weights(architecture(model).timm_name, file, remedy, num_classes=0, **sized(model, size))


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
