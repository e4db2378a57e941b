"""Event detection on built gaze, whose events are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout import label_samples
from popout.errors import InputError
from popout.gaze.detection import PRESETS, detect_events

RATES_HZ = [50, 60, 120, 250, 300, 500, 1000, 2000]
PLACES_DEG = np.array([0, 6, 6 + 9j, 2 + 6j, 14 + 2j, 10 + 2j])


def scanpath(rate_hz, noise_deg=0.02, places_deg=PLACES_DEG, seed=0):
    """Rest 400 ms at each place; the last 40 ms of all but the last rest are a saccade."""
    time_ms = np.arange(0, 400 * len(places_deg), 1000 / rate_hz)
    look, within_ms = np.divmod(time_ms, 400)
    here, there = places_deg[look.astype(int)], places_deg.take(look.astype(int) + 1, mode="clip")
    gaze = here + (there - here) * (1 - np.cos(np.pi * np.clip((within_ms - 360) / 40, 0, 1))) / 2
    noise = np.random.default_rng(seed).normal(0, 1, (2, len(time_ms))) * noise_deg
    return time_ms, gaze.real + noise[0], gaze.imag + noise[1]


def spans_ms(time_ms, x_deg, y_deg, kind, preset="adaptive"):
    events = detect_events(time_ms, x_deg, y_deg, preset)
    return np.column_stack([time_ms[events.first], time_ms[events.last]])[events.kind == kind]


@pytest.mark.parametrize("noise_deg", [0, 0.02, 0.3])
@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_every_fixation_and_saccade_is_found_at_any_rate_and_noise(rate_hz, noise_deg):
    gaze = scanpath(rate_hz, noise_deg)
    fixations = spans_ms(*gaze, "fixation")
    assert len(fixations) == 6
    assert len(spans_ms(*gaze, "saccade")) == 5
    late_ms = 10 if rate_hz >= 250 and noise_deg < 0.1 else 20 if noise_deg < 0.1 else 50
    assert fixations[1:, 0] == pytest.approx(np.arange(1, 6) * 400, abs=late_ms)
    assert fixations[:-1, 1] == pytest.approx(np.arange(5) * 400 + 360, abs=21)


@pytest.mark.parametrize("rate_hz", [50, 500])
def test_jittered_times_and_dropped_samples_change_no_event(rate_hz):
    time_ms, x_deg, y_deg = scanpath(rate_hz)
    rng = np.random.default_rng(1)
    time_ms = time_ms + rng.uniform(-0.3, 0.3, len(time_ms)) * 1000 / rate_hz
    kept = rng.random(len(time_ms)) > 0.05
    events = detect_events(time_ms[kept], x_deg[kept], y_deg[kept])
    assert events.kind.tolist() == ["fixation", "saccade"] * 5 + ["fixation"]


def test_whole_milliseconds_given_twice_count_as_2000_hz():
    time_ms, x_deg, y_deg = scanpath(2000)
    rounded = label_samples(np.floor(time_ms), x_deg, y_deg)
    assert (rounded == label_samples(time_ms, x_deg, y_deg)).all()


@pytest.mark.parametrize("rate_hz", [50, 500])
def test_thresholds_follow_noise_that_comes_and_goes(rate_hz):
    places_deg = np.tile([0, 1.5], 75).astype(complex)
    places_deg[50:100] *= 5
    noise_deg = np.repeat([0.01, 0.4, 0.01], 20 * rate_hz)
    onsets_ms = spans_ms(*scanpath(rate_hz, noise_deg, places_deg), "saccade")[:, 0]
    assert np.abs(onsets_ms % 400 - 370).max() <= 30
    assert 146 <= len(onsets_ms) <= 149


@pytest.mark.parametrize("rate_hz", [50, 1000])
def test_noise_alone_is_seldom_taken_for_a_saccade(rate_hz):
    gaze = scanpath(rate_hz, 0.3, np.zeros(300, complex))
    assert len(spans_ms(*gaze, "saccade")) <= 2


@pytest.mark.parametrize("rate_hz", [50, 500, 2000])
def test_a_blink_takes_in_the_valid_looking_samples_around_it(rate_hz):
    time_ms, x_deg, y_deg = scanpath(rate_hz, places_deg=np.zeros(5, complex))
    y_deg += np.interp(time_ms, [800, 860, 960, 1100], [0, 10, 10, 0])
    x_deg[(time_ms >= 860) & (time_ms < 960)] = np.nan
    assert detect_events(time_ms, x_deg, y_deg).kind.tolist() == ["fixation", "blink", "fixation"]
    assert spans_ms(time_ms, x_deg, y_deg, "blink")[0] == pytest.approx([800, 1120], abs=40)


@pytest.mark.parametrize(
    ("lost_ms", "label", "fixations"), [(40, "fixation", 1), (200, "blink", 2), (2000, "other", 2)]
)
def test_loss_is_named_by_its_length(lost_ms, label, fixations):
    time_ms, x_deg, y_deg = scanpath(50, places_deg=np.zeros(10, complex))
    lost = (time_ms >= 1000) & (time_ms < 1000 + lost_ms)
    y_deg[lost] = np.nan
    assert set(label_samples(time_ms, x_deg, y_deg)[lost]) == {label}
    assert len(spans_ms(time_ms, x_deg, y_deg, "fixation")) == fixations


def test_one_stray_sample_does_not_split_a_fixation():
    time_ms, x_deg, y_deg = scanpath(50, places_deg=np.zeros(3, complex))
    x_deg[30] += 2
    assert set(label_samples(time_ms, x_deg, y_deg)) == {"fixation"}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("gap_ms", [100, 1e9])
@pytest.mark.parametrize("rate_hz", [50, 1000])
def test_no_event_spans_a_gap(rate_hz, gap_ms, preset):
    time_ms, x_deg, y_deg = scanpath(rate_hz, places_deg=np.zeros(2, complex))
    time_ms[len(time_ms) // 2 :] += gap_ms
    first, second = spans_ms(time_ms, x_deg, y_deg, "fixation", preset)
    assert first[1] < 400 < 400 + gap_ms <= second[0]


def test_the_papers_preset_applies_its_three_thresholds():
    def kinds(*x_deg):
        x_deg = np.hstack(x_deg)
        time_ms = np.arange(len(x_deg)) * 20
        return detect_events(time_ms, x_deg, 0 * x_deg, "berga2019").kind.tolist()

    assert kinds([0] * 9, [1.4] * 9) == ["fixation"]  # 70 deg/s
    assert kinds([0] * 9, [1.6] * 9) == ["fixation", "saccade", "fixation"]  # 80 deg/s
    assert kinds([0] * 4) == ["fixation"]  # 80 ms
    assert kinds([0] * 3) == []
    assert kinds(np.linspace(0, 1.9, 100)) == ["fixation"]
    assert kinds(np.linspace(0, 2.5, 100)) == ["fixation", "fixation"]


def test_lists_arrays_and_series_give_the_same_labels_and_are_left_alone():
    time_ms, x_deg, y_deg = scanpath(50)
    x_deg[50:60] = np.nan
    original = x_deg.copy()
    expected = label_samples(time_ms, x_deg, y_deg).tolist()
    np.testing.assert_array_equal(x_deg, original)
    with_none = [None if np.isnan(x) else x for x in x_deg]
    assert label_samples(time_ms.tolist(), with_none, y_deg.tolist()).tolist() == expected
    series = pd.Series(with_none, index=time_ms[::-1], dtype="Float64")
    assert label_samples(pd.Series(time_ms), series, y_deg).tolist() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 20], [1], [1, 1]), "2, 1 and 2 values"),
        (([0, 20, 10], [1] * 3, [1] * 3), "goes back from 20.0 to 10.0 at index 2"),
        (([0, np.nan], [1, 1], [1, 1]), "nan at index 1"),
        (([0, 0.02], [1, 1], [1, 1]), "milliseconds"),
        (([0, 20_000], [1, 1], [1, 1]), "milliseconds"),
        (([0, 20], ["left", "right"], [1, 1]), "x_deg must hold plain numbers"),
        (([0, 20], [1, 1], [[1, 1], [2, 2]]), "y_deg must be one column"),
        (([0, 20], [1, 1], [1, 1], "ivt"), "adaptive, berga2019"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        label_samples(*arguments)


POSITIONS = st.one_of(st.floats(-20, 20), st.just(np.nan), st.floats())


@given(
    stretches=st.lists(
        st.tuples(st.integers(1, 40), st.sampled_from([0, 0, 3, 50, 1e4]), POSITIONS, POSITIONS),
        max_size=12,
    ),
    period_ms=st.sampled_from([0.5, 2, 8.3, 20, 100]),
    noise_deg=st.sampled_from([0, 0.5]),
    preset=st.sampled_from(list(PRESETS)),
)
def test_events_are_the_runs_of_the_labels_for_any_gaze(stretches, period_ms, noise_deg, preset):
    rows = [
        (period_ms + (pause_ms if index == 0 and count > 9 else 0), x, y)
        for count, pause_ms, x, y in stretches
        for index in range(count)
    ]
    intervals_ms, x_deg, y_deg = np.reshape(rows, (-1, 3)).T
    x_deg = x_deg + np.random.default_rng(0).normal(0, noise_deg, len(rows))
    labels = label_samples(intervals_ms.cumsum(), x_deg, y_deg, preset)
    rebuilt = np.full(len(rows), "other", labels.dtype)
    for kind, first, last in zip(
        *detect_events(intervals_ms.cumsum(), x_deg, y_deg, preset), strict=True
    ):
        assert (rebuilt[first : last + 1] == "other").all()
        assert intervals_ms[first + 1 : last + 1].max(initial=0) <= max(75, 2.5 * period_ms)
        rebuilt[first : last + 1] = kind
    assert rebuilt.tolist() == labels.tolist()


def test_masked_samples_are_lost():
    time_ms, masked = np.arange(0, 2000, 20), np.ma.zeros(100)
    masked[40:50] = np.ma.masked
    assert set(label_samples(time_ms, masked, masked)[40:50]) == {"blink"}
