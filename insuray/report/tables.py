"""A study's tables, as a page reads them."""

import itertools
import json
from functools import cached_property
from typing import Any

import pandas as pd

from insuray.report.drawing import CONTROL, SOURCE_COLOURS
from insuray.store.files import Folder
from insuray.store.tables import has_table, read_table, table_names

COUNTED = "fill", "add"
"""The modes that take a count, in place of a ratio."""
METRIC_NAMES = {
    "accuracy": "accuracy",
    "f_measure": "F-measure",
    "balanced_accuracy": "balanced accuracy",
    "caught": "share caught at 5% false alarms",
    "box_ap": "box AP",
    "box_map": "box mAP",
    "mask_ap": "mask AP",
    "mask_map": "mask mAP",
    "domain_error": "domain error",
    "sorting_seconds": "seconds to sort",
}
METRIC_TITLES = {metric: name[0].upper() + name[1:] for metric, name in METRIC_NAMES.items()}


class Tables(dict[str, pd.DataFrame]):
    """Each is read when it is first asked for."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def __missing__(self, name: str) -> pd.DataFrame:
        return self.setdefault(name, read_table(self.folder, name))

    def has(self, name: str) -> bool:
        """Whether the table has rows. A study of an earlier release lacks the later tables."""
        return has_table(self.folder, name) and not self[name].empty

    def names(self) -> list[str]:
        return table_names(self.folder)

    def optional(self, name: str, *columns: str) -> pd.DataFrame:
        return self[name][list(columns)] if self.has(name) else pd.DataFrame(columns=list(columns))

    @cached_property
    def done(self) -> pd.DataFrame:
        """The rows of `grid` that have scores."""
        return self.where("grid", status="done")

    @cached_property
    def colours(self) -> dict[str, str]:
        """By source, in the order of the sweep."""
        return dict(zip(self.study["sweep"]["sources"], itertools.cycle(SOURCE_COLOURS), strict=False)) | {
            "none": CONTROL
        }

    @cached_property
    def pool_colours(self) -> dict[str, str]:
        return dict(zip(self["pools"]["pool"], self["pools"]["source"].map(self.colours), strict=True))

    def where(self, name: str, **wanted: object) -> pd.DataFrame:
        table = self[name]
        for column, value in wanted.items():
            table = table[table[column] == value]
        return table

    @cached_property
    def study(self) -> dict[str, Any]:
        row: dict[Any, Any] = self["study"].iloc[0].to_dict()
        return row | {
            key: json.loads(row[key]) for key in ("axes", "test_sets", "sweep", "packages", "hardware")
        }

    @cached_property
    def words(self) -> dict[str, str]:
        """Each arm, in words."""
        arms = self["arms"][["arm", "words", "protocol"]].itertuples(index=False)
        return {arm: "PAPER PROTOCOL: " * (protocol == "paper") + words for arm, words, protocol in arms}

    @cached_property
    def pool_words(self) -> dict[str, str]:
        """Equal for pools that differ only in seed and fold."""
        words, pools = {}, self["pools"]
        # Folds differ in size, and are one source all the same.
        shaping = [key for key in pools if key not in ("pool", "fold", "n_seen", "fit", "generator")]
        place = pools.groupby([*shaping, "fold"], dropna=False).cumcount()
        sizes = pools.groupby([*shaping, place], dropna=False)["n_seen"].transform("mean").round().astype(int)
        for row in pools.assign(n_seen=sizes).to_dict("records"):
            settings = [
                setting_words(str(key), value)
                for key, value in row.items()
                if "." in str(key) and pd.notna(value)
            ]
            paper = ["paper protocol"] * (row["protocol"] == "paper")
            words[row["pool"]] = ", ".join(
                [row["source"], *settings, *paper, f"on {row['n_seen']} real images"]
            )
        return words


def setting_words(key: str, value: object) -> str:
    shown = f"{value:g}" if isinstance(value, float) else value
    return f"{key.rpartition('.')[2]} {shown}"
