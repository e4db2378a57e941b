import re
import sys
from itertools import pairwise
from math import isnan

import pytest

import standin_eyelink
from popout.devices.eyelink import EyeLinkTracker, setup
from popout.errors import TrackerError
from popout.runner.ports import host_us
from standin_gaze import Planted, calibration_points
from support import wait_for
from tracker_bench import (
    AWKWARD_TEXT,
    PLACES_PX,
    FakeStage,
    collect,
    look_at,
    make_rig,
    make_shown,
    rejoined,
)


def make_tracker(options=(), rate_hz=1000):
    rig = make_rig("eyelink", {**standin_eyelink.OPTIONS, **dict(options)}, rate_hz)
    return EyeLinkTracker(rig, rig.screen)


@pytest.fixture
def host(tmp_path):
    return tmp_path / "host"


@pytest.fixture
def connect(host, monkeypatch):
    def connect(options=(), rig_hz=1000, lacks=(), **behaviour):
        variable = standin_eyelink.VARIABLE
        monkeypatch.setenv(variable, standin_eyelink.environment(host, **behaviour)[variable])
        monkeypatch.setitem(sys.modules, "pylink", pylink := standin_eyelink.load())
        for name in lacks:
            owners = pylink, pylink.EyeLink, pylink.EyeLinkCustomDisplay
            delattr(next(owner for owner in owners if hasattr(owner, name)), name)
        tracker = make_tracker({"setup_timeout_s": 30, **dict(options)}, rig_hz)
        tracker.info = tracker.connect()
        return tracker

    return connect


def test_gaze_lands_on_the_right_pixels(connect):
    tracker = connect(left_error_deg=0.5, right_error_deg=1)
    assert (tracker.info.screen_px, tracker.info.sample_rate_hz) == ((1280, 1024), 1000)
    tracker.start()
    for x, y in PLACES_PX:
        assert look_at(tracker, Planted(), (x, y))[1:] == (x + 20, y, 1100, x, y + 40, 1100)


@pytest.mark.parametrize("fractional_ms", [False, True])
def test_every_sample_arrives_at_2000_hz_and_blinks_are_missing(connect, fractional_ms):
    tracker = connect(rig_hz=2000, fractional_ms=fractional_ms, blink_every=100)
    tracker.start()
    samples = collect(tracker, 601)[1:601]  # the first may be the second of its millisecond
    assert {b.tracker_us - a.tracker_us for a, b in pairwise(samples)} == {500}
    assert sum(all(map(isnan, sample[1:])) for sample in samples) == 60


@pytest.mark.parametrize(("eyes", "seen"), [("left", 1), ("right", 4)])
def test_a_host_that_keeps_its_own_eye_and_rate_is_reported(connect, eyes, seen):
    tracker = connect(eyes=eyes, refuses=["binocular_enabled", "sample_rate"])
    assert tracker.info.sample_rate_hz == 500
    assert len(tracker.info.details["refused_commands"]) == 2
    tracker.start()
    sample = collect(tracker, 1)[0]
    assert sample[seen : seen + 2] == (640, 512)
    assert sum(map(isnan, sample)) == 3


def test_a_pylink_without_the_calls_that_only_inform_us_still_records(connect, host):
    asking = "readRequest", "readReply", "getTrackerVersionString", "__version__"
    lacks = *asking, "getCurrentMode", "getTrackerMode", "draw_cross_hair"
    tracker = connect({"camera_setup": True}, lacks=lacks)
    assert (tracker.info.sample_rate_hz, tracker.info.screen_px) == (1000, None)
    stage = FakeStage(lambda stage: {1: "return", 3: "c"}.get(stage.frames))
    assert tracker.calibrate(stage).completed and stage.pictures
    assert "calibration kept" in (host / "commands.log").read_text("ascii")
    tracker.start()
    assert not all(tracker.drain() for _ in range(1000))  # an empty one asks whether it records
    assert collect(tracker, 1)


