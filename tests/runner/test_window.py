"""The real PsychoPy window on a virtual screen, with the system's pointer and keys."""

import csv
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from popout.runner.ports import host_us
from popout.stimuli.manifest import StimulusSet
from real_window import mouse_session
from support import popout, wait_for

QUICK = "--skip-calibration", "--set", "blank_ms=300"
CORNERS = [(80, 80), (1200, 80), (80, 944), (1200, 944)]


def begin(driver):
    driver.dismiss("welcome")
    driver.dismiss("slide")


@pytest.fixture
def corner_study(empty_study, tmp_path):
    """Noise images, which show any resampling, with a target in each corner."""
    folder, rng = tmp_path / "own", np.random.default_rng(0)
    folder.mkdir()
    rows = [("image", "mask", "task", "block")]
    for number, (x, y) in enumerate(CORNERS):
        Image.fromarray(rng.integers(0, 256, (1024, 1280, 3), np.uint8)).save(
            folder / f"{number}.png"
        )
        mask = Image.new("L", (1280, 1024))
        mask.paste(255, (x - 30, y - 30, x + 30, y + 30))
        mask.save(folder / f"mask{number}.png")
        rows.append((f"{number}.png", f"mask{number}.png", "search", "corners"))
    with (folder / "images.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    popout(empty_study, "stimuli", "import", folder)
    return empty_study


def expected_screen(study, due, size_px):
    stimuli = StimulusSet.read(study.generated)
    entry = stimuli.entries[due["stimulus"]]
    expected = Image.new("RGB", size_px, entry.background_rgb)
    with Image.open(stimuli.folder / entry.image) as image:
        expected.paste(image.convert("RGB"), ((size_px[0] - 1280) // 2, (size_px[1] - 1024) // 2))
    return expected


def test_pixels_are_exact_and_a_dwell_in_each_corner_ends_the_trial(corner_study, screen):
    with mouse_session(corner_study, screen, *QUICK) as driver:
        begin(driver)
        for number in range(4):
            due = driver.expect("image_due")
            driver.expect("onset")
            assert driver.screenshot() == expected_screen(corner_study, due, (1280, 1024))
            x, y = min(
                CORNERS,
                key=lambda c: abs(c[0] - due["box_left_px"]) + abs(c[1] - due["box_top_px"]),
            )
            if number == 0:
                driver.xdotool("mousemove", x, 1024 - y)  # where a mirrored axis would put it
                time.sleep(1.5)
                assert not driver.record.named("trial_end")
            driver.xdotool("mousemove", x, y)
            end = driver.expect("trial_end")
            driver.xdotool("mousemove", 640, 512)
            gaze = driver.record.gaze(due["gaze_file"]).columns
            last = gaze["seq"] == end["last_seq"]
            assert (end["outcome"], gaze["left_x_px"][last], gaze["left_y_px"][last]) == (
                "found",
                x,
                y,
            )
        driver.dismiss("done")
        assert "4 of 4" in driver.finish()
    assert driver.process.returncode == 0
    assert "Search trials replayed: 4" in popout(corner_study, "verify")


@pytest.mark.parametrize("screen", ["1921x1081"], indirect=True)
def test_a_larger_screen_the_key_a_blink_escape_and_a_kill(study, screen):
    options = *QUICK, "--block", "colour-red", "--trials-per-block", "4"
    with mouse_session(study, screen, *options) as driver:
        begin(driver)
        driver.xdotool("mousemove", 0, 0, "mousedown", 1)
        due = driver.expect("image_due")
        driver.expect("onset")
        assert driver.screenshot() == expected_screen(study, due, (1921, 1081))
        driver.expect("alert", kind="no_gaze")
        driver.xdotool("mouseup", 1, "key", "n")
        driver.expect("trial_end", outcome="absent_key")
        driver.expect("onset")
        driver.xdotool("key", "Escape")
        driver.expect("prompt", kind="pause")
        driver.xdotool("key", "F2")
        driver.dismiss("slide")
        driver.expect("onset")
    with mouse_session(study, screen, *options) as driver:
        driver.expect("resumed")
        begin(driver)
        driver.expect("onset")
        driver.xdotool("key", "Escape")
        driver.expect("prompt", kind="pause")
        driver.xdotool("key", "F9")
        driver.finish()
    trials = driver.record.trials
    assert [trial.outcome for trial in trials] == ["absent_key", *["interrupted"] * 3]
    assert len({trial.stimulus for trial in trials}) == 4
    assert "All is in order" in popout(study, "verify")


@pytest.mark.parametrize("screen", ["1024x600"], indirect=True)
def test_a_small_screen_scales_a_rehearsal_and_closing_the_window_stops_it(study, screen):
    with mouse_session(study, screen, *QUICK, "--block", "size") as driver:
        scale = driver.expect("started")["screen"]["scale"]
        assert scale == pytest.approx(600 / 1024)
        begin(driver)
        due = driver.expect("image_due")
        x, y = (
            (due[f"box_{a}_px"] + due[f"box_{b}_px"]) / 2 * scale
            for a, b in (("left", "right"), ("top", "bottom"))
        )
        driver.xdotool("mousemove", round(x), round(y))
        driver.expect("trial_end", outcome="found")
        driver.ask_to_close()
        wait_for(lambda: driver.process.poll() is not None)
        assert "Stopped: window closed" in driver.finish()
    assert driver.record.events[-1]["cause"] == "window closed"


def test_without_a_screen_the_message_is_plain_and_nobody_is_enrolled(study, screen):
    del screen["DISPLAY"]
    output = popout(study, "run", "--participant", "m1", "--rig", "mouse", ok=False, env=screen)
    assert "Cannot open the participant's window" in output
    assert not study.tree("simulated").exists()


def test_setting_the_system_clock_changes_no_timing(study, screen, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        pytest.skip("needs libfaketime")
    offset = tmp_path / "offset"
    offset.write_text("+0", encoding="utf-8")
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(offset)}
    faked |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    sleep = "import select, time; time.sleep = lambda s: select.select([], [], [], s)"
    (tmp_path / "sitecustomize.py").write_text(sleep, "utf-8")  # libfaketime breaks Python's own
    faked["PYTHONPATH"] = str(tmp_path)
    options = *QUICK, "--block", "size", "--trials-per-block", "2"
    with mouse_session(study, {**screen, **faked}, *options) as driver:
        driver.env = screen
        begin(driver)
        driver.xdotool("mousedown", 1)
        for jump in ("+1d", "-1d"):
            onset = driver.expect("onset")
            offset.with_suffix(".new").write_text(jump, encoding="utf-8")
            offset.with_suffix(".new").replace(offset)
            time.sleep(0.3)
            before_us = host_us()
            driver.xdotool("key", "n")
            end = driver.expect("trial_end", outcome="absent_key")
            assert before_us - 100_000 < onset["host_us"] + 1000 * end["key_ms"] < host_us()
        driver.dismiss("done")
        assert "2 of 2" in driver.finish()
