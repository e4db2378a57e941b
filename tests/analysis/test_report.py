"""The report of a whole study, and of studies with little in them."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from hand_built import CENTRE, CORNER, LOST, TARGET, Session, make_stimuli
from popout.analysis.page import SIMULATED_MARK
from popout.analysis.published import PUBLISHED
from popout.analysis.report import write_report
from popout.sessions.trials import Trial
from popout.study import StudyFolder
from support import popout

LOOKS = (CENTRE, 200), (CORNER, 300), (TARGET, 1000)


@pytest.fixture(scope="module")
def results(simulated_study, tmp_path_factory):
    root = shutil.copytree(simulated_study.root, tmp_path_factory.mktemp("report") / "study")
    study = StudyFolder.open(root)
    assert "report.html" in popout(study, "analyse", "--data", "simulated")
    return study.results("simulated")


def table(results, name):
    return pd.read_csv(results / "tables" / f"{name}.csv", dtype={"session": str})


def text_of(path):
    return path.read_text(encoding="utf-8")


def test_every_figure_is_there_and_says_simulated(results):
    figures = list((results / "figures").iterdir())
    numbers = {int(n) for path in figures for n in re.findall(r"figure-(\d+)", path.name)}
    assert numbers == set(range(15, 26))
    assert all(SIMULATED_MARK in text_of(path) for path in figures)
    html = text_of(results / "report.html")
    assert "replicat" not in html.lower()
    assert html.index("Data quality</h2>") < html.index("Eye movements</h2>")
    items = [*(f"A{number}" for number in range(1, 13)), "B1", "C1"]
    assert all(f"[{item}]" in html for item in items)


def test_every_published_value_has_ours_beside_it(results):
    found = table(results, "statistics").set_index("key").loc[list(PUBLISHED)]
    missing = found[found.estimate.isna() & found.statistic.isna()]
    # With three people, the 5 deg rule can leave a free-viewing type too few times.
    assert len(missing) < 6
    for key, row in missing.iterrows():
        assert "free_viewing" in key and row.n < 5 and row.note.startswith("Cannot be computed")
    assert found.loc["rt.search.15", "published"] == 952
    assert found.loc["contrast_si.free_viewing.3", "published"] == -0.37


def test_the_docs_name_every_column(results):
    docs = text_of(Path(__file__).parents[2] / "docs" / "analysis.md")
    for path in (results / "tables").iterdir():
        names = {path.name, *table(results, path.stem)} - set(Trial._fields)
        assert [name for name in names if f"`{name}`" not in docs] == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_page_without_any_other_file(results, tmp_path):
    alone = Path(shutil.copy(results / "report.html", tmp_path))
    with sync_playwright() as playwright:
        options = ["--no-sandbox", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(alone.as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        browser.close()
    assert len(widths) == len(list((results / "figures").iterdir())) and all(widths)
    assert [url for url in asked if not url.startswith("data:")] == [alone.as_uri()]


def test_half_a_session_of_one_participant_with_types_under_the_other_task(empty_study):
    graded = {"psi": 0.5, "difficulty": "easy", "level_value": 30}
    images = {
        "a": graded | {"type": 1},
        "again": graded | {"type": 1},
        "b": graded | {"type": 6, "task": "free_viewing", "n_items": 5},
        "unseen": graded | {"type": 7},
    }
    with Session(empty_study, make_stimuli(empty_study.generated, images), data="pilot") as session:
        session.trial("a", *LOOKS, dwell_start_ms=500, correct=True)
        session.trial("again", *LOOKS[:2], outcome="timed_out", correct=False)
        session.trial("b", *LOOKS)
        session.recorder.log("mark", session.now_us, trial=3)
        session.recorder.log("override", session.now_us, what="check", reason="=<i>late</i>")
        session.trial("unseen", (LOST, 500), outcome="absent_key", key_ms=500)
        session.trial("a", *LOOKS, outcome="crash")
    report = write_report(empty_study, "pilot", "berga2019")
    html, results = text_of(report), report.parent
    for words in (
        "sub-007, session 1: ",
        "Not finished",
        "marked by the operator: 1",
        "=&lt;i&gt;late",
        "Confidence intervals cannot be computed",
        "fixed thresholds of Berga",
    ):
        assert words in html
    assert not re.search(r"Simulated|are simulated|\bnan\b|None", re.sub('base64,[^"]*', "", html))
    assert table(results, "trials").participant.tolist() == ["sub-007"] * 5
    found = table(results, "statistics").set_index("key")
    assert found.loc["rt.search.1", "estimate"] == 520
    assert pd.isna(found.loc["rt.search.1", "published"])
    assert found.loc["rt.search.7", "note"].startswith("Cannot be computed")
    assert table(results, "images").localised_share.tolist()[:3] == [1, 0, 1]


def test_imported_images_without_masks_and_then_nothing_at_all(empty_study):
    own = {"type": 0, "type_name": "imported", "task": "free_viewing", "level": 0, "absent": True}
    stimuli = make_stimuli(empty_study.generated, {"street": own})
    with Session(empty_study, stimuli, "a") as session:
        session.trial("street", *LOOKS)
    with Session(empty_study, stimuli, "b"):
        pass
    results = write_report(empty_study, "recorded").parent
    assert "Figure 23 cannot be computed" in text_of(results / "report.html")
    assert "street" in text_of(results / "figures" / "gallery-free-viewing.svg")
    assert table(results, "images").si.isna().all()

    shutil.rmtree(empty_study.tree("recorded") / "sub-a")
    assert "The results cannot be computed" in text_of(write_report(empty_study, "recorded"))
    assert [path.name for path in (results / "figures").iterdir()] == ["quality.svg"]
    assert not (results / "tables" / "statistics.csv").exists()
    assert table(results, "trials").empty
