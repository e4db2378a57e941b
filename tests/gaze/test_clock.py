import numpy as np
import pytest

from popout.gaze.clock import ClockFit, ClockPair


@pytest.mark.parametrize("drift_ppm", [100, -100])
@pytest.mark.parametrize("seed", range(3))
def test_onsets_stay_within_a_sample_at_500_hz_for_25_minutes(drift_ppm, seed):
    rng, fit, errors_us = np.random.default_rng(seed), ClockFit(link_latency_ms=6), []

    def tracker_us(host_us):
        return round(123e9 + host_us * (1 + drift_ppm / 1e6))

    for host_us in range(0, 1500_000_000, 6_000_000):
        delay_us = 6000 + rng.exponential(4000, size=50).min() + 30_000 * (rng.random() < 0.05)
        fit.add(ClockPair(tracker_us(host_us), host_us + round(delay_us)))
        errors_us.append(fit.tracker_us(host_us + 2_000_000) - tracker_us(host_us + 2_000_000))
    assert np.abs(errors_us[2:]).max() < 2000
    assert fit.line.drift_ppm == pytest.approx(drift_ppm, abs=1)


def test_a_clock_that_was_set_starts_the_fit_afresh():
    fit = ClockFit()
    assert [fit.add(ClockPair(t + 5_000_000, t)) for t in (0, 1_000_000)] == [True, False]
    assert fit.add(ClockPair(0, 2_000_000))
    assert fit.tracker_us(2_500_000) == 500_000
