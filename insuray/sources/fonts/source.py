"""Glyphs drawn from fonts as a source: single ones, or the windows that the reader's model learns from."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from insuray.data.decoding import encode_png, resize
from insuray.data.images import Images, Item, Pixels
from insuray.errors import some
from insuray.hashing import digest_bytes, random_stream
from insuray.models.classifier import Weights
from insuray.settings import Location
from insuray.sources.fonts.atlas import CHARACTERS, Atlas, find_fonts
from insuray.sources.fonts.painting import Painted, paint
from insuray.sources.fonts.texts import KEYWORDS, Piece, Writer
from insuray.sources.source import Inputs, Source
from insuray.store.steps import Output
from insuray.thermal import strips
from insuray.thermal.alphabet import CLASSES, DIGITS

_NEAR, _FAR = 1.25, 2.4
"""In columns of a strip: up to where a glyph is in the middle of a window, and from where it is not."""
_TRIES = 200
_SHARES = {
    **dict.fromkeys(CLASSES, 1),
    **dict.fromkeys((*DIGITS, "point", "minus"), 4),
    **dict.fromkeys((*KEYWORDS, "plus", "about", "celsius", "fahrenheit"), 2),
    **dict.fromkeys(("askew", "scene"), 7),
    **dict.fromkeys(("letter", "between_digits", "between"), 14),
    "beside": 22,
}
"""Most windows on a picture hold no digit, which a model of balanced classes would not expect."""


class Fonts(Source):
    path: Location | None = None
    """A folder of fonts, in place of the system's."""

    def files(self) -> Weights:
        return find_fonts(self.path)

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        if tuple(classes) != CLASSES and (unknown := sorted(set(made) - set(CHARACTERS))):
            raise ValueError(
                f"draws classes that are named by one character, such as 7, and not {some(unknown)}"
            )

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        labels, size = inputs.real.of(inputs.classes).labels, inputs.real.pixels.shape[1]
        draw = draw_windows if inputs.every_class == CLASSES else _draw_glyphs
        drawn = draw(Atlas(**fitted), labels.tolist(), Writer(random_stream(inputs.seed, "fonts", turn)))
        return Images(np.stack([resize(image, size) for image in drawn]), labels, np.full(len(labels), ""))


def window_items(count: int) -> list[Item]:
    """So many windows of the reader's rarest classes, and more of the others, as files in memory."""
    labels, items = [*Counter(_SHARES).elements()] * count, []
    drawn = draw_windows(Atlas(**find_fonts(None).fetch()), labels, Writer(random_stream(0, "windows")))
    for number, (label, content) in enumerate(zip(labels, map(encode_png, drawn), strict=True)):
        name = f"drawn/{label}/{number:06}.png"
        items.append(Item(name, name, label, content, digest_bytes(content)))
    return items


def draw_windows(atlas: Atlas, labels: Sequence[str], writer: Writer) -> list[Pixels]:
    """A window for each label. A line gives several, of whichever classes are still wanted."""
    lacking, drawn = Counter(labels), {label: list[Pixels]() for label in labels}
    for wanted in sorted(drawn, key=lacking.__getitem__):
        for _ in range(_TRIES * lacking[wanted]):
            if not lacking[wanted]:
                break
            painted = paint(atlas, writer.line(wanted), writer, blank=wanted == "scene")
            for label, window in _windows(painted, wanted, lacking, writer):
                lacking[label] -= 1
                drawn[label].append(window)
        if lacking[wanted]:
            raise ValueError(f"the fonts lack a glyph of the class '{wanted}'. Add other fonts.")
    return [drawn[label].pop() for label in labels]


def _windows(
    painted: Painted, wanted: str, lacking: Counter[str], writer: Writer
) -> Iterator[tuple[str, Pixels]]:
    """A few, of classes that are still lacking, and each as loosely placed as a line is found."""
    rng, (pixels, true, marks) = writer.rng, painted
    centres, names = np.array([x for x, _ in marks]), [name for _, name in marks]
    anywhere = rng.uniform(true.left - 1.3 * true.height, true.right + 1.3 * true.height, 14).tolist()
    if wanted in ("askew", "scene") or not marks:
        places = [
            (wanted, x) for x in anywhere[:4] if marks and (wanted == "scene" or true.left < x < true.right)
        ]
    else:
        places = [(name, x + rng.uniform(-_NEAR, _NEAR) * true.step) for x, name in marks]
        flanks = np.concatenate(
            [centres + side * rng.uniform(_FAR, 8, len(marks)) * true.step for side in (-1, 1)]
        )
        outside = (
            centres[[0, 0, -1]] + np.array([-1, -1, 1]) * rng.uniform(0.3, 1.3, 3) * true.height
        ).tolist()
        for x in [*rng.permutation(flanks)[:8].tolist(), *anywhere[:2], *outside]:
            if np.abs(centres - x).min() > _FAR * true.step:
                at = int(np.searchsorted(centres, x))
                among = "between_digits" if {*names[at - 1 : at + 1]} < {*DIGITS, "point"} else "between"
                places.append((among if 0 < at < len(marks) else "beside", x))
    for label, x in (place for place in places if lacking[place[0]]):
        lift, growth = rng.normal(0, 0.09), math.exp(rng.normal(0, 0.12))
        if label == "askew" and writer.chance(0.6):
            lift = rng.uniform(0.45, 1) * writer.one((-1, 1))
        elif label == "askew":
            lift, growth = rng.uniform(-0.3, 0.3), rng.uniform(0.3, 0.58)
        yield (
            label,
            strips.strip(pixels, strips.Line(x, x, true.middle + lift * true.height, growth * true.height)),
        )


def _draw_glyphs(atlas: Atlas, labels: Sequence[str], writer: Writer) -> list[Pixels]:
    """Each is painted between two digits, and cut out as real glyphs are."""
    drawn = []
    for label in labels:
        pixels, line, marks = paint(atlas, [Piece(writer.digits(1) + label + writer.digits(1))], writer)
        if len(marks) < 3:
            raise ValueError(f"the fonts lack '{label}'. Add other fonts.")
        drawn.append(strips.glyphs(pixels, line, [x for x, _ in marks])[1])
    return drawn
