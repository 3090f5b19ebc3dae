"""Contact sheets: many pictures in one image, each with its boxes and a caption."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from insuray.data.images import Box, Pixels
from insuray.errors import UserError

MOST = 120
PLAIN, DOUBTFUL, ALARMING = (0, 230, 120), (255, 200, 0), (255, 40, 40)
_WIDTH, _CAPTION = 1600, 22
Colour = tuple[int, int, int]


class Card(NamedTuple):
    pixels: Pixels
    caption: str
    boxes: Sequence[tuple[Box, str, Colour]] = ()
    alarming: bool = False


def check_sheet_name(file: Path) -> None:
    if file.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UserError(f"{file} should end in .png or .jpg.")


def write_sheet(cards: Iterable[Card], file: Path, width: int = 400, height: int = 300) -> None:
    """Each card is shrunk as it comes, so only one whole picture is held at a time."""
    drawn = [_draw(card, width, height) for card in cards] or [np.full((height, width, 3), 255, np.uint8)]
    columns = min(len(drawn), _WIDTH // width)
    drawn += [np.full_like(drawn[0], 255)] * (-len(drawn) % columns)
    sheet = np.vstack([np.hstack(drawn[start : start + columns]) for start in range(0, len(drawn), columns)])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(cv2.imencode(file.suffix, sheet[..., ::-1])[1].tobytes())


def _draw(card: Card, width: int, height: int) -> Pixels:
    canvas, font = np.full((height + _CAPTION, width, 3), 255, np.uint8), cv2.FontFace("sans")
    scale = min((width - 4) / card.pixels.shape[1], height / len(card.pixels))
    size = [max(1, int(side * scale)) for side in card.pixels.shape[1::-1]]
    canvas[: size[1], : size[0]] = cv2.resize(card.pixels, size, interpolation=cv2.INTER_AREA)
    for box, text, colour in card.boxes:
        left, top, right, bottom = (round(side * scale) for side in box)
        cv2.rectangle(canvas, (left - 1, top - 1), (right, bottom), colour)
        length = cv2.getTextSize((0, 0), text, (0, 0), font, 12)[2]
        x = right + 4 if right + length + 8 < size[0] else max(0, left - length - 30)
        y = min(max(top, 0), size[1] - 15)
        cv2.rectangle(canvas, (x - 2, y), (x + length + 2, y + 15), colour, cv2.FILLED)
        cv2.putText(canvas, text, (x, y + 12), (0, 0, 0), font, 12)
    fitting = width // 7
    caption = card.caption if len(card.caption) <= fitting else "…" + card.caption[1 - fitting :]
    cv2.putText(
        canvas,
        caption.encode(errors="replace").decode(),
        (0, size[1] + 14),
        ALARMING if card.alarming else (30, 30, 30),
        font,
        12,
    )
    return canvas
