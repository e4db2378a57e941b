import json
import math

import ETDQualitizer as etdq
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageColor

from popout.calibration.picture import BAD, GOOD, draw_validation
from popout.calibration.validation import Validation, judge, measure_point, validation_points
from popout.gaze.samples import Sample
from popout.geometry import Screen

SCREEN = Screen(1280, 1024, 40)
POINTS = validation_points(SCREEN, (1280, 1024))


@pytest.fixture
def limits(empty_study):
    return empty_study.protocol().calibration


def look(target, left_deg, right_deg, rate_hz=50, noise_deg=0.0, seed=0):
    """800 ms of gaze as an array of samples; an error of None is an eye that is not seen."""
    rng, count = np.random.default_rng(seed), round(0.8 * rate_hz)
    columns = [np.arange(count) * 1e6 / rate_hz]
    for error in (left_deg, right_deg):
        offset = np.array([0.6, -0.8]) * (math.nan if error is None else error)
        gaze = target + 40 * (offset + rng.normal(0, noise_deg, (count, 2)))
        columns += [*gaze.T, np.full(count, 3.0)]
    return np.column_stack(columns)


def measured(table, target, rate_hz=50):
    samples = [Sample(int(row[0]), *row[1:]) for row in table.tolist()]
    return measure_point(samples, target, SCREEN, 0.8 * rate_hz)


def validated(limits, left, right, **how):
    rows = enumerate(zip(POINTS, left, right, strict=True))
    tables = [(look(point, *errors, seed=seed, **how), point) for seed, (point, *errors) in rows]
    return judge([measured(*pair, how.get("rate_hz", 50)) for pair in tables], limits)


def test_the_points_are_four_by_three_inside_a_centred_area():
    xs, ys = zip(*validation_points(Screen(1920, 1080, 40), (1280, 1024)), strict=True)
    assert (len(xs), len(set(xs)), len(set(ys))) == (12, 4, 3)
    assert (np.mean(xs), np.mean(ys)) == (960, 540)
    assert min(xs) > 320 and min(ys) > 28
    assert validation_points(SCREEN, (4000, 4000)) == POINTS


@pytest.mark.parametrize("rate_hz", [50, 500, 2000])
def test_planted_errors_come_back_and_the_better_eye_is_chosen(limits, rate_hz):
    result = validated(limits, [0.6] * 12, [1.2] * 12, noise_deg=0.15, rate_hz=rate_hz)
    event = result.as_event()
    assert event["left"]["accuracy_deg"] == pytest.approx(0.6, abs=0.02)
    assert event["right"]["accuracy_deg"] == pytest.approx(1.2, abs=0.02)
    assert (result.passed, result.eye, event["right"]["passed"]) == (True, "left", False)
    assert validated(limits, [1.2] * 12, [0.6] * 12).eye == "right"


@pytest.mark.parametrize("target", POINTS)
def test_measures_agree_with_etdqualitizer(target):
    table = look(target, 0.9, 0.9, rate_hz=500, noise_deg=0.08, seed=int(sum(target)))
    table[100:140, 1:3] = table[7::31, 1:3] = math.nan
    azimuth, elevation = ((table[:, 1:3] - SCREEN.centre_px) / 40).T
    aim = (np.array(target) - SCREEN.centre_px) / 40
    ours = measured(table, target, 500).eyes["left"]
    # Theirs is an angle on the sphere, where a degree of azimuth shrinks away from the horizon.
    assert ours.accuracy_deg == pytest.approx(etdq.accuracy(azimuth, elevation, *aim)[0], abs=0.007)
    assert ours.precision_rms_deg == pytest.approx(etdq.rms_s2s(azimuth, elevation)[0], abs=1e-4)
    assert ours.precision_sd_deg == pytest.approx(etdq.std(azimuth, elevation)[0], abs=1e-4)
    loss = etdq.data_loss_from_expected(azimuth[:350], elevation[:350], 0.8, 500) / 100
    assert measured(table[:350], target, 500).eyes["left"].loss_share == pytest.approx(loss)


