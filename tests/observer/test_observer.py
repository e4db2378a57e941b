"""The simulated observer's statistics, measured from its samples and keys alone."""

import tracemalloc

import numpy as np
import pytest

from popout.errors import InputError
from popout.runner.ports import StageFrame
from popout.runner.scene import Dot, Scene
from simulated_viewing import BLANK, CLEAN, TARGET_PX, Viewing, entry, image

NO_EFFECTS = {
    "contrast_effect_ms": 0,
    "slope_ms_per_item": 0,
    "free_viewing_pull": 0,
    "threshold": None,
}
SURE = {**CLEAN, "lapse_share": 0}


def dot(x_px=640, y_px=512):
    return Scene(background_rgb=(128, 128, 128), dot=Dot(x_px, y_px, 24, (255, 0, 0)))


def on_target(rows):
    return (abs(rows[:, 1:3] - TARGET_PX) < 50).all(axis=1)


def finding_ms(viewing, stimulus, trials=150):
    """Time to the first 100 ms on the target, in each trial."""
    times = []
    for _ in range(trials):
        rows, _ = viewing.trial(stimulus, 5000)
        held = np.convolve(on_target(rows), np.ones(5), "valid") == 5
        times.append(rows[held.argmax(), 0] if held.any() else np.nan)
    return np.array(times)


