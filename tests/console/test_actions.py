"""The operator's rarer actions, in a browser."""

import os

import pytest
from playwright.sync_api import expect

from console_page import QUICK, Client, browser_page, button, console
from popout.sessions.ids import known_ids, retired_ids
from real_window import mouse_session
from stimulus_tools import edit_yaml, keep_types

pytestmark = pytest.mark.usefixtures("chromium")
expect.set_options(timeout=60_000)


def test_override_skip_and_recalibrate(study, screen):
    settings = *QUICK, "dwell_ms=600000", "rig.refresh_hz=20"
    options = "--block=feature-conjunction", *(f"--set={setting}" for setting in settings)
    with (
        mouse_session(study, screen, *options) as run,
        console(study) as (_, address),
        browser_page(size=(1000, 640)) as page,
    ):
        page.goto(address)
        run.dismiss("welcome")
        run.expect("screen", name="seating")
        run.xdotool("key", "n")
        run.dismiss("calibration_notice")  # the pointer stays where it is, so the validation fails

        button(page, "Go on all the same").click()
        expect(page.locator(".prompt input:invalid")).to_have_count(1)
        page.get_by_label("A reason to go on").fill("thick glasses")
        button(page, "Go on all the same").click()
        expect(page.locator(".message")).to_contain_text("failed validation: thick glasses")
        run.dismiss("slide")

        run.expect("onset", trial=1)
        button(page, "Skip").click()
        expect(page.get_by_text("Trial 2", exact=True)).to_be_visible()
        button(page, "Recalibrate").click()
        run.dismiss("calibration_notice")
        expect(button(page, "Repeat")).to_be_visible()
        page.locator(".prompt").get_by_text("Stop").click()
        expect(page.get_by_text("Trials were run on a validation that failed.")).to_be_visible()
        run.finish()

    record = run.record
    assert [trial.outcome for trial in record.trials] == ["skipped", "interrupted"]
    assert [event["passed"] for event in record.named("validation")] == [False, False]
    assert [event["reason"] for event in record.named("override")] == ["thick glasses"]


def test_the_checks_page_lists_failures_first_and_makes_missing_stimuli(empty_study, screen):
    study = keep_types(empty_study, "size")
    edit_yaml(study.protocol_file, default_rig="mouse")
    with console(study, screen) as (_, address), browser_page(size=(1000, 640)) as page:
        page.goto(address)
        page.get_by_role("link", name="Check the rig").click()
        expect(page.get_by_label("Rig")).to_have_value("mouse")
        button(page, "Run the checks").click()
        rows = page.locator("tr:has(td)")
        expect(rows.first).to_contain_text("failedStimuli")
        expect(rows.filter(has_text="1280 x 1024")).to_contain_text("passedWindow")
        button(page, "Make the stimuli").click()
        expect(rows).to_have_count(0)
        expect(button(page, "Run the checks")).to_be_visible()
        expect(button(page, "Make the stimuli")).to_have_count(0)
    assert (study.generated / "manifest.csv").is_file()


def test_a_withdrawal_needs_the_id_typed_again(used_study):
    with console(used_study) as (_, address), browser_page(size=(1000, 640)) as page:
        page.goto(f"{address}#/simulated/person/P07")
        page.get_by_role("link", name="Withdraw").click()
        expect(page.get_by_text("sessions/simulated/sub-P07/")).to_be_visible()
        page.get_by_label("Type the ID").fill("P071")
        button(page, "Delete for good").click()
        expect(page.get_by_text("Nothing was deleted")).to_be_visible()
        assert sorted(known_ids(used_study, "simulated")) == ["P07", "P071"]
        page.get_by_label("Type the ID").fill("p07")
        button(page, "Delete for good").click()
        expect(page.get_by_text("Exports: delete each one whole")).to_be_visible()
        page.get_by_role("link", name="← Participants").click()
        expect(page.get_by_text("Withdrawn: P07")).to_be_visible()
    assert list(known_ids(used_study, "simulated")) == ["P071"]
    assert list(retired_ids(used_study, "simulated")) == ["P07"]


def test_the_roster_knows_of_a_stale_report_and_stale_stimuli(used_study):
    client, report = Client(used_study), used_study.results("simulated") / "report.html"
    report.parent.mkdir(parents=True)
    report.touch()
    assert not client.get("people/simulated").json["report_behind"]
    assert not client.get("study").json["problems"]
    os.utime(report, (1e9, 1e9))
    edit_yaml(used_study.catalogue_file, images_per_level=2)
    assert client.get("people/simulated").json["report_behind"]
    assert "images_per_level was '1'" in client.get("study").json["problems"][0]
