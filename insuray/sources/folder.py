"""Class folders of images that another tool made."""

from typing import ClassVar

import numpy as np

from insuray.data.folders import read_folders
from insuray.data.images import Images, Item
from insuray.data.listing import list_files
from insuray.data.splits import draw_order
from insuray.settings import Location
from insuray.sources.source import Inputs, Source
from insuray.store.steps import Output


class FolderSource(Source):
    path: Location
    hands_on_imports: ClassVar[bool] = True

    def imports(self) -> tuple[list[Item], list[str]]:
        return read_folders(self.path, list_files(self.path))

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        shuffled = inputs.imported[np.array(draw_order(inputs.imported.ids.tolist(), inputs.seed), int)]
        taken = np.zeros(len(shuffled), bool)
        for label in inputs.classes:
            count = int((inputs.real.labels == label).sum())
            taken[np.flatnonzero(shuffled.labels == label)[turn * count : (turn + 1) * count]] = True
        return shuffled[taken]
