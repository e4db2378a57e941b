"""Hand-built searches, whose fate under each setting is known."""

import math

import pytest

from popout.gaze.dwell import DwellRule
from popout.sessions.trials import Trial
from popout.tuning.rescoring import RecordedSearch
from simulated_viewing import TARGET_PX, entry

ORIGIN_PX = 320, 28
TARGET, START, FAR = TARGET_PX, (640, 512), (200, 800)
NEIGHBOUR = TARGET[0] + 100, TARGET[1]  # 1.75 deg from the target's edge
OFF_TARGET = TARGET[0], TARGET[1] + 80  # 1.25 deg from its edge, where there is no item
LOST = math.nan, math.nan


def search(*looks, outcome="found", dwell_end_ms=None, end_ms=math.inf):
    places = [place for place, duration_ms in looks for _ in range(duration_ms // 20)]
    points = [
        (20_000 * n, x + ORIGIN_PX[0], y + ORIGIN_PX[1]) for n, (x, y) in enumerate(places, start=1)
    ]
    trial = Trial(1, "b", "a", "search", outcome, target_present=True)._replace(
        onset_tracker_us=0,
        sample_period_us=20_000,
        origin_x_px=ORIGIN_PX[0],
        origin_y_px=ORIGIN_PX[1],
        dwell_end_ms=dwell_end_ms,
    )
    return RecordedSearch(trial, points, entry(), [TARGET, NEIGHBOUR, FAR], 1000, end_ms)


def test_a_recording_that_ends_at_its_trigger_cannot_judge_a_longer_dwell():
    recorded = search((START, 400), (TARGET, 1020))
    assert recorded.score(1, DwellRule()) == ("found", 0, False, False, 1000)
    assert recorded.score(1, DwellRule(dwell_ms=600)).delay_ms == 600
    assert recorded.score(1, DwellRule(dwell_ms=1020)) == ("cannot_tell", 0, False, False, None)


@pytest.mark.parametrize(
    ("outcome", "rescored"),
    [("absent_key", "not_found"), ("timed_out", "not_found"), ("interrupted", "cannot_tell")],
)
def test_only_a_search_that_ran_to_its_end_is_not_found(outcome, rescored):
    assert search((FAR, 900), outcome=outcome).score(1, DwellRule()).outcome == rescored


def test_a_short_dwell_triggers_on_a_passing_look():
    recorded = search((START, 400), (TARGET, 460), (FAR, 300), (TARGET, 1020))
    assert recorded.score(1, DwellRule(dwell_ms=400)).passing
    assert not recorded.score(1, DwellRule(dwell_ms=500)).passing


def test_a_wide_margin_triggers_on_a_neighbour():
    recorded = search((START, 400), (NEIGHBOUR, 1200), (FAR, 300), outcome="absent_key")
    assert recorded.score(2, DwellRule()).neighbour
    assert recorded.score(1.5, DwellRule()) == ("not_found", 0, False, False, None)


def test_a_long_look_just_outside_the_box_failed_and_a_wider_margin_takes_it():
    recorded = search((START, 400), (OFF_TARGET, 2000), (FAR, 300), outcome="absent_key")
    assert recorded.score(1, DwellRule())[:2] == ("not_found", 1)
    assert recorded.score(1.5, DwellRule()) == ("found", 0, False, False, 1000)


def test_without_tolerance_a_blink_delays_the_trigger():
    held = search((START, 400), (TARGET, 600), (LOST, 200), (TARGET, 1500))
    assert held.score(1, DwellRule()).delay_ms == 1220
    assert held.score(1, DwellRule(blink_ms=0)).delay_ms == 1800


def test_a_key_while_the_image_is_held_ends_a_stricter_search():
    held = search((START, 400), (TARGET, 2000), dwell_end_ms=1420, end_ms=1700)
    outcomes = [held.score(1, DwellRule(dwell_ms=ms)).outcome for ms in (1000, 1200, 1400, 5000)]
    assert outcomes == ["found", "found", "not_found", "not_found"]


@pytest.mark.parametrize("looks", [[], [(LOST, 500)], [(TARGET, 20)]])
def test_a_search_with_next_to_no_gaze_is_not_found(looks):
    assert search(*looks, outcome="absent_key").score(1, DwellRule()).outcome == "not_found"


def test_a_search_with_only_stray_samples_is_scored():
    trial = Trial(1, "b", "a", "search", "absent_key", target_present=True)._replace(
        onset_tracker_us=0, sample_period_us=20_000, origin_x_px=0, origin_y_px=0
    )
    stray = RecordedSearch(trial, [(20_000, *FAR), (3_000_000, *FAR)], entry(), [], 1000)
    assert stray.score(1, DwellRule()).outcome == "not_found"