@pytest.mark.parametrize("rate_hz", [50, 1000])
@pytest.mark.parametrize("absent", [False, True])
@pytest.mark.parametrize("closed_ms", [-300, -100, 100, 250, 500, 800])
def test_a_blink_with_wild_edges_does_not_spoil_a_point(rate_hz, absent, closed_ms):
    table = look(POINTS[5], 0.3, 0.3, rate_hz, noise_deg=0.05)
    time_ms = table[:, 0] / 1000
    from_blink_ms = np.maximum(closed_ms - time_ms, time_ms - closed_ms - 300)
    table[:, 2] += 40 * 15 * (1 - from_blink_ms / 100).clip(0, 1)
    table[from_blink_ms < 0, 1:] = math.nan
    assert np.nanmean(table[:, 2]) - POINTS[5][1] > 20
    result = measured(table[from_blink_ms >= 0] if absent else table, POINTS[5], rate_hz)
    assert result.error_deg("left") == pytest.approx(0.3, abs=0.05)
    assert result.eyes["left"].precision_sd_deg < 0.15
    assert result.eyes["left"].loss_share == pytest.approx((from_blink_ms < 0).mean(), abs=1e-3)


def test_a_look_away_is_not_forgiven_as_a_blink():
    table = look(POINTS[0], 0, 0)
    table[12:28, 1] += 40 * 5
    assert measured(table, POINTS[0]).error_deg("left") == pytest.approx(2)


def test_a_glimpse_of_gaze_is_no_measurement():
    result = measured(look(POINTS[0], 0, 0)[:4], POINTS[0])
    assert result.error_deg("left") is None
    assert result.eyes["left"].loss_share == 0.9


@pytest.mark.parametrize(
    ("left", "right", "eye", "passed"),
    [
        ([0.4] * 10 + [None] * 2, [0.4] * 10 + [1.4] * 2, "right", True),
        ([0.1] * 9 + [None] * 3, [0.95] * 12, "right", True),
        ([0.1] * 9 + [1.6] * 3, [0.95] * 12, "right", True),
        ([0.2] * 11 + [None], [0.9] * 12, "left", True),
        ([0.5] * 10 + [1.6] * 2, [None] * 12, "left", True),
        ([1.0] * 12, [None] * 12, "left", True),
        ([1.01] * 12, [None] * 12, "left", False),
        ([0.1] + [None] * 11, [2.0] * 12, "right", False),
        ([None] * 12, [None] * 12, None, False),
    ],
)
def test_verdict_and_choice_of_eye(limits, left, right, eye, passed):
    result = validated(limits, left, right)
    assert (result.eye, result.passed) == (eye, passed)
    assert ("passed" in result.summary()) == passed
    logged = json.loads(json.dumps(result.as_event(), allow_nan=False))
    assert Validation.from_event(logged | {"purpose": "opening"}) == result


def test_any_samples_give_a_result_that_can_be_logged_and_drawn(limits):
    value = st.floats(-1e5, 1e5) | st.just(math.nan)

    @settings(max_examples=30)
    @given(st.lists(st.builds(Sample, st.integers(0, 10**6), *[value] * 6), max_size=12))
    def check(samples):
        result = judge([measure_point(samples, POINTS[0], SCREEN, 8)], limits)
        assert json.loads(json.dumps(result.as_event(), allow_nan=False))["left"]["loss_share"] >= 0
        assert draw_validation(result, SCREEN, 200).width == 200

    check()


def test_the_picture_puts_each_eye_in_its_own_panel(limits):
    picture = np.array(draw_validation(validated(limits, [0.5] * 12, [2.5] * 12), SCREEN))

    def pixels(colour):
        found = (picture == ImageColor.getrgb(colour)).all(axis=2)[70:]
        return found[:, :450].sum(), found[:, 450:].sum()

    assert pixels(GOOD)[0] > 400 and pixels(GOOD)[1] == 0
    assert pixels(BAD)[1] > 400 and pixels(BAD)[0] == 0
