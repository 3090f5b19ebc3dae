import html
import json
import re
import shutil
import subprocess
import sys

import pytest
from support import write_classes


def figures(page):
    return [json.loads(spec) for spec in re.findall(r'data-name="[^"]*"><script[^>]*>(.*?)</script>', page)]


def test_curves_show_the_mean_over_seeds_and_both_controls(lab):
    summary = lab.run("mix.ratio=[1, 0.5]", "classifier.lr=0.05")
    page, trials = lab.page(), lab.table("trials")
    assert summary.recommendation[0] in html.unescape(page.partition("<h2>")[0])
    for figure, score in zip(figures(page)[1:], ("test_accuracy", "test_f_measure"), strict=False):
        lines = {trace["name"]: trace for trace in figure["data"] if "fill" not in trace}
        means = trials.groupby(["source", "classifier.augment", "ratio"])[score].mean()
        assert lines["plain"]["x"] == [0.5, 1]
        assert lines["plain"]["y"] == pytest.approx(means["plain", "none"].tolist())
        assert lines["real only"]["y"] == pytest.approx([means["none", "none", 0]] * 3)
        assert lines["ordinary augmentation"]["y"] == pytest.approx([means["none", "standard", 0]] * 3)


def test_both_values_of_a_switch_are_drawn(lab):
    lab.run("sources.plain.mirror=[false, true]", "mix.ratio=[0.5, 1]")
    drawn = [trace["x"] for figure in figures(lab.page()) for trace in figure["data"]]
    assert ["False", "True"] in drawn


def test_names_stay_text(lab):
    name = "<img src=x onerror=alert(1)>"
    shutil.rmtree(lab.data)
    write_classes(lab.data, labels=(name, "{{ 7 * 7 }}"))
    lab.run(f"name={name}", f"sources={{'{name}': {{kind: classical}}}}", f"claims=[{{says: '{name}'}}]")
    page = lab.page()
    assert "<img src=x" not in page and html.escape(name) in page and "{{ 7 * 7 }}" in page
    assert "<img" not in json.dumps(figures(page))


def test_the_report_needs_only_the_tables_and_neither_torch_nor_ray_nor_the_network(lab):
    lab.run()
    shutil.rmtree(lab.out / "steps")
    shutil.rmtree(lab.data)
    command = [sys.executable, "-X", "importtime", "-m", "insuray", "report", lab.out]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == str(lab.out / "report/index.html")
    assert not re.search(r"\| +(torch|ray)$", done.stderr, re.MULTILINE)
    assert not re.search(
        r'<(script|link|img)[^>]* (src|href)="(http|//)', (lab.out / "report/index.html").read_text()
    )
