"""Find out whether synthetic images help your classifier, which kind, and how many."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from insuray.api import Results, load, run
    from insuray.data.images import Images
    from insuray.models.classifier import Classifier
    from insuray.sources.source import Inputs, Source

__all__ = ["Classifier", "Images", "Inputs", "Results", "Source", "load", "run"]
__version__ = "0.2.0"

_HOMES = {
    "Classifier": "models.classifier",
    "Images": "data.images",
    "Inputs": "sources.source",
    "Source": "sources.source",
}


def __getattr__(name: str) -> object:
    """They import pandas or torch, which the command's `--help` should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'insuray' has no attribute '{name}'")
    return getattr(import_module(f"insuray.{_HOMES.get(name, 'api')}"), name)
