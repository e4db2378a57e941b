import socket
from contextlib import ExitStack, closing
from itertools import pairwise
from math import isnan
from pathlib import PureWindowsPath

import pytest

from popout.devices.smi import SmiTracker
from popout.errors import InputError, TrackerError
from popout.runner.ports import host_us
from standin_gaze import calibration_points
from standin_smi import free_port, iview_x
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


def make_tracker(options, trace=None):
    rig = make_rig("smi", options)
    return SmiTracker(rig, rig.screen, trace)


@pytest.fixture
def connect(tmp_path):
    with ExitStack() as stack:

        def connect(options=(), trace=None, **behaviour):
            server = stack.enter_context(iview_x(tmp_path, **behaviour))
            tracker = make_tracker({**server.options, **dict(options)}, trace)
            server.info = stack.enter_context(closing(tracker)).connect()
            return tracker, server

        yield connect


def saved_rows(tracker, server, name):
    saved = tracker.save_file(name, server.folder / "vendor")
    assert saved == (str(PureWindowsPath("C:/popout-data", name)), False)
    return [row.split("\t") for row in (server.folder / name).read_text("latin-1").split("\n")]


@pytest.mark.parametrize("variant", [{}, {"echoes": False, "tabs": True, "rate_hz": 50}])
def test_gaze_lands_on_the_right_pixels(connect, variant):
    tracker, server = connect(left_error_deg=0.5, right_error_deg=1, **variant)
    info = server.info
    assert (info.model, info.version) == ("SMI RED stand-in", "2.8.43")
    assert info.sample_rate_hz == server.planted.rate_hz
    tracker.start()
    for x, y in PLACES_PX:
        assert look_at(tracker, server.planted, (x, y))[1:] == (x + 20, y, 14.25, x, y + 40, 15.25)


@pytest.mark.parametrize(("eyes", "seen"), [("left", 1), ("right", 4)])
def test_one_eye_leaves_the_other_missing(connect, eyes, seen):
    tracker, _ = connect(eyes=eyes)
    tracker.start()
    sample = collect(tracker, 1)[0]
    assert sample[seen : seen + 2] == (640, 512)
    assert sum(map(isnan, sample)) == 3


@pytest.mark.parametrize("time_token", ["ms", "nothing"])
def test_a_tracker_that_counts_milliseconds_gives_microseconds(connect, time_token):
    tracker, server = connect({"reply_timeout_s": 1}, time_token=time_token)
    times = []
    for _ in range(2):
        tracker.start()
        times.append([sample.tracker_us for sample in collect(tracker, 20)])
        tracker.stop()
        tracker.drain()
    assert {later - earlier for part in times for earlier, later in pairwise(part)} == {2000}
    assert 0 < server.planted.tracker_us(host_us()) - times[1][-1] < 60e6


def test_a_server_that_tells_nothing_of_itself_is_taken_to_match_the_rig(connect, monkeypatch):
    monkeypatch.setattr("popout.devices.smi.tracker._OPTIONAL_REPLY_S", 0.1)
    tracker, server = connect(unanswered=["ET_SRT", "ET_INF", "ET_CSZ"])
    info = server.info
    assert (info.model, info.sample_rate_hz, info.screen_px) == ("SMI iView X", 500, None)
    tracker.start()
    assert collect(tracker, 1)


@pytest.mark.parametrize("averaged", [False, True])
def test_lost_gaze_is_missing_and_not_a_corner(connect, averaged):
    tracker, _ = connect(blink_every=50, averaged=averaged)
    tracker.start()
    samples = collect(tracker, 100)[:100]
    assert sum(all(map(isnan, sample[1:])) for sample in samples) == 10


def test_faulty_datagrams_lose_nothing_else(connect):
    tracker, server = connect(lost=0.04, duplicated=0.04, reordered=0.04, garbled=0.04)
    tracker.start()
    samples = collect(tracker, 600)
    tracker.stop()
    times = sorted(sample.tracker_us for sample in samples + tracker.drain())
    hit = {int(line.split()[2]) for line in server.commands() if line.startswith("#")}
    assert len(hit) > 20
    assert times == [t for t in range(times[0], times[-1] + 1, 2000) if t not in hit]


