"""The pages, in a real browser."""

import shutil
import threading
import urllib.error
import urllib.request

import pandas as pd
import pytest
from conftest import Lab
from playwright.sync_api import expect, sync_playwright
from support import GAN, InlineRunner, write_classes

import insuray
from insuray.errors import UserError
from insuray.report.files import write_report
from insuray.report.server import Dashboard
from insuray.results.write import write_results
from insuray.store.files import Folder
from insuray.store.lease import leased
from insuray.study import run as running

ODD = "<script>alert(1)<", "=1+1", "绝缘子"
SOURCES = GAN[:-1] + ", '=1+1': {kind: classical, filter: copy}}"
QUIET = "background-networking", "component-update", "sync", "gpu", "quic"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("pages"))
    shutil.rmtree(lab.data)
    write_classes(lab.data, labels=ODD)
    lab.run(SOURCES, "mix.ratio=[0.5, 1]", "mix.real=[6, 8]", "classifier.lr=[0.05, 0.01]")
    write_report(Folder.at(lab.out))
    return lab


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[f"--disable-{part}" for part in QUIET])


@pytest.fixture
def page(browser):
    """A test fails if its page logs an error, opens an alert, or asks for anything from outside."""
    page, wrong = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: message.type == "error" and wrong.append(message.text))
    page.on("pageerror", lambda error: wrong.append(error))
    page.on("dialog", lambda dialog: (wrong.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda own: (
            own.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")) or wrong.append(own.url)
        ),
    )
    yield page
    page.close()
    assert wrong == []


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        servers.append(server := Dashboard(Folder.at(folder), 0))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.url

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def open_report(page, study, name=""):
    """From a copy of the one file, as if it had been mailed."""
    page.goto(f"{shutil.copy(study.out / 'report/index.html', study.folder / 'mailed.html').as_uri()}#{name}")


def drawn(page):
    return page.wait_for_function("document.querySelector('#chart').data").json_value()


def test_every_page_opens_and_only_those_with_data_are_there(page, study):
    open_report(page, study)
    titles = page.locator("nav a").all_inner_texts()
    assert {"Overview", "Curves", "Explore", "GAN training", "Hue domains"} < set(
        titles
    ) and "Detection" not in titles
    for title in titles:
        (link := page.locator("nav").get_by_role("link", name=title, exact=True)).click()
        expect(link).to_have_attribute("aria-current", "page")  # Until then, the last page is still shown.
        shown = page.locator("section:visible")
        expect(shown.locator(".js-plotly-plot")).to_have_count(
            shown.locator(".figure").count(), timeout=30_000
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_a_click_on_an_effect_shows_its_trials_and_the_images_that_changed(page, study):
    open_report(page, study)
    arms = page.wait_for_function(
        "document.querySelector('.figure').data?.map(trace => trace.customdata[0])"
    ).json_value()
    changes = study.table("changes")
    place, arm = next(pair for pair in enumerate(arms) if pair[1] in set(changes["arm"]))
    page.locator(".point").nth(place).click(force=True)
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("h2")).to_have_text(study.table("arms").set_index("arm")["words"][arm])
    trials = study.table("grid").query("arm == @arm")
    assert all(
        f"{score:.1%}" in dialog.locator("table").first.inner_text() for score in trials["test_accuracy"]
    )
    assert all(label in dialog.locator("table").nth(1).inner_text() for label in ODD)
    expect(dialog.locator(".scatterlayer .trace")).to_have_count(4)
    assert dialog.locator("img").count() == (changes["arm"] == arm).sum()


def test_fixed_and_broken_images_are_those_whose_answers_changed(study):
    grid, predictions = study.table("grid"), study.table("predictions").query("split == 'test'")
    right = predictions.assign(right=predictions["label"] == predictions["predicted"]).merge(
        grid[["trial", "arm"]]
    )
    right = right.groupby(["arm", "image"])["right"].mean()
    baselines = study.table("verdicts").query("baseline == 'real'").groupby("arm")["baseline_arm"].first()
    changes = study.table("changes")
    expected = [
        right[arm, image] - right[baselines[arm], image]
        for arm, image in changes[["arm", "image"]].to_numpy()
    ]
    assert len(changes) and changes["change"].tolist() == pytest.approx(expected)


def test_exploring_splits_by_every_axis_unless_told_to_average_and_then_says_so(page, study):
    open_report(page, study, "explore")
    grid = study.table("grid").query("source == 'hue'")
    lines = {trace["name"]: trace for trace in drawn(page)}
    own = grid.query("`mix.real` == 6 and `classifier.lr` == 0.05").groupby("ratio")["test_accuracy"].mean()
    assert lines["hue, real 6, augment none, lr 0.05"]["y"] == pytest.approx(own.tolist(), abs=1e-4)
    assert lines["hue, real 6, augment none, lr 0.05"]["line"]["color"] == page.evaluate(
        "study().colours.hue"
    )

    page.get_by_label("Average over other axes").check()
    expect(page.locator("#pooled")).to_contain_text("averaged over mix.real")
    page.get_by_role("group", name="mix.real").get_by_label("6").uncheck()
    page.get_by_label("Metric").select_option("val_f_measure")
    own = grid.query("`mix.real` == 8").groupby("ratio")["val_f_measure"].mean()
    assert next(trace["y"] for trace in drawn(page) if trace["name"] == "hue") == pytest.approx(
        own.tolist(), abs=1e-4
    )

    page.get_by_role("group", name="mix.real").get_by_label("6").check()
    page.get_by_label("View").select_option("heat")
    page.get_by_label("Facet").select_option("source")
    cells = grid.pivot_table("val_f_measure", "mix.real", "ratio").to_numpy()
    maps = [[cell for row in trace["z"] for cell in row] for trace in drawn(page)]
    assert pytest.approx(cells.ravel().tolist(), abs=1e-4) in maps
    expect(page.locator("#pooled")).to_contain_text("averaged over classifier.lr")
    page.get_by_label("View").select_option("parallel")
    assert {arm for trace in drawn(page) for arm in trace["customdata"]} == set(study.table("arms")["arm"])


def test_trials_sort_and_download_with_text_kept_as_text(page, study):
    open_report(page, study, "trials")
    page.get_by_role("group", name="source", exact=True).get_by_label("none").uncheck()
    page.get_by_role("button", name="Test accuracy").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    saved = pd.read_csv(download.value.path())
    assert set(saved["source"]) == {"hue", "'=1+1"} and saved["test_accuracy"].is_monotonic_decreasing
    assert len(saved) == (study.table("grid")["source"] != "none").sum()
    assert "'=1+1" in set(pd.read_csv(study.out / "report/csv/trials.csv")["source"])


def test_a_figure_downloads_as_svg(page, study):
    open_report(page, study)
    page.locator(".js-plotly-plot").hover()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as SVG").click()
    assert "Gain in accuracy" in download.value.path().read_text()


def test_figures_for_print_and_for_a_notebook_are_those_of_the_pages(browser, lab):
    lab.run("mix.ratio=[0.5, 1]")
    results = insuray.load(lab.out)
    assert (
        results.trials.equals(lab.table("trials")) and results.figures["Accuracy against ratio on test"].data
    )
    write_report(Folder.at(lab.out), figures="svg", every_table=True)
    assert len([*lab.out.glob("report/figures/*.svg")]) == len(results.figures)
    assert len(pd.read_csv(lab.out / "report/csv/predictions.csv")) == len(results["predictions"])


def test_a_users_page_is_added_and_its_mistakes_are_named(study, tmp_path):
    (tmp_path / "pages").mkdir()
    (mine := tmp_path / "pages/15-mine.html").write_text('{% set title = "Mine" %}{{ done | length }} scores')
    (tmp_path / "pages/75-domains.html").write_text("")
    shutil.copytree(study.out / "tables", tmp_path / "study/tables")
    write_report(Folder.at(tmp_path / "study"), tmp_path)
    html = (tmp_path / "study/report/index.html").read_text()
    assert f"{len(study.table('grid'))} scores" in html and ">Mine<" in html and "Hue domains" not in html
    mine.write_text("\n{% if %}")
    with pytest.raises(UserError, match=r"15-mine.html, line 2"):
        write_report(Folder.at(tmp_path / "study"), tmp_path)


def test_the_dashboard_follows_a_study_from_its_start_to_its_end(page, serve, lab, monkeypatch):
    monkeypatch.setattr(running, "_SECONDS_BETWEEN_TABLES", 0)
    page.goto(serve(lab.folder))
    expect(page.locator("main")).to_contain_text("no study here yet")
    study = lab.study()

    class Slow(InlineRunner):
        def run(self, agenda, shelves):
            page.get_by_role("link", name="out").click()
            expect(page.locator("#state")).to_contain_text("0 of 6 trials are done. It has no results yet")
            (held,) = agenda.take("tune")
            super().run(agenda, shelves)
            agenda.progress(held.name, 0.5)
            expect(page.locator(".answer")).to_contain_text("no advice yet", timeout=30_000)
            expect(page.locator("#state")).to_contain_text("5 of 6")
            page.get_by_role("link", name="Trials").click()
            page.get_by_role("group", name="source", exact=True).get_by_label("none").uncheck()
            agenda.put_back(held.name)
            super().run(agenda, shelves)

    with leased(study.store.folder):
        run = running.Run(study, Slow(study.store), lambda steps: lambda name, share: None, write_results)
        write_results(run, run.complete())
    expect(page.locator("#state")).to_be_hidden(timeout=30_000)
    expect(page.locator("#count")).to_have_text("2 rows.")
    page.get_by_role("link", name="All studies").click()
    expect(page.locator(".point")).to_have_count(1)


def test_the_server_gives_nothing_but_studies_and_only_to_this_machine(serve, study, tmp_path):
    shutil.copytree(study.out / "tables", tmp_path / "runs/研究 #1/tables")
    shutil.copytree(study.out / "tables", tmp_path / "secret/tables")
    url = serve(tmp_path / "runs")

    def status(path, **headers):
        try:
            with urllib.request.urlopen(urllib.request.Request(url + path, headers=headers)) as answer:
                return answer.status
        except urllib.error.HTTPError as error:
            error.close()
            return error.code

    assert status("news?study=%E7%A0%94%E7%A9%B6%20%231") == 200
    assert {
        status(path)
        for path in ("?study=../secret", f"?study={tmp_path}/secret", "../secret/tables/study.parquet")
    } == {404}
    assert status("", Host="other.example") == 403


def test_an_empty_or_failed_study_says_so(page, lab):
    lab.out.mkdir()
    page.goto(f"file://{write_report(Folder.at(lab.out))}")
    expect(page.locator("#state")).to_contain_text("This study is empty")
    lab.run("classifier.lr=1e38")
    page.goto(f"file://{write_report(Folder.at(lab.out))}#trials")
    page.reload()
    expect(page.locator(".sortable")).to_contain_text("Lower classifier.lr")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("section:visible")).to_contain_text("6 trials failed")
