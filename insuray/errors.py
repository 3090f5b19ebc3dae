"""The errors that end a command with a message instead of a traceback, and their wording."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can put right. The message gives the cause and the fix."""


class ClusterError(Exception):
    """The cluster stopped doing the work."""


class StoreError(ClusterError):
    """The study's folder cannot be read or written. That is no fault of any one step."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """Name the choice that was probably meant, or else all of them."""
    choices = list(choices)
    if close := difflib.get_close_matches(str(word).lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}."


def some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names and count the rest."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
