"""Find out whether synthetic images help your classifier, which kind, and how many."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from insuray.api import Results, load, run

__all__ = ["Results", "load", "run"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    """They import pandas, which the command's `--help` should not wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'insuray' has no attribute '{name}'")
    from insuray import api

    return getattr(api, name)