def test_the_seed_fixes_every_sample():
    first, again, other = (Viewing(seed).trial(entry(psi=0.5))[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first[:300], other[:300], equal_nan=True)


@pytest.mark.parametrize("rate_hz", [50, 120, 2000])
def test_samples_are_regular_rounded_and_late_across_changes_of_scene(rate_hz):
    viewing = Viewing(rate_hz=rate_hz, start_us=-5_000_000)
    scenes = [BLANK, image(entry(psi=1)), dot(), dot(100, 100)] * 5
    times_us = []
    for frame in range(3000):
        if frame % 150 in (0, 1, 7):
            viewing.observer.see(scenes[frame % 19], viewing.now_us)
        viewing.now_us += 16_667
        samples = viewing.observer.drain()
        times_us += [sample.tracker_us for sample in samples]
        for sample in samples[-1:]:
            assert sample.tracker_us <= viewing.observer.read_clock().tracker_us - 8000
            assert all(np.isnan(value) or value == round(value, 2) for value in sample)
    assert np.diff(times_us) == pytest.approx(1e6 / rate_hz, rel=0.04)
    assert len(times_us) == pytest.approx(50 * rate_hz, rel=0.002)


def test_stopping_hands_over_what_was_on_its_way_and_no_more():
    viewing = Viewing(rate_hz=1000, latency_ms=50)
    rows, _ = viewing.show(BLANK, 1000)
    viewing.observer.stop()
    assert len(rows) + len(viewing.observer.drain()) == pytest.approx(1000, abs=1)
    assert not len(viewing.show(BLANK, 1000)[0])
    viewing.observer.start()
    assert viewing.show(BLANK, 1000)[0][0, 0] == pytest.approx(1, abs=0.1)


def test_its_clock_drifts_and_a_later_observer_reads_later():
    first, later = Viewing(1, clock_drift_ppm=100), Viewing(2, 50, 10**9, clock_drift_ppm=100)
    elapsed_us = later.observer.read_clock().tracker_us - first.observer.read_clock().tracker_us
    assert elapsed_us == pytest.approx(10**9 + 100_000, abs=1)


def test_fixations_and_saccades_have_human_sizes():
    viewing = Viewing(rate_hz=1000, **CLEAN)
    rows, _ = viewing.show(image(entry(None, task="free_viewing")), 200_000, 1000)
    moving = np.diff(rows[:, 1:3], axis=0).any(axis=1)
    edges = np.flatnonzero(np.diff(moving, prepend=False))
    starts, ends = edges[: len(edges) // 2 * 2].reshape(-1, 2).T
    amplitude_deg = np.hypot(*(rows[ends, 1:3] - rows[starts, 1:3]).T) / 40
    assert np.mean(starts[1:] - ends[:-1]) == pytest.approx(240, rel=0.1)
    assert 4 < amplitude_deg.mean() < 7
    assert np.polyfit(amplitude_deg, ends - starts, 1) == pytest.approx([2.2, 21], rel=0.07)
    from_centre_px = abs(rows[:, 1:3] - (640, 512))
    assert (from_centre_px <= (640, 512)).all()
    assert (from_centre_px < (320, 256)).all(axis=1).mean() > 0.6  # a quarter of the area


def test_a_planted_search_slope_is_in_the_gaze():
    viewing = Viewing(slope_ms_per_item=40, **SURE)
    for subtype, slope in (("conjunctive", 40), ("feature", 0)):
        few, many = (
            finding_ms(viewing, entry(type=6, subtype=subtype, n_items=n)).mean() for n in (3, 35)
        )
        assert (many - few) / 32 == pytest.approx(slope, abs=3)


@pytest.mark.parametrize("effect_ms", [0, 1200])
def test_a_planted_contrast_effect_is_in_the_gaze(effect_ms):
    viewing = Viewing(**{**NO_EFFECTS, "contrast_effect_ms": effect_ms}, **SURE)
    faint, strong = (finding_ms(viewing, entry(psi=psi)).mean() for psi in (0, 1))
    assert faint - strong == pytest.approx(effect_ms, abs=40 + effect_ms / 15)


def test_half_of_the_targets_at_the_threshold_are_given_up():
    viewing = Viewing(threshold=0.4, give_up_ms=1000, patience_ms=20_000, **SURE)
    for psi, share in ((0, 1), (0.4, 0.5), (1, 0)):
        keys = [viewing.trial(entry(psi=psi), 3000)[1] for _ in range(200)]
        assert np.mean([bool(pressed) for pressed in keys]) == pytest.approx(share, abs=0.09)


@pytest.mark.parametrize(("traits", "gain"), [({}, 0.33), (NO_EFFECTS, 0)])
def test_free_viewing_is_drawn_to_contrast_unless_the_effect_is_off(traits, gain):
    viewing = Viewing(**traits, **CLEAN)
    faint, strong = (
        on_target(viewing.trial(entry(task="free_viewing", psi=psi), 200_000)[0]).mean()
        for psi in (0, 1)
    )
    assert strong - faint == pytest.approx(gain, abs=0.05)


def test_it_holds_a_found_target_and_gives_up_when_nothing_happens():
    rows, keys = Viewing(threshold=None, passing_look_share=0, **SURE).trial(entry(psi=1), 9000)
    assert on_target(rows[(rows[:, 0] > 1500) & (rows[:, 0] < 5000)]).all()
    assert keys[0][0] == "n"
    assert 5000 < keys[0][1] < 7000


def test_it_searches_item_by_item_and_says_when_there_is_no_target():
    items = [(x, y) for x in (200, 600, 1000) for y in (200, 500, 800)]
    rows, keys = Viewing(items={"a": items}, **CLEAN).trial(entry(None))
    away_px = np.linalg.norm(rows[rows[:, 0] > 300, None, 1:3] - np.array(items), axis=2)
    assert (away_px.min(axis=1) < 40).mean() > 0.8
    assert len(set(away_px.argmin(axis=1))) == 9
    assert keys[0][0] == "n"


def test_it_reads_presses_the_key_asked_for_and_tries_again():
    viewing = Viewing()
    _, keys = viewing.show(Scene(background_rgb=(0, 0, 0), text="Go", awaits_key="space"), 5000)
    assert [name for name, _ in keys[:2]] == ["space", "space"]
    assert 700 < keys[0][1] < 2500
    assert viewing.show(BLANK, 5000)[1] == []


def test_each_eye_has_its_planted_offset_and_noise():
    planted = {"left_offset_deg": 1.5, "right_offset_deg": 0.5, "offset_direction_deg": 90}
    viewing = Viewing(**{**CLEAN, **planted, "noise_deg": 0.3})
    rows = viewing.show(dot(100, 900), 60_000)[0][30:, [1, 2, 4, 5]]
    assert rows.mean(axis=0) == pytest.approx([100, 840, 100, 880], abs=1.5)
    assert rows.std(axis=0) == pytest.approx(12, rel=0.1)


def test_default_traits_are_accurate_enough_for_a_validation_late_in_a_session():
    for seed in range(30):
        viewing = Viewing(seed)
        viewing.observer.stop()
        viewing.now_us += 30 * 60_000_000
        viewing.observer.start()
        rows = viewing.show(dot(1100, 150), 1400)[0][30:]
        assert np.hypot(*(np.nanmedian(rows[:, 1:3], axis=0) - (1100, 150))) < 40


class FakeStage:
    def __init__(self, viewing, cancelled):
        self.viewing, self.cancelled, self.dots = viewing, cancelled, []

    def show_dot(self, position_px):
        self.dots.append(position_px)

    def tick(self):
        self.viewing.now_us += 1_000_000
        return StageFrame(self.viewing.now_us, [], True, self.cancelled)


@pytest.mark.parametrize(("cancelled", "dots", "error_deg"), [(False, 5, 0), (True, 1, 2)])
def test_a_completed_calibration_resets_the_drift(cancelled, dots, error_deg):
    viewing = Viewing(**{**CLEAN, "drift_deg_per_min": 0.2})
    viewing.observer.stop()
    viewing.now_us += 600_000_000
    stage = FakeStage(viewing, cancelled)
    assert viewing.observer.calibrate(stage).completed != cancelled
    assert len(stage.dots) == dots + 1
    viewing.observer.start()
    last = viewing.show(dot(), 1000)[0][-1]
    assert np.hypot(*(last[1:3] - (640, 512))) / 40 == pytest.approx(error_deg, abs=0.2)


def test_blinks_come_at_their_rate_with_wild_edges():
    rows, _ = Viewing(rate_hz=250, **{**CLEAN, "blinks_per_min": 15}).show(dot(), 600_000, 1000)
    lost = np.isnan(rows[:, 1])
    before = np.flatnonzero(~lost[:-1] & lost[1:])
    assert len(before) == pytest.approx(150, rel=0.2)
    assert (rows[before, 2] > 512 + 60).all()
    assert (rows[before, 3] < 0.7 * np.nanmedian(rows[:, 3])).all()
    assert np.array_equal(lost, np.isnan(rows[:, 4]))


def test_dropouts_take_their_share_of_each_eye_apart():
    rows, _ = Viewing(**{**CLEAN, "dropout_share": "0,02"}).show(dot(), 600_000, 1000)
    left, right = np.isnan(rows[:, [1, 4]]).T
    assert [left.mean(), right.mean()] == pytest.approx([0.02, 0.02], rel=0.15)
    assert (left & right).mean() < 0.002


def test_memory_stays_flat_at_the_highest_rate():
    viewing = Viewing(rate_hz=2000)
    tracemalloc.start()
    viewing.show(BLANK, 2000)
    before = tracemalloc.get_traced_memory()[0]
    for _ in range(3):
        viewing.show(image(entry(psi=1)), 2000)
    grown = tracemalloc.get_traced_memory()[0] - before
    tracemalloc.stop()
    assert grown < 300_000  # keeping the samples would take 3 MB


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"rate_hz": 30}, "from 50 to 2000"), ({"noise": 1}, "Did you mean noise_deg")],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Viewing(**settings)