def test_another_pc_cannot_inject_samples(connect):
    tracker, server = connect(streams=False, options={"reply_timeout_s": 0.3})
    with pytest.raises(TrackerError, match="Stream Data"):
        tracker.start()
    for sender, x_px in ("127.0.0.2", 111), ("127.0.0.1", 222):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as other:
            try:
                other.bind((sender, 0))
            except OSError:
                pytest.skip("this system has one loopback address only")
            for beat in range(10):
                line = f"ET_SPL {10**9 + beat * 2000} l {x_px} 5 14 14\n"
                other.sendto(line.encode(), ("127.0.0.1", server.options["listen_port"]))
    assert {sample.left_x_px for sample in collect(tracker, 10)} == {222}


def test_the_clock_is_read_without_losing_a_sample(connect):
    tracker, server = connect()
    tracker.start()
    pairs = [tracker.read_clock() for _ in range(10)]
    delays_us = [p.host_us - server.planted.host_us(p.tracker_us) for p in pairs if p]
    assert 1000 <= min(delays_us) < 3000
    times = [sample.tracker_us for sample in tracker.drain()]
    assert len(times) > 300
    assert {later - earlier for earlier, later in pairwise(times)} == {2000}


@pytest.mark.parametrize(
    ("behaviour", "results"),
    [
        ({"validation": "walk"}, 2),
        ({"validation": "direct", "tabs": True, "echoes": False}, 2),
        ({"validation": "direct", "eyes": "left"}, 1),
        ({"validation": "none"}, 0),
    ],
)
def test_calibration_draws_the_points_that_iview_x_names(connect, behaviour, results):
    tracker, _ = connect(options={"reply_timeout_s": 1}, **behaviour)
    stage = FakeStage()
    completed, details = tracker.calibrate(stage)
    assert completed
    assert stage.dots[:9] == calibration_points(9, 1280, 1024)
    assert len(stage.dots) == 9 + 4 * (behaviour["validation"] == "walk")
    assert len(details["validation"]) == results
    assert details["validation"][:1] == ["left 9.1 8.2 12.2 0.31° 0.22°"][:results]


@pytest.mark.parametrize("lost", ["ET_CAL", "ET_PNT 2", "ET_CHG 2", "ET_ACC", "ET_CSZ"])
def test_calibration_survives_a_lost_line(connect, lost):
    options = {"calibration_points": 5, "native_validation": False, "reply_timeout_s": 1}
    tracker, _ = connect(options, lose_once=[lost])
    stage = FakeStage()
    assert tracker.calibrate(stage).completed
    assert stage.dots[-5:] == calibration_points(5, 1280, 1024)


@pytest.mark.parametrize("echoes_accepts", [False, True])
def test_a_lost_end_of_calibration_costs_no_second_one(connect, echoes_accepts):
    options = {"calibration_points": 2, "native_validation": False}
    tracker, server = connect(options, lose_once=["ET_FIN"], echoes_accepts=echoes_accepts)
    assert tracker.calibrate(FakeStage()).completed
    assert [c for c in server.commands() if c.startswith(("ET_CAL", "ET_BRK"))] == ["ET_CAL 2"]


def test_an_echo_of_an_ignored_accept_does_not_end_the_calibration(connect):
    options = {"calibration_points": 2, "native_validation": False}
    tracker, server = connect(options, ignored_accepts=2, echoes_accepts=True)
    assert tracker.calibrate(FakeStage()).completed
    assert server.commands().count("ET_ACC") >= 6


def test_a_calibration_that_advances_by_itself_is_left_to_our_validation(connect):
    tracker, _ = connect({"native_validation": False}, hurries=True)
    completed, details = tracker.calibrate(FakeStage())
    assert (completed, len(details["points_px"])) == (True, 9)


