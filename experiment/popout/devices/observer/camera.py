"""What the simulated tracker adds to true gaze, whatever is on the screen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popout.devices.observer.traits import Traits

Floats = NDArray[np.float64]

STRETCH = 2048  # samples drawn at once: a second at the highest rate, so a blink always fits
PUPIL_MM = 3.6
DROPOUT_MS = 20
CLOSING_MS, OPENING_MS = 40, 70


class Stretch(NamedTuple):
    """Consecutive samples. Times are host microseconds."""

    taken_us: Floats
    arrives_us: Floats
    faults: Floats  # by sample and eye: error in x and y (px) and the pupil; NaN where lost


class Camera:
    def __init__(self, traits: Traits, rate_hz: float, px_per_deg: float, rng: np.random.Generator):
        self.traits, self.deg, self.rng = traits, px_per_deg, rng
        self.period_us = 1e6 / rate_hz
        self._pupil_mm = PUPIL_MM

    def stretch(self, after_us: float) -> Stretch:
        """Draw the samples that follow the one taken at ``after_us``."""
        traits, rng = self.traits, self.rng
        steps = np.arange(1, STRETCH + 1) + rng.uniform(-0.01, 0.01, STRETCH)
        taken_us = after_us + steps * self.period_us
        delay_ms = traits.latency_ms + rng.exponential(traits.latency_jitter_ms, STRETCH)
        faults = rng.standard_normal((STRETCH, 2, 3))
        faults *= traits.noise_deg * self.deg, traits.noise_deg * self.deg, 0.01
        faults[:, :, 2] += self._pupil()[:, None]
        minutes = STRETCH * self.period_us / 60e6
        for _ in range(rng.poisson(traits.blinks_per_min * minutes)):
            self._blink(faults)
        run = self._samples(DROPOUT_MS)
        for eye in (0, 1):
            count = rng.poisson(traits.dropout_share * STRETCH / run)
            starts = rng.integers(0, STRETCH - run + 1, count)
            faults[starts[:, None] + np.arange(run), eye] = np.nan
        if traits.dropout_share == 1:
            faults[:] = np.nan
        return Stretch(taken_us, np.maximum.accumulate(taken_us + delay_ms * 1000), faults)

    def _samples(self, duration_ms: float) -> int:
        return max(1, round(duration_ms * 1000 / self.period_us))

    def _pupil(self) -> Floats:
        """Let the pupil wander slowly, on from where it was."""
        knots = self.rng.normal(PUPIL_MM, 0.15, 2 + STRETCH // self._samples(1500))
        knots[0], self._pupil_mm = self._pupil_mm, knots[-1]
        places = np.linspace(0, len(knots) - 1, STRETCH)
        return np.asarray(np.interp(places, np.arange(len(knots)), knots))

    def _blink(self, faults: Floats) -> None:
        """Lose both eyes. As the lid covers the pupil, gaze seems to plunge and to come back."""
        closing, opening = self._samples(CLOSING_MS), self._samples(OPENING_MS)
        shut = self._samples(min(60 + self.rng.gamma(2, 35), 350))
        covered = np.concatenate([
            np.arange(1, closing + 1) / closing,
            np.full(shut, np.nan),
            np.arange(opening, 0, -1) / opening,
        ])[:, None]  # fmt: skip
        start = self.rng.integers(0, STRETCH - len(covered))
        blink = faults[start : start + len(covered)]
        blink[:, :, 0] += covered**2 * self.rng.normal(0, 1) * self.deg
        blink[:, :, 1] += covered**2 * self.rng.uniform(2, 8) * self.deg
        blink[:, :, 2] *= 1 - 0.5 * covered
