"""Reads a folder of labelled images in any known layout."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from insuray.data.boxes import read_boxes
from insuray.data.files import relative
from insuray.data.folders import read_folders
from insuray.data.frames import Frame, measure_frames
from insuray.data.glyphs import find_values, read_glyphs
from insuray.data.images import Box, Item
from insuray.data.labels import Labels, as_photos, labelled_items
from insuray.data.layouts import find_layout, list_data
from insuray.data.listing import is_image
from insuray.data.patches import Drawn, cut_boxes, cut_patches
from insuray.data.section import Format
from insuray.data.shapes import Drawings
from insuray.data.tiles import cut_tiles
from insuray.errors import UserError, some, suggest
from insuray.store.steps import Store

USUAL_POSITIVE = "insulator"


class Reading(NamedTuple):
    items: list[Item]
    notes: list[str]
    positive: str | None = None
    """The class that the boxes make the positive one."""
    alike: bool = False
    """Whether images of different scenes can be the same pixel for pixel, as glyphs are."""
    objects: Mapping[str, Sequence[Box]] | None = None
    """If crops were cut around the positive boxes: those of each photo."""


@dataclass(frozen=True)
class Reader:
    store: Store
    positive: str | None = None
    negative: str = "background"
    tiled: bool = False
    """Whether to cut tiles for a detector, in place of patches."""

    def read(self, path: Path, table: Path | None = None, format: Format = "auto") -> Reading:
        root, files = list_data(path)
        if table:
            return self._read_table(root, files, table)
        layout = find_layout(root, files, format)
        if layout.drawings:
            reading = self._cut(root, layout.drawings, layout.labels)
        elif self.tiled:
            raise UserError(f"A detector needs boxes, and {root} has none.")
        elif layout.format == "manifest":
            reading = Reading(labelled_items(root, layout.labels), [])
        elif format == "auto" and (values := find_values(files)):
            return Reading(*read_glyphs(root, files, values, self.store), alike=True)
        else:
            return Reading(*read_folders(root, files, layout.labels))
        known = layout.drawings or layout.labels
        bare = [relative(file, root) for file in files if is_image(file) and file not in known]
        reading.notes.extend([f"Not read, having no annotation: {some(bare)}."] * bool(bare))
        return reading

    def _read_table(self, root: Path, files: Sequence[Path], table: Path) -> Reading:
        drawings, notes = read_boxes(table, root, files)
        if not drawings:
            reading = self.read(root)
            notes = [f"{table.name} lists no photo of this data, so its own labels are used."]
        elif self.tiled:
            reading = self._cut(root, drawings, {})
        else:
            items = cut_boxes(self._drawn(root, drawings, {}))
            reading = Reading(
                items, [], choose_positive(self.positive, {item.label for item in items}, "class")
            )
        return reading._replace(notes=notes + reading.notes)

    def _cut(self, root: Path, drawings: Drawings, labels: Labels) -> Reading:
        names = Counter(shape.name for shapes in drawings.values() for shape in shapes)
        if not names:
            raise UserError(f"The annotations in {root} hold no boxes. Add some, or use class folders.")
        positive = choose_positive(self.positive, names, "box name") or (
            min(names) if len(names) == 1 else None
        )
        if positive is None:
            raise UserError(
                f"{root} has boxes named {some(sorted(names), 20)}. Choose one with data.positive."
            )
        if positive == self.negative:
            raise UserError(f"The boxes are named '{positive}', as data.negative is. Give that another name.")
        drawn = self._drawn(root, drawings, labels)
        cuts = list((cut_tiles if self.tiled else cut_patches)(drawn, positive, self.negative))
        notes = []
        if unused := ", ".join(f"{name} ({count})" for name, count in names.items() if name != positive):
            notes.append(
                f"Unused box names: {unused}. Crops come from the '{positive}' boxes (data.positive)."
            )
        if crowded := [cut.photo.path for cut in cuts if isinstance(cut, Frame)]:
            notes.append(f"There was no room for {len(crowded)} '{self.negative}' crops: {some(crowded)}.")
        items = list({cut.image: cut for cut in cuts if isinstance(cut, Item)}.values())
        objects = {frame.photo.path: frame.objects(shapes, positive) for frame, shapes in drawn}
        return Reading(items, notes, positive, objects=objects)

    def _drawn(self, root: Path, drawings: Drawings, labels: Labels) -> Drawn:
        frames = measure_frames(as_photos(list(drawings), root, labels), self.store)
        return [(frame, frame.upright(own)) for frame, own in zip(frames, drawings.values(), strict=True)]


def choose_positive(named: str | None, choices: Collection[str], what: str) -> str | None:
    if named is None:
        return next((choice for choice in sorted(choices) if choice.lower() == USUAL_POSITIVE), None)
    if named not in choices:
        raise UserError(f"data.positive: the data has no {what} '{named}'. {suggest(named, sorted(choices))}")
    return named
