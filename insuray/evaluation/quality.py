"""Measures of synthetic images. Each is skipped if the features that it needs are not at hand."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torchmetrics.functional.image import peak_signal_noise_ratio, structural_similarity_index_measure
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.inception import InceptionScore
from torchmetrics.image.kid import poly_mmd

from insuray.data.images import Images, Rows
from insuray.evaluation.distances import Vectors, distances, pixel_vectors
from insuray.store.steps import Output

_NEIGHBOURS = 5
FEWEST = _NEIGHBOURS + 1
"""The fewest images that can be measured."""


@dataclass(frozen=True)
class Described:
    images: Images
    outputs: Mapping[str, Output]
    """What each extractor gave for them."""

    def take(self, rows: Rows) -> Described:
        outputs = {
            name: {key: values[rows] for key, values in own.items()} for name, own in self.outputs.items()
        }
        return Described(self.images[rows], outputs)

    def vectors(self) -> Vectors:
        """For finding neighbours."""
        return (
            self.outputs["dinov2"]["features"]
            if "dinov2" in self.outputs
            else pixel_vectors(self.images.pixels)
        )


def measure(made: Described, held_out: Described) -> Output:
    """How like the held-out images the others are. Both should be equally many."""
    found = {name: float(values.mean()) for name, values in likenesses(made.images, held_out.images).items()}
    if "dinov2" in made.outputs:
        these, those = made.vectors(), held_out.vectors()
        found["kid"] = float(poly_mmd(torch.tensor(those).double(), torch.tensor(these).double()))
        found["density"], found["coverage"] = density_and_coverage(these, those)
    if "inception_v3" in made.outputs:
        own, other = made.outputs["inception_v3"], held_out.outputs["inception_v3"]
        found["fid"] = frechet_distance(own["features"], other["features"])
        found["inception_score"] = inception_score(own["logits"])
    return {name: np.array(value) for name, value in found.items()}


def relate(made: Described, trained_on: Described) -> Output:
    """How near the images come to the trial's real ones, and whether they keep their class."""
    found = {"neighbour_distance": np.median(neighbours(made, trained_on)["distance"])}
    if "dinov2" in made.outputs and len(set(trained_on.images.labels)) > 1:
        probe = LogisticRegression(max_iter=1000).fit(trained_on.vectors(), trained_on.images.labels)
        found["label_retention"] = probe.score(made.vectors(), made.images.labels)
    return {name: np.array(value) for name, value in found.items()}


def neighbours(made: Described, trained_on: Described) -> Output:
    apart = distances(made.vectors(), trained_on.vectors())
    return {"id": trained_on.images.ids[apart.argmin(axis=1)], "distance": apart.min(axis=1)}


def density_and_coverage(made: Vectors, real: Vectors) -> tuple[float, float]:
    """Naeem et al. 2020: around each real image is a ball that reaches its fifth nearest real neighbour."""
    radii = np.sort(distances(real, real), axis=1)[:, _NEIGHBOURS]
    inside = distances(made, real) < radii
    return float(inside.sum() / _NEIGHBOURS / len(made)), float(inside.any(axis=0).mean())


class _Given(nn.Module):
    """Lets torchmetrics take features that are computed already."""

    def __init__(self, num_features: int) -> None:
        super().__init__()
        self.num_features = num_features

    def forward(self, features: Tensor) -> Tensor:
        return features


def frechet_distance(made: Vectors, real: Vectors) -> float:
    # The images span far fewer dimensions than the features have. In a basis of that span the distance is
    # the same, and its matrix root is a hundred times cheaper.
    both = torch.tensor(np.concatenate([made, real])).double()
    both = torch.linalg.qr(both.T, mode="r").R.T
    metric = FrechetInceptionDistance(_Given(both.shape[1]))
    metric.update(both[: len(made)], real=False)
    metric.update(both[len(made) :], real=True)
    return float(metric.compute())


def inception_score(logits: Vectors) -> float:
    with warnings.catch_warnings(action="ignore"):  # About memory, and the spread of a single split.
        metric = InceptionScore(_Given(logits.shape[1]), splits=1)
        metric.update(torch.tensor(logits).double())
        return round(float(metric.compute()[0]), 9)  # It sums in a random order.


def likenesses(made: Images, held_out: Images) -> Output:
    """The `psnr` and `ssim` of each image, against the nearest held-out image of the same class."""
    apart = distances(pixel_vectors(made.pixels), pixel_vectors(held_out.pixels))
    nearest = held_out.pixels[(apart + (made.labels[:, None] != held_out.labels)).argmin(axis=1)]
    psnr, ssim = [], []
    for pair in zip(*(torch.tensor(pixels).split(32) for pixels in (made.pixels, nearest)), strict=True):
        these, those = (pixels.permute(0, 3, 1, 2).float() for pixels in pair)
        ratios = peak_signal_noise_ratio(these, those, 255.0, reduction="none", dim=(1, 2, 3))
        psnr += ratios.clamp(max=100).flatten().tolist()
        similarities = structural_similarity_index_measure(these, those, data_range=255.0, reduction="none")
        ssim += torch.as_tensor(similarities).flatten().tolist()
    return {"psnr": np.array(psnr), "ssim": np.array(ssim)}
