"""What thermal cameras write: read-outs, and all that could be taken for one."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from insuray.sources.fonts.atlas import CHINESE
from insuray.thermal.alphabet import DIGITS, SYMBOLS

KEYWORDS = {
    "max": ("max", "max", "Max", "Max", "MAX", "MAX", "最高", "最大"),
    "min": ("min", "min", "Min", "Min", "MIN", "MIN", "最低", "最小"),
    "mean": ("avg", "avg", "Avg", "AVG", "Ave", "Ave+rage", "AVE", "mean", "Mean", "平均"),
    "spot": ("Sp", "SP", "Sp+ot", "Sp+ot", "sp+ot", "Cen", "CEN", "Cen+ter", "中心"),
}
"""What follows a plus is written too, but is too far from the start to be seen with it."""
_WORDS = (
    "Dist", "Trefl", "Tatm", "Refl", "Temp", "Atm", "RH", "FOV", "Emiss", "E", "e", "ε", "ε", "Bx", "Box",
    "Ar", "Area", "Li", "AM", "PM", "Auto", "BG", "T", "Δ", "m", "ft", "FLIR",
)  # fmt: skip
_CLASSES = {symbol: name for name, symbol in SYMBOLS.items() if name not in KEYWORDS}
_CLASSES |= {",": "point", "−": "minus", ">": "bound", "=": "colon"}
ICON = "⌖"
"""Stands for the cross, ring or arrow that cameras put before a number. It is of the class `plus`."""


class Piece(NamedTuple):
    text: str
    keyword: str | None = None
    scale: float = 1
    raised: bool = False
    """Whether a smaller piece hangs from the top of the digits, in place of standing on their baseline."""
    strength: float = 1


def class_of(character: str) -> str:
    return _CLASSES.get(character, "letter")


class Writer:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def line(self, wanted: str) -> list[Piece]:
        """One that is likely to hold a glyph of the wanted class."""
        if wanted == "askew":
            return [Piece(self.number())]
        if wanted == "slash" or (wanted in ("colon", "minus", *DIGITS) and self.chance(0.12)):
            separator = "/" if wanted == "slash" else self.one("-.::")
            return [Piece(separator.join(self.digits(self.one((2, 2, 4))) for _ in range(self.one((2, 3)))))]
        pieces = []
        if wanted in (*KEYWORDS, "letter", "colon") or self.chance(0.25):
            pieces += self.label(wanted)
        if self.chance(0.65 if wanted == "plus" else 0.06):
            pieces.append(Piece(ICON))
        signs = {
            "minus": self.one("---−"),
            "plus": self.one(("+", "")),
            "about": self.one(("~", "~", "~", "~-")),
            "bound": self.one(("<", ">", "< ")),
        }
        pieces.append(
            Piece(signs.get(wanted, self.one(("-", *[""] * 8))) + self.number() + "%" * (wanted == "percent"))
        )
        if wanted in ("degree", "celsius", "fahrenheit") or (wanted != "percent" and self.chance(0.25)):
            letter = {"celsius": "C", "fahrenheit": "F"}.get(wanted, self.one(("C", "C", "F", "")))
            unit = self.one(("", "", " ")) + "°" * (wanted == "degree" or self.chance(0.8)) + letter
            pieces.append(Piece(unit, None, self.one((1, self.rng.uniform(0.55, 0.95))), self.chance(0.8)))
        if self.chance(0.2):
            pieces.append(Piece(" " + self.word()))
        return pieces

    def label(self, wanted: str) -> list[Piece]:
        keyword = wanted if wanted in KEYWORDS else self.one([*KEYWORDS]) if self.chance(0.15) else None
        scale, strength = (
            self.one((1, 1, self.rng.uniform(0.5, 0.9))),
            self.one((1, 1, self.rng.uniform(0.45, 1))),
        )
        before = self.one(("", "", "", "", "T", self.word() + " "))
        after = self.one(("", "", "", "1", "2", ".")) + self.one(
            (":", "=", ": ", *[" ", " ", "  ", ""] * (wanted != "colon"))
        )
        word, _, rest = (self.one(KEYWORDS[keyword]) if keyword else self.word()).partition("+")
        parts = (before, None), (word, keyword), (rest + after, None)
        return [Piece(text, own, scale, False, strength) for text, own in parts if text]

    def number(self) -> str:
        decimals = self.digits(self.one((0, 1, 1, 1, 2)))
        return self.digits(self.one((1, 2, 2, 2, 3))) + (decimals and self.one("......,") + decimals)

    def word(self) -> str:
        if self.chance(0.4):
            return self.one(_WORDS)
        if self.chance(0.12):
            return "".join(self.one(CHINESE[9:]) for _ in range(2))
        word = "".join(self.one(string.ascii_lowercase) for _ in range(self.one((3, 4, 5))))
        return self.one((word, word.title(), word.upper()))

    def digits(self, count: int) -> str:
        return "".join(self.one(DIGITS) for _ in range(count))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one[Choice](self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.random() * len(choices))]
