"""Shortened sessions in the real window, against the stand-ins."""

import os
import signal
from itertools import pairwise

import pytest

import real_window
import standin_eyelink
from popout.sessions.participant import Participant
from standin_gaze import Planted
from standin_smi import iview_x
from support import popout
from tracker_bench import set_up_rig

ERRORS = {"left_error_deg": 0.6, "right_error_deg": 1.2, "noise_deg": 0.03}
SHORT = {
    "timing.blank_ms": 200,
    "dwell.dwell_ms": 400,
    "calibration.move_ms": 50,
    "calibration.settle_ms": 50,
    "calibration.measure_ms": 100,
}


def with_eyelink(study, screen, host, **behaviour):
    set_up_rig(study, "eyelink", {**standin_eyelink.OPTIONS, "calibration_type": "HV5"})
    return {**screen, **standin_eyelink.environment(host, **behaviour)}


def session(study, env, rig):
    arguments = ["--pilot", "--rig", rig, "--consent", "--reason", "a virtual screen", "--type", 12]
    arguments += ["--trials-per-block", 2, *(f"--set={k}={v}" for k, v in SHORT.items())]
    return real_window.session(study, env, Participant.at(study, "pilot", "p1"), *arguments)


def calibrate(driver):
    driver.expect("screen", name="seating")
    driver.xdotool("key", "n")
    driver.dismiss("calibration_notice")
    assert driver.expect("calibration")["completed"]
    validation = driver.expect("validation")
    driver.expect("prompt", kind="validation")
    driver.xdotool("key", "space")
    return validation


def finish(driver):
    driver.dismiss("closing_notice")
    driver.dismiss("done")
    output = driver.finish()
    assert driver.process.returncode == 0, output


def run_whole(study, env, rig, planted):
    """Check what both trackers must deliver, and return the record and its sample times."""
    with session(study, env, rig) as driver:
        driver.dismiss("welcome")
        validation = calibrate(driver)
        driver.dismiss("slide")
        finish(driver)
    record = driver.record
    assert validation["left"]["accuracy_deg"] == pytest.approx(0.6, abs=0.05)
    assert validation["right"]["accuracy_deg"] == pytest.approx(1.2, abs=0.05)
    assert [(trial.outcome, trial.eye) for trial in record.trials] == [("found", "left")] * 2
    for onset in record.named("onset"):
        assert abs(onset["onset_tracker_us"] - planted.tracker_us(onset["host_us"])) < 5000
    assert not record.unsaved_tracker_files
    popout(study, "verify")
    return record, sample_times(record)


def sample_times(record):
    files = (record.gaze(path.name) for path in record.gaze_files())
    return [time_us for gaze in files for time_us in gaze.columns["tracker_us"].tolist()]


def test_an_smi_session_on_a_faulty_link(study, screen, tmp_path):
    faults = dict.fromkeys(["lost", "duplicated", "reordered", "garbled"], 0.01)
    with iview_x(tmp_path / "pc", tabs=True, **ERRORS, **faults) as server:
        options = {**server.options, "calibration_points": 5}
        set_up_rig(study, "smi-red", options, sample_rate_hz=500)
        record, times = run_whole(study, screen, "smi-red", server.planted)
    (saved,) = record.named("tracker_file_saved")
    rows = [r.split("\t") for r in (server.folder / saved["name"]).read_text("ascii").split("\n")]
    pictures = [row[3] for row in rows if row[-1].endswith(".png")]
    assert pictures[::2] == [f"{trial.stimulus}.png" for trial in record.trials]
    hit = {int(line.split()[2]) for line in server.commands() if line.startswith("#")}
    first, last = record.trials[0].onset_tracker_us, record.trials[-1].offset_tracker_us
    sent = [t for t in (int(r[0]) for r in rows if r[1] == "SMP") if first <= t <= last]
    assert sorted(t for t in times if first <= t <= last) == [t for t in sent if t not in hit]


