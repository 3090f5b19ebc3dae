"""Loads the sources and classifiers that a user wrote."""

import traceback
import types
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from insuray.data.files import read_bytes
from insuray.errors import UserError
from insuray.hashing import digest_bytes
from insuray.models import CLASSIFIERS
from insuray.models.classifier import Classifier
from insuray.sources import SOURCES
from insuray.sources.source import Source


def load_plugins(files: Iterable[Path]) -> None:
    """Run each file, and register its classes by the default of their `kind` or `model`.

    The module is in no `sys.modules`, so Ray sends its classes to workers whole, and they need no file.
    """
    for file in files:
        code = read_bytes(file)
        module = types.ModuleType(f"plugin_{digest_bytes(code)}")
        module.__file__ = str(file)
        try:
            exec(compile(code, file, "exec"), vars(module))
        except Exception as error:  # The user's code can fail in any way.
            lines = [
                f", line {own.lineno}"
                for own in traceback.extract_tb(error.__traceback__)
                if own.filename == str(file)
            ]
            raise UserError(f"The plugin {file}{''.join(lines[-1:])} failed: {error!r}") from error
        own = [
            kind
            for kind in vars(module).values()
            if isinstance(kind, type) and kind.__module__ == module.__name__
        ]
        if not sum(_register(kind, file) for kind in own):
            raise UserError(
                f"{file} has no Source with a default `kind`, and no Classifier with a default `model`."
            )


def _register(kind: type, file: Path) -> bool:
    if not issubclass(kind, Source | Classifier):
        return False
    registry: dict[str, Any] = SOURCES if issubclass(kind, Source) else CLASSIFIERS
    if not isinstance(name := kind.model_fields["kind" if registry is SOURCES else "model"].default, str):
        return False
    if name in registry and not registry[name].plugin:
        raise UserError(f"{file} names its {kind.__name__} '{name}', as one of insuray's own is. Rename it.")
    if lacking := sorted(kind.__abstractmethods__):
        raise UserError(f"{kind.__name__} in {file} lacks the method `{lacking[0]}`.")
    kind.plugin, registry[name] = kind.__module__, kind
    return True