def test_a_host_with_its_own_calibration_area_is_reported(connect):
    refused = connect(refuses=["calibration_area_proportion"]).info.details["refused_commands"]
    assert refused == ["calibration_area_proportion = 0.88 0.83"]


def test_a_host_that_refuses_our_screen_is_not_used(connect):
    with pytest.raises(TrackerError, match="screen_pixel_coords"):
        connect(refuses=["screen_pixel_coords"])


def test_the_clock_pair_is_tight_and_never_early(connect):
    pair = connect().read_clock()
    assert -2 <= pair.host_us - Planted().host_us(pair.tracker_us) < 500


def test_calibration_is_drawn_accepted_and_can_be_repeated(connect, host):
    tracker = connect()
    for _ in range(2):
        stage = FakeStage()
        completed, details = tracker.calibrate(stage)
        assert (completed, details["message"]) == (True, "calibration_result: 0")
        assert stage.dots == calibration_points(13, 1279, 1023)
    assert (host / "commands.log").read_text("ascii").count("calibration kept") == 2


def test_the_operator_sees_the_camera_then_calibrates_until_it_passes(connect):
    def operator(stage):
        return "return" if stage.frames == 1 else "c" if stage.frames > 3 else None

    stage = FakeStage(operator)
    completed, details = connect({"camera_setup": True}, failed_calibrations=1).calibrate(stage)
    assert completed
    assert (len(stage.dots), len(details["points_px"])) == (26, 13)
    assert any("failed" in text for text in stage.messages)
    picture = stage.pictures[0]
    assert picture.size == (576, 480)
    places = (5, 5), (5, 475), (288, 240), (288, 150)
    colours = [(10, 20, 250), (200, 200, 200), (255, 255, 255), (255, 0, 0)]
    assert [picture.getpixel(place) for place in places] == colours


def test_a_calibration_that_ends_with_no_beep_is_judged_by_its_result(connect, host, monkeypatch):
    monkeypatch.setattr(setup, "_VERDICT_US", 50_000)
    stage = FakeStage(lambda stage: "c" if stage.messages and len(stage.dots) == 13 else None)
    completed, details = connect(beeps=False, failed_calibrations=1).calibrate(stage)
    assert (completed, len(stage.dots), len(details["points_px"])) == (True, 26, 13)
    assert "calibration kept" in (host / "commands.log").read_text("ascii")


def test_a_calibration_aborted_on_the_host_is_not_complete(connect):
    completed, details = connect(stops_at_point=4).calibrate(FakeStage())
    assert (completed, details["problem"]) == (False, "the calibration was stopped on the Host PC")


def test_escape_cancels_a_dot_that_has_not_settled(connect):
    stage = FakeStage(lambda stage: "escape" if stage.frames > 30 else None)
    stage.settles = False
    completed, details = connect().calibrate(stage)
    assert (completed, details["problem"], len(stage.dots)) == (False, "cancelled", 1)


@pytest.mark.parametrize("behaviour", [{}, {"leaves_setup": True}])
def test_a_set_up_without_a_calibration_ends_and_shows_no_earlier_result(connect, behaviour):
    tracker = connect({"camera_setup": True, "setup_timeout_s": 0.1}, **behaviour)
    completed, details = tracker.calibrate(FakeStage())
    assert not completed
    assert "message" not in details


def test_an_error_while_drawing_comes_out_after_pylink_has_returned(connect):
    tracker = connect()
    with pytest.raises(ZeroDivisionError):
        tracker.calibrate(FakeStage(lambda stage: 1 / 0))
    assert tracker.calibrate(FakeStage()).completed


