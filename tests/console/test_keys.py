"""One keyboard serves the participant and the operator, whichever window has the focus."""

import subprocess

import pytest
from playwright.sync_api import expect

from console_page import browser_page, button, console
from real_window import mouse_session

pytestmark = pytest.mark.usefixtures("chromium")


def test_the_participants_keys_work_and_the_operators_typing_does_nothing(study, screen):
    options = "--skip-calibration", "--block=feature-conjunction", "--trials-per-block=5"
    settings = "--set=blank_ms=200", "--set=dwell_ms=600000", "--set=rig.refresh_hz=20"
    with mouse_session(study, screen, *options, *settings) as run, console(study) as (_, address):
        run.expect("screen", name="welcome")
        window = "--window-position=0,0", "--window-size=1000,760"
        with browser_page(screen, arguments=window) as page:
            page.goto(address)
            page.locator("[data-phase=welcome]").wait_for()
            page.evaluate("keys = []; addEventListener('keydown', event => keys.push(event.key))")
            search = ["xdotool", "search", "--sync", "--onlyvisible", "--class", "chrom"]
            run.xdotool("windowfocus", "--sync", int(subprocess.check_output(search, env=screen)))

            def click(locator):
                expect(locator).to_be_enabled(timeout=60_000)
                box, top_px = locator.bounding_box(), page.evaluate("outerHeight - innerHeight")
                x_px, y_px = box["x"] + box["width"] / 2, top_px + box["y"] + box["height"] / 2
                run.xdotool("mousemove", round(x_px), round(y_px), "click", 1)

            def pause_and_type(text):
                click(button(page, "Pause"))
                click(page.get_by_label("A note for the record"))
                run.xdotool("type", text)
                run.xdotool("key", "Return")
                run.expect("note", text=text)
                click(button(page, "Continue"))

            pause_and_type("no n not now")
            run.dismiss("welcome")  # it is back, and only this press dismisses it
            run.dismiss("slide")

            run.expect("onset", trial=1)
            click(button(page, "Mark this trial"))
            run.expect("mark", trial=1)
            run.xdotool("key", "space", "Return", "Tab", "space", "Return", "n")
            run.expect("trial_end", trial=1, outcome="absent_key")
            page.wait_for_function("() => keys.at(-1) === 'n'")  # the browser had the focus
            assert page.evaluate("document.activeElement.tagName") == "BODY"

            run.expect("onset", trial=2)
            pause_and_type("n n and on")
            run.expect("screen", name="slide")
            page.locator("[data-phase=slide]").wait_for()
            assert page.locator("input").count() == 0
            click(button(page, "Pause"))
            click(page.locator(".prompt").get_by_text("Stop"))
            run.finish()

    record = run.record
    assert [trial.outcome for trial in record.trials] == ["absent_key", "interrupted"]
    assert [e["name"] for e in record.named("screen")] == ["welcome"] * 2 + ["slide"] * 2
    assert len(record.named("mark")) == 1 and len(record.named("paused")) == 3
