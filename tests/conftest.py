from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings
from ruamel.yaml import YAML
from support import TINY, InlineRunner, write_classes

from insuray.errors import UserError
from insuray.report.files import write_report
from insuray.results.write import write_results
from insuray.store.files import Folder
from insuray.store.steps import Store
from insuray.study.document import read_sweep
from insuray.study.plan import Study
from insuray.study.run import Run
from insuray.training.device import make_repeatable

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
make_repeatable()


@pytest.fixture(autouse=True)
def _no_cluster_no_hub_and_no_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture
def store(tmp_path):
    return Store(Folder.at(tmp_path / "out"))


class Lab:
    """A folder with small data and a sweep on it. Studies run in this process, with no Ray."""

    def __init__(self, folder):
        self.folder, self.out, self.file = folder, folder / "out", folder / "sweep.yaml"
        self.data = write_classes(folder / "data")
        self.write(TINY)

    def write(self, sweep):
        YAML().dump(sweep, self.file)

    def study(self, *assignments, sweep=None, **options):
        document = read_sweep(sweep or str(self.file), assignments=assignments, **options)
        return Study(document, Store(Folder.at(self.out)))

    def plan(self, *assignments):
        study = self.study(*assignments)
        return study.plan(study.arms)

    def run(self, *assignments, **options):
        self.runner = InlineRunner(Store(Folder.at(self.out)))
        run = Run(self.study(*assignments, **options), self.runner, lambda steps: lambda name, share: None)
        return write_results(run, run.complete())

    def table(self, name):
        return pd.read_parquet(self.out / f"tables/{name}.parquet")

    def page(self):
        return Path(write_report(Folder.at(self.out))).read_text()

    def refusal(self, *assignments):
        """The message with which the study is refused, before anything has run."""
        with pytest.raises(UserError) as caught:
            self.run(*assignments)
        assert not self.runner.ran
        return str(caught.value)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
