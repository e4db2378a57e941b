from datetime import datetime, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout.calibration.curve import fit_channels
from popout.calibration.monitor import MonitorRecord, Reading, correction_table
from popout.errors import InputError

LEVELS = np.arange(0, 256, 15)


def luminance(gamma, levels=LEVELS, black=0.3, peak=160):
    return black + (peak - black) * (np.asarray(levels) / 255) ** gamma


def ramp(values, levels=LEVELS, channel="grey"):
    return [
        Reading(level=int(level), luminance_cd_m2=float(value), channel=channel)
        for level, value in zip(levels, values, strict=True)
    ]


def grey(values, levels=LEVELS):
    return fit_channels(ramp(values, levels), "readings.csv")[0]


@pytest.mark.parametrize("gamma", [1.0, 1.8, 2.0, 2.2, 2.4, 2.6, 3.2])
@pytest.mark.parametrize("black", [0, 0.3, 8])
@pytest.mark.parametrize("levels", [LEVELS, [0, 64, 128, 192, 255], [32, 64, 96, 160, 224]])
def test_a_planted_curve_comes_back(gamma, black, levels):
    curve = grey(luminance(gamma, levels, black), levels)
    assert curve.gamma == pytest.approx(gamma, abs=0.001)
    assert (curve.black_cd_m2, curve.peak_cd_m2) == pytest.approx((black, 160), abs=0.02)


@pytest.mark.parametrize("gamma", [1.8, 2.0, 2.2, 2.4, 2.6])
@pytest.mark.parametrize(("share", "floor_cd_m2"), [(0.005, 0.02), (0, 0.15)])
def test_gamma_comes_back_through_a_meters_noise(gamma, share, floor_cd_m2):
    rng = np.random.default_rng(round(gamma * 10))
    for _ in range(10):
        values = luminance(gamma) * rng.normal(1, share, 18) + rng.normal(0, floor_cd_m2, 18)
        assert grey(values.round(2)).gamma == pytest.approx(gamma, abs=0.02)


@pytest.mark.parametrize("count", [5, 6, 9, 18])
def test_an_srgb_monitor_is_near_the_target(count):
    levels = np.linspace(0, 255, count).round()
    share = levels / 255
    linear = np.where(share < 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)
    assert grey(0.2 + 160 * linear, levels).gamma == pytest.approx(2.2, abs=0.08)


def test_order_and_repeats_make_no_difference():
    readings = ramp(luminance(2.3))
    assert fit_channels(readings[::-1] + readings[3:6], "") == fit_channels(readings, "")


@pytest.mark.parametrize("index", [4, 9, 16, 17])
@pytest.mark.parametrize("factor", [0.1, 10])
def test_a_slipped_decimal_point_is_named(index, factor):
    values = luminance(2.2) * np.random.default_rng(index).normal(1, 0.01, 18)
    values[index] *= factor
    with pytest.raises(InputError, match=f"readings.csv, grey: level {LEVELS[index]} reads"):
        grey(values)


@pytest.mark.parametrize(
    ("values", "levels", "message"),
    [
        ([], [], "at least 5 different levels"),
        ([1, 2, 3, 4, 5], [0, 0, 255, 255, 128], "there are 3"),
        (luminance(2.2)[:7], LEVELS[:7], "only from 0 to 90"),
        ([50] * 18, LEVELS, "does not rise"),
        ([0] * 18, LEVELS, "does not rise"),
        (luminance(2.2)[::-1], LEVELS, "does not rise"),
        ([1] * 9 + [160] * 9, LEVELS, "no monitor's curve"),
        ([1, 3, 90, 20, 150, 7, 60, 160], range(10, 256, 35), "no monitor's curve"),
        (luminance(9), LEVELS, "no monitor's curve"),
        ([1] * 10_001, [0] * 10_001, "over 10000 readings"),
    ],
)
def test_nonsense_is_refused(values, levels, message):
    with pytest.raises(InputError, match=message):
        grey(values, levels)


@given(st.lists(st.floats(-1, 10_000), min_size=6, max_size=6), st.booleans())
def test_any_readings_give_a_curve_through_them_or_a_clear_error(values, rising):
    levels, values = np.arange(0.0, 256, 51), sorted(values) if rising else values
    try:
        curve = grey(values, levels)
    except InputError as error:
        assert str(error).startswith("readings.csv, grey: ")
    else:
        assert np.abs(curve.luminance_cd_m2(levels) - values).max() <= 0.15 * max(values)


def test_the_correction_brings_each_primary_to_the_target():
    readings = ramp(luminance(1.9)) + ramp(luminance(2.6, peak=12)[1:], LEVELS[1:], "blue")
    curve, primaries = fit_channels(readings, "")
    now = datetime.now(timezone.utc)
    record = MonitorRecord(
        rig="r", measured_at=now, source="", grey=curve, primaries=primaries, readings=readings
    )
    table = correction_table(record)
    assert (table.shape, table.dtype) == ((3, 256), np.uint8)
    assert (table[:, 0] == 0).all() and (table[:, 255] == 255).all()
    for row, gamma in zip(table, (1.9, 1.9, 2.6), strict=True):
        assert grey(luminance(gamma, row[LEVELS])).gamma == pytest.approx(2.2, abs=0.02)
    on_target = record.model_copy(update={"grey": grey(luminance(2.2)), "primaries": {}})
    assert (correction_table(on_target) == np.arange(256)).all()
