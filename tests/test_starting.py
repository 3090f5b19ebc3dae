"""`inspect`, `init`, `schema` and `download`."""

import functools
import http.server
import json
import shutil
import threading
import zipfile

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import picture, write_classes, write_image
from typer.testing import CliRunner

from insuray.bundled import SWEEPS
from insuray.cli.app import app
from insuray.data.download import checksum_of, download_cplid
from insuray.errors import UserError
from insuray.study.schema import sweep_schema


def command(*words):
    return json.loads(CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False).stdout)


def kinds(found):
    return {(problem["path"], problem["kind"]) for problem in found["problems"]}


def test_clean_data_has_no_problems(lab):
    found = command("inspect", lab.data, "--sheet", lab.folder / "sheet.png")
    assert (found["images"], found["classes"], found["problems"]) == (
        80,
        {"background": 40, "insulator": 40},
        [],
    )
    assert (lab.folder / "sheet.png").stat().st_size > 10_000


def test_every_planted_problem_is_found_at_once(tmp_path):
    write_classes(tmp_path / "train", range(30))
    write_classes(tmp_path / "test", range(30, 40))
    write_image(
        tmp_path / "train/insulator/leak.jpg", picture("insulator", 33)[:, ::-1].repeat(2, 0).repeat(2, 1)
    )
    shutil.copy(tmp_path / "train/background/000_0.png", tmp_path / "train/insulator/twin.png")
    (tmp_path / "train/insulator/cut.png").write_bytes(b"")
    (tmp_path / "train/insulator/phone.heic").write_bytes(b"x")
    (tmp_path / "test/tower").mkdir()
    assert kinds(command("inspect", tmp_path)) == {
        ("train/insulator/leak.jpg", "duplicate"),
        ("train/insulator/leak.jpg", "leak"),
        ("train/insulator/twin.png", "duplicate"),
        ("train/insulator/twin.png", "conflicting labels"),
        ("train/insulator/cut.png", "unreadable"),
        ("train/insulator/phone.heic", "unreadable"),
        ("test/tower", "empty"),
    }


def test_a_size_that_gives_the_class_away_is_a_shortcut(lab):
    for number in range(40):
        write_image(
            lab.data / f"insulator/{number // 2:03}_{number % 2}.png", picture("insulator", number, 40)
        )
    (problem,) = command("inspect", lab.data)["problems"]
    assert problem["problem"].startswith("Image size predicts the class")


def test_bad_files_of_labels_are_all_named(tmp_path):
    for name, line in (("a", "0 .5 .5 .2 .2"), ("b", "0 0,5 0,5 0,1 1"), ("c", "0 120 16 30 32")):
        write_image(tmp_path / f"{name}.png", picture(name, 0))
        (tmp_path / f"{name}.txt").write_text(line)
    assert kinds(command("inspect", tmp_path)) >= {("b.txt", "bad labels"), ("c.txt", "bad labels")}


def test_the_pasted_defects_of_cplid_are_noticed(shared):
    problems = command("inspect", shared / "cplid")["problems"]
    assert any(own["kind"] == "shortcut" and "'defect'" in own["problem"] for own in problems)
    repeated = [own["path"] for own in problems if own["kind"] == "repeated object"]
    assert sum(path.startswith("Defective") for path in repeated) > 20


def test_init_writes_a_sweep_that_plans_fits_its_time_and_keeps_photos_together(lab):
    estimates = []
    for minutes in (5, 120):
        file = lab.folder / f"it's {minutes}/mine.yaml"
        estimates.append(command("init", lab.data, "--out", file, "--minutes", minutes)["minutes"])
        jsonschema.validate(YAML().load(file), json.loads(file.with_name("sweep.schema.json").read_text()))
        study = lab.study(sweep=str(file))
        assert study.plan(study.arms).trials and study.dataset.table["group"].nunique() == 20
    assert estimates[0] <= 5 < estimates[1] <= 120
    with pytest.raises(UserError, match="exists"):
        command("init", lab.data, "--out", file)


def test_the_schema_takes_every_bundled_sweep_and_no_typo():
    validator = jsonschema.Draft7Validator(sweep_schema())
    for file in SWEEPS.glob("*.yaml"):
        validator.validate(YAML(typ="safe").load(file))
    for wrong in ({"seed": 1}, {"mix": {"mode": "grow"}}, {"sources": {"a": {"kind": "dcgan", "bins": 3}}}):
        assert not validator.is_valid(wrong)


def test_a_download_is_kept_only_with_the_right_checksum(tmp_path):
    contents = {"README.md": b"hello\n", "Normal/images/1.jpg": b"jpeg"}
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for name, content in contents.items():
            archive.writestr(f"Data-1f63/{name}", content)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url, out = f"http://127.0.0.1:{server.server_port}/data.zip", tmp_path / "cplid"
        for wrong, cause in ((url, "checksum"), (f"{url}x", "404")):
            with pytest.raises(UserError, match=cause):
                list(download_cplid(out, wrong))
        assert not out.exists()
        list(download_cplid(out, url, checksum_of(contents)))
        server.shutdown()
    assert (out / "Normal/images/1.jpg").read_bytes() == b"jpeg" and "State Grid" in (
        out / "CREDIT.md"
    ).read_text()
