import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout import first_dwell
from popout.errors import InputError
from popout.gaze.dwell import Dwell, DwellRule
from popout.geometry import Box

BOX = (100, 100, 200, 200)
ON, OFF, LOST, ABSENT = 150.0, 400.0, math.nan, None


def looks(*parts, step_ms=20):
    x = [place for place, duration_ms in parts for _ in range(round(duration_ms / step_ms))]
    kept = [(index * step_ms, place) for index, place in enumerate(x) if place is not None]
    time_ms, x_px = np.array(kept).T
    return time_ms, x_px, x_px


@pytest.mark.parametrize(
    ("parts", "expected_ms"),
    [
        ([(OFF, 200), (ON, 2000)], 1200),
        ([(ON, 1000), (OFF, 500)], None),
        ([(ON, 900), (OFF, 300), (ON, 900)], None),
        ([(ON, 500), (OFF, 60), (ON, 900)], 1000),
        ([(ON, 500), (OFF, 80), (ON, 1100)], 1580),
        ([(ON, 500), (LOST, 300), (ON, 900)], 1320),
        ([(ON, 500), (ABSENT, 300), (ON, 900)], 1320),
        ([(ON, 500), (OFF, 120), (LOST, 60), (OFF, 120), (ON, 900)], 1320),
        ([(ON, 500), (OFF, 140), (LOST, 40), (OFF, 120), (ON, 900)], None),
        ([(ON, 500), (LOST, 200), (ON, 40), (OFF, 100), (ON, 900)], 1340),
        ([(ON, 500), (LOST, 200), (ON, 120), (OFF, 100), (ON, 900)], None),
        ([(ON, 500), (LOST, 200), (ON, 40), (OFF, 500), (ON, 900)], None),
        ([(ON, 500), (LOST, 680), (ON, 900)], 1700),
        ([(ON, 500), (LOST, 700), (ON, 900)], None),
        ([(ON, 500), (ABSENT, 5000), (ON, 900)], None),
        ([(ON, 980), (LOST, 40), (ON, 20)], 1020),
        ([(ON, 40), (OFF, 40)] * 100, None),
        ([(ON, 80), (LOST, 20)] * 100, 1000),
    ],
)
def test_known_answers(parts, expected_ms):
    assert first_dwell(*looks(*parts), BOX) == expected_ms


def test_hovering_at_the_edge_does_not_delay_a_clean_look():
    hover = [(ON, 40), (OFF, 40)]
    delays = [first_dwell(*looks(*hover * n, (ON, 2000)), BOX) - 80 * n for n in (20, 200)]
    assert delays[0] == delays[1] < 1000


def test_the_dwell_that_follows_hovering_starts_one_dwell_before_its_trigger():
    time_ms, x, y = looks(*[(ON, 40), (OFF, 40)] * 50, (ON, 2000))
    dwell = Dwell(Box(*BOX), DwellRule(), 20_000, -1)
    dwell.feed(zip((time_ms * 1000).astype(int).tolist(), x, y, strict=True))
    assert (dwell.first_entry_us, dwell.trigger_us - dwell.start_us) == (0, 1_000_000)


def test_without_tolerances_the_rule_is_strict():
    gaze = looks((ON, 500), (LOST, 20), (ON, 1100))
    assert first_dwell(*gaze, BOX, flicker_ms=0, blink_ms=0) == 1520


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="one length"):
        first_dwell([0, 1], [0], [0], BOX)
    with pytest.raises(InputError, match="left, top, right, bottom"):
        first_dwell([0], [0], [0], (200, 200, 100, 100))
    assert first_dwell([], [], [], BOX) is None


PARTS = st.lists(st.tuples(st.sampled_from([ON, ON, OFF, LOST]), st.integers(20, 900)), min_size=1)


@given(PARTS, st.integers(1, 50))
def test_batches_and_repeated_samples_change_nothing(parts, batch):
    time_ms, x, y = looks(*parts)
    points = list(zip((time_ms * 1000).astype(int).tolist(), x, y, strict=True))
    dwell = Dwell(Box(*BOX), DwellRule(), 20_000, -1)
    for start in range(0, len(points), batch):
        dwell.feed(points[max(start - 3, 0) : start + batch])
    assert (dwell.trigger_us and dwell.trigger_us / 1000) == first_dwell(time_ms, x, y, BOX)


@given(PARTS)
def test_a_trigger_is_on_the_target_after_enough_time_there(parts):
    time_ms, x, y = looks(*parts)
    if (trigger_ms := first_dwell(time_ms, x, y, BOX)) is not None:
        assert x[time_ms == trigger_ms] == ON
        assert 20 * (x[time_ms <= trigger_ms] == ON).sum() >= 700
