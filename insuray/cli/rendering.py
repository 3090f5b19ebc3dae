"""Checks the arguments of `insuray render`, and shows its progress."""

from collections.abc import Sequence
from pathlib import Path

import torch

from insuray.cli.writing import require_empty, written
from insuray.data.images import Item, decode_all
from insuray.data.listing import list_images
from insuray.errors import UserError
from insuray.sources.render.files import USUAL_CLASSES, write_renders
from insuray.sources.render.shots import Shots
from insuray.study.document import assign_all
from insuray.study.validation import validate


def render_folder(
    named: Sequence[str] | None,
    out: Path,
    count: int,
    size: int,
    seed: int,
    backgrounds: Path | None,
    assignments: Sequence[str],
) -> int:
    """Returns how many images it wrote."""
    settings = validate(Shots, assign_all({}, assignments), "", Path.cwd())
    classes = list(dict.fromkeys([*(named or ()), *settings.draws])) or USUAL_CLASSES
    for label in (label for label in classes if Path(label).name != label or label in ("", "..")):
        raise UserError(f"The class '{label}' cannot be the name of a folder. Rename it.")
    try:
        settings.require(classes, classes)
    except ValueError as error:
        raise UserError(f"The renderer {error}.") from None
    if settings.background != "auto" and (settings.background == "real") != bool(backgrounds):
        raise UserError("background=real and --backgrounds FOLDER go together. Give both, or neither.")
    require_empty(out)
    real = decode_all(Item.of_files(list_images([backgrounds]), backgrounds) if backgrounds else [], size)
    torch.set_num_threads(1)  # Each operation is too small to share.
    return written(
        write_renders(out, settings, classes, count, size, seed, real), count * len(classes), "Rendering"
    )