def test_the_edf_holds_data_viewer_messages_and_every_sample(connect, tmp_path):
    tracker, shown, folder = connect(), make_shown(), tmp_path / "é" / "vendor"
    name = tracker.begin_file("sub-7")
    assert re.fullmatch(r"[A-Z][A-Z0-9]{7}\.EDF", name)
    tracker.start()
    tracker.begin_trial(shown)
    tracker.mark_onset(shown, onset_us := host_us() - 20_000)
    tracker.end_trial(shown, "found", host_us())
    tracker.message(AWKWARD_TEXT)
    assert tracker.save_file(name, folder) == (name, True)
    assert [path.name for path in folder.iterdir()] == [name]
    rows = [line.split("\t") for line in (folder / name).read_text("ascii").splitlines()[1:]]
    texts = [re.sub(r"^\d+ ", "", row[2]) for row in rows if row[0] == "MSG"]
    end = texts.index("TRIAL_RESULT 0")
    assert {
        "DISPLAY_COORDS 0 0 1279 1023",
        "TRIALID 7",
        "!V CLEAR 255 128 0",
        r"!V TRIAL_VAR block gr\xf6\xdfe",
        "!V IAREA RECTANGLE 1 900 200 1000 300 target",
        "!V IMGLOAD CENTER ../../../../../stimuli/generated/images/tilt-3.png 640 512",
        "!V TRIAL_VAR outcome found",
    } <= set(texts[:end])
    assert rejoined(texts[end + 1 :]) == AWKWARD_TEXT
    _, stamp_us, text = next(row for row in rows if row[-1].endswith("IMAGE_ONSET"))
    marked_us = int(stamp_us) - 1000 * int(text.split()[0])
    assert -1000 < marked_us - Planted().tracker_us(onset_us) < 15_000
    written = [int(row[0]) for row in rows if row[0] != "MSG"]
    drained = collect(tracker, len(written))
    assert [sample.tracker_us for sample in drained] == written
    assert name != tracker.begin_file("sub-7")


def test_a_lost_link_gives_its_samples_then_an_error_and_the_file_comes_later(connect, host):
    tracker, samples = connect(die_in_trial=1), []
    name = tracker.begin_file("p")
    tracker.start()
    tracker.mark_onset(make_shown(), host_us())
    with pytest.raises(TrackerError, match="link is closed"):
        wait_for(lambda: samples.extend(tracker.drain()))
    assert len(samples) > 250
    for call in lambda: tracker.save_file(name, host / "vendor"), tracker.connect:
        with pytest.raises(TrackerError, match="Host PC"):
            call()
    (host / "unplugged").unlink()
    tracker.connect()
    assert tracker.save_file(name, host / "vendor").confirmed
    assert (host / "vendor" / name).read_bytes() == (host / name).read_bytes()


def test_a_recording_stopped_on_the_host_is_an_error(connect):
    tracker = connect()
    tracker.start()
    tracker._link.stopRecording()
    with pytest.raises(TrackerError, match="stopped on the EyeLink Host PC"):
        wait_for(lambda: tracker.drain() and False)


def test_half_a_file_is_not_kept(connect, tmp_path):
    tracker = connect(cuts_transfer=True)
    with pytest.raises(TrackerError, match="bytes arrived"):
        tracker.save_file(tracker.begin_file("p"), tmp_path / "vendor")
    assert not list((tmp_path / "vendor").iterdir())


@pytest.mark.parametrize("source", ["class JLink: ...", "print 'old'", "import its_own_dependency"])
def test_the_unrelated_pylink_gets_the_fix(source, tmp_path, monkeypatch):
    (tmp_path / "pylink.py").write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "pylink", None)  # so that the entry is put back afterwards
    del sys.modules["pylink"]
    with pytest.raises(TrackerError, match=r"unrelated.*pip uninstall pylink.*sr-research-pylink"):
        make_tracker().connect()
    sys.modules.setdefault("pylink", None)


def test_a_missing_pylink_gets_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylink", None)
    with pytest.raises(TrackerError, match="pip install sr-research-pylink"):
        make_tracker().connect()
