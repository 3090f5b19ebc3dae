"""Find out whether synthetic images help a classifier, which kind, and how many."""

__version__ = "0.1.0"
