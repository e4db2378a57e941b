"""The operator's day, in a browser."""

import pytest
import yaml
from playwright.sync_api import expect

from console_page import QUICK, browser_page, button, console, stopping_sessions
from popout.sessions.participant import Participant
from standin_smi import iview_x
from support import popout

pytestmark = pytest.mark.usefixtures("chromium")
expect.set_options(timeout=60_000)

NOTE = '<img src=x onerror="document.title=1"> =1+1'
FIELDS = "input, textarea, select, a:visible"


def picture(page):
    return page.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def start_dry_run(page, settings):
    page.get_by_label("Settings").fill("\n".join(settings))
    button(page, "Start").click()


def test_from_a_new_participant_to_a_replay(study, screen):
    person = Participant.at(study, "simulated", "007")
    with stopping_sessions(study), browser_page(size=(1000, 640)) as page:
        with console(study, screen) as (process, address):
            page.goto(address)
            page.get_by_role("link", name="New participant").click()
            page.get_by_role("heading", name="New participant").wait_for()
            page.get_by_text("Dry run").click()
            page.get_by_label("Participant ID").fill("007")
            page.get_by_text("Run a part of the study").click()
            page.get_by_label("feature-conjunction").check()
            start_dry_run(page, ["dwel_ms=800"])
            expect(page.locator("form [role=alert]")).to_contain_text("dwel_ms is not a known key")
            start_dry_run(page, [*QUICK, "rig.refresh_hz=30"])

            page.locator("[data-phase=image]").wait_for()
            expect(page.locator(FIELDS)).to_have_count(0)
            button(page, "Pause after this image").click()
            page.get_by_label("A note for the record").fill(NOTE)
            button(page, "Save note").click()
            expect(page.get_by_text(f"Note: {NOTE}")).to_be_visible()
            process.kill()
            expect(page.get_by_text("The console has stopped")).to_be_visible()
        assert study.running() == [("simulated", "007")]

        with console(study, screen) as (_, address):
            page.goto(address)
            button(page, "Mark this trial").click()
            button(page, "Continue").click()
            page.locator("[data-phase=image]").wait_for()
            button(page, "Stop").dblclick()  # the second click confirms
            expect(page.get_by_text("The training is not finished.", exact=True)).to_be_visible()
            expect(page.get_by_role("link", name="Continue")).to_be_visible()

            page.get_by_role("link", name="Replay trials").click()
            expect(page.locator(".trials")).to_contain_text("marked")
            page.get_by_label("Time since onset").fill("0")
            expect(page.locator("output")).to_contain_text("0.00 s of")
            at_onset = picture(page)
            button(page, "Play").click()
            expect(page.locator("output")).not_to_contain_text("0.00 s of")
            expect(button(page, "Play")).to_be_visible()
            assert picture(page) != at_onset

    (record,) = person.records()
    assert [event["text"] for event in record.named("note")] == [NOTE]
    assert [e["choice"] for e in record.named("answer") if e["kind"] == "pause"] == ["resume"]
    assert record.events[-1]["cause"] == "quit" and len(record.trials) >= 2
    assert record.protocol.timing.blank_ms == 300
    popout(study, "verify")


def test_a_real_run_needs_consent_and_a_reason_for_failed_checks(study, screen, tmp_path):
    with (
        iview_x(tmp_path, rate_hz=50) as server,
        stopping_sessions(study),
        console(study, screen) as (_, address),
        browser_page(size=(1000, 640)) as page,
    ):
        rig_file = study.rig_files()["smi-red"]
        rig = yaml.safe_load(rig_file.read_bytes())
        rig["options"] |= server.options
        rig_file.write_text(yaml.safe_dump(rig), encoding="utf-8")
        page.goto(f"{address}#/recorded/new")
        page.get_by_label("Participant ID").fill("p01")
        page.get_by_label("Vision correction").select_option("glasses")
        button(page, "Start").click()
        expect(page.locator("input:invalid")).to_have_attribute("type", "checkbox")
        page.get_by_label("informed consent").check()
        button(page, "Start").click()
        refusal = page.locator("form [role=alert]")
        expect(refusal).to_contain_text("Monitor record: this rig's monitor was never measured")
        expect(refusal).not_to_contain_text("complete and unchanged")
        page.get_by_label("Reason to start anyway").fill("--no photometer")
        button(page, "Start").click()
        expect(page.locator(".message")).to_contain_text("--no photometer")
        button(page, "Pause").click()
        page.locator(".prompt").get_by_text("Stop").click()
        expect(page.get_by_text("consent given · vision correction: glasses")).to_be_visible()
    assert Participant.find(study, "recorded", "p01").enrolment["reason"] == "--no photometer"
