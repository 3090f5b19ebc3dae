import codecs

import pytest
from support import GAN

from insuray.bundled import SWEEPS
from insuray.errors import UserError
from insuray.study.document import read_sweep
from insuray.study.grid import Grid
from insuray.study.search import corners

TEXT = """name: mine
data: {path: data, size: 16, group: '^(\\d+)_'}
classifier:
  lr: [3e-4, 1e-3]
mix: {real: [4, 75%], ratio: [20%, 0.4]}
sources:
  plain: {kind: classical}
presets:
  small: {classifier: {steps: 7}, sources: {plain: {zoom: 2}}}
"""
BUNDLED = sorted(file.stem for file in SWEEPS.glob("*.yaml"))


def grid_of(folder, content, *assignments, **options):
    (folder / "sweep.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Grid(read_sweep(str(folder / "sweep.yaml"), assignments=assignments, **options))


def test_lists_are_axes(tmp_path):
    arms = grid_of(tmp_path, TEXT).arms
    assert {(arm.classifier.lr, arm.mix.real, arm.mix.ratio) for arm in arms} == {
        (lr, real, ratio) for lr in (3e-4, 1e-3) for real in (4, "75%") for ratio in (0.2, 0.4)
    }


def test_a_setting_that_is_a_list_takes_a_list_of_lists_to_be_an_axis(tmp_path):
    assert "classifier.widths" not in grid_of(tmp_path, TEXT, "classifier.widths=[1,2,3,4]").axes
    arms = grid_of(tmp_path, TEXT, "classifier.widths=[[1,2,3,4],[5,6,7,8]]").arms
    assert {arm.classifier.widths for arm in arms} == {(1, 2, 3, 4), (5, 6, 7, 8)}


def test_on_an_axis_of_models_each_takes_its_own_settings(tmp_path):
    changes = "classifier={model: [conv4, resnet18], kernel: [3, 5], pretrained: false}", "mix={}"
    arms = grid_of(tmp_path, TEXT, *changes).arms
    assert [(arm.classifier.model, arm.value("classifier.kernel")) for arm in arms] == [
        ("conv4", 3),
        ("conv4", 5),
        ("resnet18", None),
    ]


def test_the_command_line_wins_over_the_preset_and_the_preset_over_the_file(tmp_path):
    (arm, *_) = grid_of(tmp_path, TEXT, "sources.plain.zoom=3", preset="small").arms
    assert (arm.classifier.lr, arm.classifier.steps, arm.settings.zoom) == (3e-4, 7, 3)


def test_paths_are_relative_to_the_file_but_typed_ones_to_the_working_directory(tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert grid_of(tmp_path, TEXT).sweep.data.path == tmp_path / "data"
    assert grid_of(tmp_path, TEXT, data="2024").sweep.data.path == elsewhere / "2024"
    (arm, *_) = grid_of(tmp_path, TEXT, "sources={mine: {kind: folder, path: made}}").arms
    assert arm.settings.path == elsewhere / "made"


@pytest.mark.parametrize("pattern", [r"^(\d+)_", "[a-z]", "(.*) #", r"\d{3}"])
def test_a_typed_pattern_stays_as_typed(tmp_path, pattern):
    assert grid_of(tmp_path, TEXT, f"data.group={pattern}").sweep.data.group.pattern == pattern


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        TEXT.strip(),
    ],
)
def test_the_way_that_a_file_is_saved_changes_nothing(tmp_path, content):
    clean = grid_of(tmp_path, TEXT).arms
    assert grid_of(tmp_path, content).arms == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "name: again\n", "line 10"),
        (TEXT.replace("  lr", "\tlr"), "line 4"),
        (TEXT.replace("mine", "été").encode("cp1252"), "UTF-8"),
        ("", "should hold settings"),
        ("a: &a [*a]", "Cannot read"),
        ("#" * 300_000, "larger than"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        grid_of(tmp_path, content)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["clasifier.lr=1"], "Did you mean 'classifier'?"),
        (["classifier.stpes=1"], "classifier.stpes is not a setting. Did you mean 'steps'?"),
        (["data.sise=8"], "Did you mean 'size'?"),
        (["classifier.model=resnet-50"], "Did you mean 'resnet50'?"),
        (["sources.plain.kind=cycle-gan"], "Did you mean 'cyclegan'?"),
        (["mix.ratio=0.2,0.4"], "[0.2,0.4]"),
        (["mix.ratio=[]"], "empty list"),
        (["mix.real=0.5"], "75%"),
        (["mix.real=500"], "'background' has 24"),
        (["mix={mode: replace, ratio: 1}"], "ratio below 1"),
        (["mix={mode: replace, ratio: 0.9, real: 2}"], "leaves no real image"),
        (["seeds=0"], "a count from 1"),
        (["data.val=[0.1, 0.2]"], "cannot be an axis"),
        (["data.group=("], "regular expression"),
        (["data.path=nowhere"], "does not exist"),
        (["data.positive=insulater"], "Did you mean 'insulator'?"),
        (["classifier.kernel=7"], "leaves no pixels"),
        (["classifier={model: inception_v3}"], "75 or more"),
        (["classifier.lr={low: 1, high: 2}"], "needs a `search`"),
        ([GAN, "data.size=18"], "multiple of 4"),
        ([GAN, "sources.hue.workers=3"], "multiple of workers"),
        (["sources.plain.classes=[tower]"], "no class is 'tower'"),
        (["claims=[{says: x, arms: {mix.ratoi: 1}}]"], "Did you mean 'mix.ratio'?"),
        (["seeds=1000", f"classifier.steps={list(range(1, 102))}"], "limit is 100,000"),
    ],
)
def test_mistakes_are_refused_before_any_training(lab, assignments, message):
    assert message in lab.refusal(*assignments)


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_sweeps_fit_any_data(name):
    assert f"insuray run {name}" in (SWEEPS / f"{name}.yaml").read_text().partition("\nname:")[0]
    for preset in (None, "smoke"):
        grid = Grid(read_sweep(name, data="any", preset=preset))
        arms = corners(grid).arms
        assert all(isinstance(arm.mix.real, str) for arm in arms)
        of_ratios = name not in ("best", "detector", "faults", "gan-losses", "reader", "search", "thermal")
        assert not of_ratios or len({arm.mix.ratio for arm in arms}) >= 5


@pytest.mark.parametrize(
    "name", [name for name in BUNDLED if "network: published" in (SWEEPS / f"{name}.yaml").read_text()]
)
def test_paper_presets_have_the_published_generator(name):
    arms = corners(Grid(read_sweep(name, data="any", preset="paper"))).arms
    gans = [(arm.size, arm.settings) for arm in arms if arm.source == "hue"]
    assert {(size, gan.network, gan.blocks, gan.steps) for size, gan in gans} == {
        (256, "published", 9, 15000)
    }
