"""The pretrained networks that image quality is measured with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional as F

from insuray.data.images import Pixels
from insuray.models.backbones import create, find_weights
from insuray.models.classifier import Weights
from insuray.sources.source import Advance
from insuray.store.steps import Output
from insuray.training.device import Device, as_tensors, to_signed

_BATCH = 8


@dataclass(frozen=True)
class Extractor:
    name: str
    timm_name: str
    size: int
    seconds: float
    """About what one image takes one core with bfloat16."""
    serves: str
    finds_neighbours: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    def described(self) -> str:
        """Scores from other weights, or at another size, do not compare."""
        return f"timm/{self.timm_name} at {self.size} px"

    def weights(self, folder: Path | None) -> Weights:
        file = folder / self.name / "model.safetensors" if folder else None
        return find_weights(
            self.timm_name, file, "quality.weights can name a folder that holds them.", **self.options
        )

    @torch.no_grad()
    def describe(self, pixels: Pixels, weights: Output, advance: Advance) -> Output:
        """Each image's `features`, and its `logits` if the network has classes."""
        device = Device.find()
        network = create(self.timm_name, **self.options)
        network.load_state_dict(as_tensors(weights))
        device.place(network).eval()
        backbone: Any = network.network
        head = backbone.get_classifier()
        backbone.reset_classifier(0)
        parts = []
        for batch in device.hold(pixels).split(_BATCH):
            # Every batch is full, so that an image's features do not depend on which batch it falls in.
            full = to_signed(batch[torch.arange(_BATCH) % len(batch)])
            with device.autocast():
                features = network(
                    F.interpolate(full, self.size, mode="bicubic", antialias=True).clamp_(-1, 1)
                )
            parts.append(features[: len(batch)].float())
            advance(len(batch) / len(pixels))
        output = {"features": torch.cat(parts)}
        if isinstance(head, torch.nn.Linear):
            output["logits"] = head(output["features"])
        return {name: values.cpu().numpy() for name, values in output.items()}


EXTRACTORS = {
    extractor.name: extractor
    for extractor in (
        Extractor(
            "dinov2",
            "vit_small_patch14_dinov2.lvd142m",
            size=112,
            seconds=0.012,
            serves="KID, density, coverage, label retention and the realism filter",
            finds_neighbours=True,
            options={"img_size": 112},
        ),
        Extractor(
            "inception_v3", "inception_v3.tv_in1k", size=299, seconds=0.04, serves="FID and Inception Score"
        ),
    )
}
