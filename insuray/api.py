"""insuray from Python: run a study, and open its tables and figures."""

import json
import subprocess
import sys
from collections.abc import Mapping
from functools import cached_property
from os import PathLike, fspath
from typing import Any

import pandas as pd

from insuray.errors import ClusterError, UserError
from insuray.report.page import Report
from insuray.report.tables import Tables
from insuray.store.files import Folder
from insuray.study.document import read_sweep, study_folder

Location = str | PathLike[str]


class Results:
    """A study that has been run. `results["trials"]` is one of its tables."""

    def __init__(self, location: Location) -> None:
        self._tables = Tables(Folder.at(fspath(location)))
        self.location = self._tables.folder.location
        self.recommendation: str = self._tables.study["recommendation"]

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self.tables:
            raise KeyError(f"There is no table '{table}'. There are: {', '.join(self.tables)}.")
        return self._tables[table].copy(deep=False)

    def __repr__(self) -> str:
        return f"<Results in {self.location}: {self.recommendation.partition('\n')[0]}>"

    @cached_property
    def tables(self) -> list[str]:
        """Their names."""
        return self._tables.names()

    @property
    def trials(self) -> pd.DataFrame:
        return self["trials"]

    @property
    def verdicts(self) -> pd.DataFrame:
        return self["verdicts"]

    @cached_property
    def figures(self) -> dict[str, Any]:
        """The Plotly figures of its report, by name."""
        return Report(self._tables.folder).figures


def load(location: Location) -> Results:
    """Open a study's folder or URI. Only its tables are read."""
    return Results(location)


def run(
    sweep: Location,
    data: Location | None = None,
    out: Location | None = None,
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    address: str | None = None,
) -> Results:
    """As `insuray run`. `settings` are by dotted key, as in `{"mix.ratio": [0.5, 1]}`.

    It runs in a process of its own, because Ray reads its settings once, when it is first imported. Trials
    that fail are rows of `trials`. A mistake raises a `UserError`, and a lost cluster a `ClusterError`.
    """
    assignments = [
        f"{key}={json.dumps(value, default=fspath, ensure_ascii=False)}"
        for key, value in (settings or {}).items()
    ]
    document = read_sweep(fspath(sweep), fspath(data) if data else None, preset, assignments)
    out = study_folder(document, fspath(out) if out else None)
    options = {"--data": data, "--out": out, "--preset": preset, "--address": address}
    line = [sys.executable, "-m", "insuray", "run", "--json", *(f"--set={own}" for own in assignments)]
    line += [*(f"{name}={fspath(value)}" for name, value in options.items() if value), "--", fspath(sweep)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        told = ""
        for progress in process.stderr:
            sys.stderr.write(progress)
            told += progress
        ended = bool(process.stdout.read())
    if not ended:
        raise (UserError if process.returncode == 2 else ClusterError)(told.rpartition("Error: ")[2].strip())
    return Results(out)