def test_no_point_is_accepted_before_the_dot_settles_and_escape_cancels(connect):
    tracker, server = connect()
    stage = FakeStage(lambda stage: "escape" if stage.dots and stage.frames_on_dot > 30 else None)
    stage.settles = False
    completed, details = tracker.calibrate(stage)
    assert (completed, details["problem"]) == (False, "cancelled")
    wait_for(lambda: "ET_BRK" in server.commands())
    assert "ET_ACC" not in server.commands()


def test_a_point_that_is_never_accepted_times_out(connect):
    tracker, _ = connect({"point_timeout_s": 0.5}, ignored_accepts=99)
    completed, details = tracker.calibrate(FakeStage())
    assert not completed
    assert "point 1" in details["problem"]


def test_the_file_holds_the_trial_and_text_stays_text(connect):
    tracker, server = connect(lose_once=["ET_REC", "ET_FRM", "ET_STR", "ET_SAV"])
    name, shown = tracker.begin_file('sub-é "1"/ses-1'), make_shown()
    tracker.start()
    tracker.begin_trial(shown)
    tracker.mark_onset(shown, host_us())
    tracker.end_trial(shown, "found", host_us())
    tracker.message(AWKWARD_TEXT)
    tracker.stop()
    rows = saved_rows(tracker, server, name)
    remarks = [row[2:] for row in rows if row[1] == "MSG"]
    assert [r for r in remarks if ".png" in r[1].lower()] == [
        ["2", "tilt-3.png"],
        ["3", "blank.png"],
    ]
    assert ["1", "TARGET_AREA 900 200 1000 300"] in remarks
    assert rejoined([text for trial, text in remarks if trial == "3"][1:]) == AWKWARD_TEXT
    recorded = {int(row[0]) for row in rows if row[1] == "SMP"}
    assert set() < recorded <= {sample.tracker_us for sample in tracker.drain()}
    assert name != tracker.begin_file('sub-é "1"/ses-1')
    with pytest.raises(TrackerError, match="not a file of iView X"):
        tracker.save_file("OTHER.EDF", server.folder)
    assert not any("OVR" in command for command in server.commands())


def test_a_dead_server_hangs_nothing_and_is_not_said_to_have_saved(connect):
    tracker, server = connect({"reply_timeout_s": 0.5})
    name = tracker.begin_file("p")
    tracker.start()
    server.process.kill()
    server.process.wait()
    assert tracker.drain()
    assert tracker.read_clock() is None
    tracker.stop()
    for call in lambda: tracker.calibrate(FakeStage()), lambda: tracker.save_file(name, None):
        with pytest.raises(TrackerError, match="iView X does not"):
            call()


def test_with_no_server_the_error_names_iview_x_and_frees_the_port():
    ports = {"command_port": free_port(), "listen_port": free_port()}
    tracker = make_tracker({**ports, "reply_timeout_s": 0.3})
    for _ in range(2):
        with pytest.raises(TrackerError, match=r"iView X does not answer.*Accept Remote Commands"):
            tracker.connect()


def test_a_busy_port_and_our_own_echo_are_named(connect):
    _, server = connect()
    with pytest.raises(TrackerError, match="Close the program that uses it"):
        make_tracker(server.options).connect()
    with pytest.raises(TrackerError, match="must differ"):
        make_tracker(dict.fromkeys(["command_port", "listen_port"], free_port())).connect()


def test_the_raw_exchange_can_be_traced(connect):
    lines = []
    connect(trace=lines.append)
    assert {"> ET_SRT", "< ET_SRT 500"} <= set(lines)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("calibration_points", 12),
        ("save_folder", 'C:/a" "OVR'),
        ("save_folder", "data"),
        ("address", "localhost"),
        ("adress", "127.0.0.1"),
    ],
)
def test_a_bad_option_is_named(key, value):
    with pytest.raises(InputError, match=f"lab.yaml, options: {key}"):
        make_tracker({key: value})
