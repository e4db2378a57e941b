"""How far gaze moves at each moment, on two time scales, and how much of that is noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popout.gaze.runs import Floats, Indices
from popout.gaze.trace import Points, Trace, moving_mean, shifts

#: A shift compares the mean position over this time before and after each moment.
SHIFT_MS = 10
#: A step does so over a longer time, which shows saccades that are lost in the shifts' noise.
STEP_MS = 60
#: Noise is the median shift over this time.
NOISE_MS = 1500
_BLOCKS_PER_NOISE_WINDOW = 6


def block_samples(trace: Trace) -> int:
    """Return how many samples, a whole number of ticks, share one estimate of the noise."""
    span = trace.samples_in(SHIFT_MS)
    return span * max(1, round(NOISE_MS / _BLOCKS_PER_NOISE_WINDOW / (span * trace.period_ms)))


class Motion:
    """Shifts at every sample, steps at every tick (``span`` samples), noise for every block.

    Shift ``i`` lies between samples ``i - 1`` and ``i``, and so does a step between ticks.
    """

    def __init__(self, trace: Trace) -> None:
        self.span = trace.samples_in(SHIFT_MS)
        self.tick_s = self.span * trace.period_ms / 1000
        means_deg = moving_mean(trace.position_deg, self.span)
        self.shift_deg = shifts(means_deg, self.span, len(trace))
        self.distance_deg = np.abs(self.shift_deg)

        self.step_ticks = max(1, round(STEP_MS / 1000 / self.tick_s))
        self.ticks_deg = means_deg[:: self.span]
        first, last = self.ticks_deg[:1], self.ticks_deg[-1:]
        padded = [first.repeat(self.step_ticks), self.ticks_deg, last.repeat(self.step_ticks + 1)]
        levels_deg = moving_mean(np.concatenate(padded), self.step_ticks)
        #: The mean position over a step's time before each tick, and from each tick on.
        self.before_deg: Points = levels_deg[: -self.step_ticks]
        self.after_deg: Points = levels_deg[self.step_ticks :]

        self.block = block_samples(trace)
        self.block_ticks = self.block // self.span
        distance_deg = self.distance_deg[:: self.span].copy()
        distance_deg[trace.lost // self.span] = np.inf
        self.noise_deg = _running_median(distance_deg, self.block_ticks)
        self.step_noise_deg: Floats = self.noise_deg / self.step_ticks**0.5

    def around_deg(self, start: Indices, stop: Indices) -> tuple[Points, Points]:
        """Return where gaze rested before and after each run of moving samples."""
        after = self.after_deg.take((stop + (self.span - 2)) // self.span, mode="clip")
        return self.before_deg[start // self.span], after


def _running_median(values: Floats, block: int) -> Floats:
    """Return the median of the finite values in the window around each block."""
    width = min(_BLOCKS_PER_NOISE_WINDOW * block, len(values))
    every_window: NDArray[Any] = np.ndarray(
        (len(values) - width + 1, width), values.dtype, values, strides=values.strides * 2
    )
    first = np.arange(0, len(values), block) + (block - width) // 2
    windows = every_window[np.minimum(np.maximum(first, 0), len(values) - width)]
    windows.sort()
    finite = np.where(windows[:, -1] < np.inf, width, windows.argmax(axis=1))
    medians = windows[np.arange(len(first)), finite // 2]
    medians[finite == 0] = 0
    # Where noise sets in or ends, the noisy side's threshold must cover the change.
    raised = medians.copy()
    np.maximum(raised[1:], medians[:-1], out=raised[1:])
    np.maximum(raised[:-1], medians[1:], out=raised[:-1])
    noise: Floats = np.where(raised > 2 * medians, raised, medians)
    return noise