def test_an_eyelink_session(study, screen, tmp_path):
    env = with_eyelink(study, screen, tmp_path / "host", refuses=["binocular_enabled"], **ERRORS)
    record, times = run_whole(study, env, "eyelink", Planted())
    checks = {row["name"]: row for row in record.runs[0]["checks"]}
    assert all(checks[name]["passed"] for name in ("Window", "Tracker", "Sample rate", "Samples"))
    assert "refused `binocular_enabled = YES`" in checks["Tracker"]["detail"]
    (saved,) = record.named("tracker_file_saved")
    edf = record.vendor_folder / saved["name"]
    lines = edf.read_text("ascii").splitlines()
    written = [int(line) for line in lines if line.isdigit()]
    assert [time_us for time_us in times if time_us >= written[0]] == written
    images = [line.split()[-3] for line in lines if "IMGLOAD" in line]
    assert [(edf.parent / image).is_file() for image in images] == [True, True]


def test_iview_x_dies_mid_trial_and_the_session_goes_on(study, screen, tmp_path):
    with iview_x(tmp_path / "pc", rate_hz=50, die_in_trial=1) as server:
        options = {**server.options, "calibration_points": 2, "native_validation": False}
        set_up_rig(study, "smi-red", options)
        with session(study, screen, "smi-red") as driver:
            driver.dismiss("welcome")
            calibrate(driver)
            driver.dismiss("slide")
            driver.expect("prompt", kind="tracker")
            cut, times = driver.record.trials[0], sample_times(driver.record)
            ports = {key: options[key] for key in ("command_port", "listen_port")}
            with iview_x(tmp_path / "pc", rate_hz=50, clock_offset_us=0, **ports):
                driver.xdotool("key", "F2")
                calibrate(driver)
                driver.dismiss("slide")
                finish(driver)
    assert [trial.outcome for trial in driver.record.trials] == ["interrupted", "found"]
    after_onset = [time_us for time_us in times if time_us > cut.onset_tracker_us]
    assert len(after_onset) >= 9
    assert {later - earlier for earlier, later in pairwise(after_onset)} == {20_000}
    assert len({event["name"] for event in driver.record.named("tracker_file_begun")}) == 2
    popout(study, "verify")


def quit_by_key(driver):
    driver.xdotool("key", "Escape")
    driver.expect("prompt", kind="pause")
    driver.xdotool("key", "F9")


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
@pytest.mark.parametrize("cause", ["quit", "SIGTERM", "error", "crash"])
def test_the_edf_is_fetched_on_every_kind_of_exit(study, screen, tmp_path, cause):
    env = with_eyelink(study, screen, tmp_path / "host")
    with session(study, env, "eyelink") as driver:
        driver.expect("screen", name="welcome")
        if cause == "quit":
            quit_by_key(driver)
        elif cause == "error":
            for slide in (study.generated / "slides").iterdir():
                slide.write_bytes(b"no picture")
            driver.xdotool("key", "space")
            calibrate(driver)
        else:
            driver.process.send_signal(signal.SIGKILL if cause == "crash" else signal.SIGTERM)
        driver.finish()
    if cause == "crash":
        assert "Saved" in popout(study, "fetch", "--participant", "P1", "--data", "pilot", env=env)
    record = driver.record
    (saved,) = record.named("tracker_file_saved")
    assert record.events[-1]["cause"] == ("fetch" if cause == "crash" else cause)
    name = saved["name"]
    assert (record.vendor_folder / name).read_bytes() == (tmp_path / "host" / name).read_bytes()


def test_a_file_left_by_a_crash_is_saved_before_the_next_recording(study, screen, tmp_path):
    with iview_x(tmp_path / "pc", rate_hz=50) as server:
        set_up_rig(study, "smi-red", server.options)
        with session(study, screen, "smi-red") as driver:
            name = driver.expect("tracker_file_begun")["name"]
            driver.expect("screen", name="welcome")
        output = popout(study, "run", "--participant", "p2", "--consent", env=screen, ok=False)
    assert f"{name}, which p1 left unsaved, is now saved" in output
    assert (server.folder / name).stat().st_size
    assert not driver.record.unsaved_tracker_files
