"""Event detection with the fixed thresholds of Berga et al. 2019."""

from collections.abc import Iterator

import numpy as np

from popout.gaze.runs import Codes, paint, runs, runs_of
from popout.gaze.trace import FIXATION, OTHER, SACCADE, Points, Trace, moving_mean, shifts

SHORTEST_FIXATION_MS = 80
DISPERSION_DEG = 2
SACCADE_DEG_S = 75
#: Our choice: one sample at the paper's 50 Hz, and some smoothing at high rates.
SPEED_MS = 6

DESCRIPTION = (
    "Events were detected with the fixed thresholds of Berga et al. (2019): saccades exceeded "
    f"{SACCADE_DEG_S} deg/s, and fixations lasted at least {SHORTEST_FIXATION_MS} ms within a "
    f"dispersion (width plus height) of {DISPERSION_DEG} deg."
)


def classify(trace: Trace) -> Codes:
    span = trace.samples_in(SPEED_MS)
    shift_deg = shifts(moving_mean(trace.position_deg, span), span, len(trace))
    fast = np.abs(shift_deg) > SACCADE_DEG_S * span * trace.period_ms / 1000
    codes = np.where(fast, SACCADE, OTHER).astype(np.uint8)
    start, stop = runs_of(trace.lost)
    paint(codes, start, stop, trace.blink_or_other(start, stop))
    still = ~fast
    still[trace.lost] = False
    shortest = int(np.ceil(SHORTEST_FIXATION_MS / trace.period_ms - 0.05))
    for begin, end in zip(*runs(still), strict=True):
        for first, stop_at in _within_dispersion(trace.position_deg[begin:end], shortest):
            codes[begin + first : begin + stop_at] = FIXATION
    return codes


def _within_dispersion(position_deg: Points, shortest: int) -> Iterator[tuple[int, int]]:
    """Yield the fixations that I-DT finds (Salvucci and Goldberg 2000), one sample apart."""
    first, reach = 0, 8 * shortest
    while first + shortest <= len(position_deg):
        window = position_deg[first : first + reach].view(np.float32).reshape(-1, 2)
        extent = np.maximum.accumulate(window) - np.minimum.accumulate(window)
        length = int((extent[:, 0] + extent[:, 1]).searchsorted(DISPERSION_DEG, side="right"))
        if length == reach:
            reach *= 4
        elif length >= shortest:
            yield first, first + length
            first, reach = first + length + 1, 8 * shortest
        else:
            first += 1
