"""The default event detector, whose thresholds follow the recording's own noise.

Unless a source is given, the constants are our choice, checked against human coders
(see ``docs/detection.md``).
"""

from typing import NamedTuple

import numpy as np

from popout.gaze.motion import NOISE_MS, SHIFT_MS, Motion, block_samples
from popout.gaze.runs import Codes, Flags, Indices, Members, count_in, joined, paint, runs, runs_of
from popout.gaze.trace import FIXATION, HOLE_MS, OTHER, SACCADE, Points, Trace

#: A movement lasts while it is faster than this, and than this many times the noise.
MOVING_DEG_S, MOVING_NOISE = 12, 2.5
#: It counts only if its peak passes these as well.
PEAK_DEG_S, PEAK_NOISE = 30, 4
SMALLEST_SACCADE_DEG, LARGEST_SACCADE_DEG = 0.25, 60
SMALLEST_STEP_DEG = 1
LARGEST_SPIKE_DEG = 5
SHORTEST_FIXATION_MS = 50
#: A saccade lasts 21 ms and 2.2 ms per degree (Carpenter 1988), and is half way at 40 % of that.
SACCADE_MS, SACCADE_MS_PER_DEG, HALF_WAY = 21, 2.2, 0.4
#: How long the eye wobbles after a saccade, where that cannot be seen.
WOBBLE_MS = 25
STILL_DEG = 0.1
#: The longest that the opening lid goes on shifting the pupil after a blink.
LID_MS = 300
#: Nothing further away than this bears on a sample's label.
_CONTEXT_MS = 2 * NOISE_MS
_PART_SAMPLES = 2**16

DESCRIPTION = (
    "Events were detected with popout's adaptive detector: saccades were movements faster than "
    f"both {PEAK_DEG_S} deg/s and {PEAK_NOISE} times the median speed of the surrounding "
    f"{NOISE_MS / 1000:g} s or, in noisier data, steps of at least {SMALLEST_STEP_DEG} deg in mean "
    "position; post-saccadic oscillations and the lid's movement around blinks were excluded; and "
    f"fixations lasted at least {SHORTEST_FIXATION_MS} ms, across losses of under {HOLE_MS} ms."
)


class _Movements(NamedTuple):
    start: Indices
    stop: Indices
    peak: Indices
    origin_deg: Points
    way_deg: Points

    def where(self, chosen: Flags) -> "_Movements":
        return _Movements._make(column[chosen] for column in self)


def classify(trace: Trace) -> Codes:
    """Take a long trace in overlapping parts, which stay in the processor's cache."""
    block = block_samples(trace)
    margin = block * (trace.samples_in(_CONTEXT_MS) // block + 1)
    size = block * max(_PART_SAMPLES // block, 1)
    codes = np.empty(len(trace), np.uint8)
    for start in range(0, len(trace), size):
        first = max(start - margin, 0)
        part = _classify_part(trace.part(first, start + size + margin))
        codes[start : start + size] = part[start - first :][:size]
    return codes


def _classify_part(trace: Trace) -> Codes:
    motion = Motion(trace)
    hidden = _hidden(trace)
    start, stop = _moving(trace, motion, hidden)
    inside = Members(start, stop)
    distance_deg = motion.distance_deg[inside.index]
    peak = inside.peaks(distance_deg)
    before_deg, after_deg = motion.around_deg(start, stop)
    found = _Movements(start, stop, peak, before_deg, after_deg - before_deg)

    amplitude_deg = np.abs(found.way_deg)
    least_deg = np.maximum(SMALLEST_SACCADE_DEG, PEAK_NOISE * motion.step_noise_deg)
    saccade = amplitude_deg > least_deg[peak // motion.block]
    long = stop - start > HOLE_MS / trace.period_ms
    # Any other movement ends where it began: a small, brief one is noise within a fixation.
    artefact = ~saccade & (long | (motion.distance_deg[peak] > LARGEST_SPIKE_DEG))
    # The lid drags the pupil away and back, so its path is far longer than the way it gets.
    blink = long & (inside.sums(distance_deg) > 2 * motion.span * amplitude_deg)
    blink &= count_in(start, stop, trace.lost) > 0
    blink |= count_in(start, stop, hidden) > 0

    codes = np.full(len(trace), FIXATION, np.uint8)
    paint(codes, start[artefact], stop[artefact] - 1, OTHER)
    _paint_saccades(codes, trace, motion, found.where(saccade & ~blink))
    _paint_blinks(codes, trace, motion, start[blink], stop[blink])
    start, stop = runs(codes == FIXATION)
    seen = stop - start - count_in(start, stop, trace.lost)
    brief = seen < SHORTEST_FIXATION_MS / trace.period_ms
    paint(codes, start[brief], stop[brief], OTHER)
    return codes


def _hidden(trace: Trace) -> Indices:
    """Return the lost samples that cannot be filled in from their neighbours."""
    if not len(trace.lost):
        return trace.lost
    start, stop = runs_of(trace.lost)
    hidden = (stop - start >= HOLE_MS / trace.period_ms) | (start == 0) | (stop == len(trace))
    hidden |= count_in(start, stop, trace.gaps) > 0
    return trace.lost.compress(hidden.repeat(stop - start))


def _moving(trace: Trace, motion: Motion, hidden: Indices) -> tuple[Indices, Indices]:
    """Return the runs of shifts in which the eye moves or is hidden."""
    least_deg = np.maximum(MOVING_DEG_S * motion.tick_s, MOVING_NOISE * motion.noise_deg)
    moving = motion.distance_deg > least_deg.repeat(motion.block)[: len(trace)]
    peak_deg = np.maximum(PEAK_DEG_S * motion.tick_s, PEAK_NOISE * motion.noise_deg)
    fast = motion.distance_deg > peak_deg.repeat(motion.block)[: len(trace)]
    fast[hidden] = True
    noisy = PEAK_NOISE * motion.noise_deg > PEAK_DEG_S * motion.tick_s
    if noisy.any():
        fast[_steps(motion, noisy, fast.nonzero()[0])] = True
    # Speed passes through zero where the eye turns back at the end of a saccade.
    start, stop = joined(*runs(moving | fast), within=int(SHIFT_MS / trace.period_ms + 0.1))
    counted = np.logical_or.reduceat(fast, start)
    return start[counted], stop[counted]


def _steps(motion: Motion, noisy: Flags, fast: Indices) -> Indices:
    """Return the steps in noisy blocks that no ``fast`` shift accounts for."""
    step_deg = np.abs(motion.after_deg - motion.before_deg)[: len(motion.ticks_deg)]
    least_deg = np.maximum(SMALLEST_STEP_DEG, PEAK_NOISE * motion.step_noise_deg)
    least_deg[~noisy] = np.inf
    start, stop = runs(step_deg > least_deg.repeat(motion.block_ticks)[: len(step_deg)])
    unseen = count_in(start * motion.span, stop * motion.span, fast) == 0
    inside = Members(start[unseen], stop[unseen])
    return inside.peaks(step_deg[inside.index]) * motion.span


def _paint_saccades(codes: Codes, trace: Trace, motion: Motion, saccades: _Movements) -> None:
    """Mark each saccade, and the wobble after it as ``other``."""
    if motion.span == 1:
        bounds = _inferred(trace, motion, saccades)
    else:
        bounds = _measured(motion, saccades)
        noise_deg = motion.noise_deg[saccades.peak // motion.block]
        unclear = noise_deg > PEAK_DEG_S * motion.tick_s / MOVING_NOISE
        if unclear.any():
            bounds[:, unclear] = _inferred(trace, motion, saccades.where(unclear))
    onset = np.minimum(np.maximum(bounds[0], 0), len(trace) - 1)
    end = np.minimum(np.maximum(bounds[1], onset + 1), len(trace))
    paint(codes, end, np.minimum(np.maximum(bounds[2], end), len(trace)), OTHER)
    paint(codes, onset, end, SACCADE)


def _measured(motion: Motion, saccades: _Movements) -> Indices:
    """Return onsets, ends and rests: a saccade lasts while the eye keeps its peak's direction."""
    start, stop, peak, _, _ = saccades
    inside = Members(start, stop)
    along = motion.shift_deg[inside.index] * inside.each(motion.shift_deg[peak].conj())
    turns = np.concatenate([[-1], inside.index[along.real < 0], [len(motion.shift_deg)]])
    turn = turns.searchsorted(peak)
    onset = np.maximum(turns[turn - 1] + 1, start) + motion.span // 4  # smoothing starts it early
    return np.array([np.minimum(onset, peak), np.minimum(turns[turn], stop) - 1, stop])


def _inferred(trace: Trace, motion: Motion, saccades: _Movements) -> Indices:
    """Return the same from amplitude, where samples are too few or too noisy to show them."""
    # The area under a saccade's path tells when it was half done, also between two samples.
    reach = np.arange(-motion.step_ticks, motion.step_ticks)
    tick = saccades.peak // motion.span
    path_deg = motion.ticks_deg.take(tick + reach[:, None], mode="clip")
    done = ((path_deg - saccades.origin_deg) * (1 / saccades.way_deg)).real
    ticks_left = np.minimum(np.maximum(done, 0), 1).sum(axis=0)
    middle = (tick + motion.step_ticks - ticks_left) * motion.span - 0.5
    amplitude_deg = np.minimum(np.abs(saccades.way_deg), LARGEST_SACCADE_DEG)
    duration = (SACCADE_MS + SACCADE_MS_PER_DEG * amplitude_deg) / trace.period_ms
    end = middle + (1 - HALF_WAY) * duration
    rest = np.maximum(end + WOBBLE_MS / trace.period_ms, saccades.stop - 1)
    bounds: Indices = np.ceil([end - duration, end, rest]).astype(np.intp)
    if motion.span == 1:
        # In quiet data, a sample from which the eye does not stir shows that it has landed.
        landing = saccades.stop - 1
        stir_deg = motion.distance_deg.take([landing + 1, landing + 2], mode="clip").max(axis=0)
        landed = np.maximum(stir_deg, 2 * motion.noise_deg[tick // motion.block]) < STILL_DEG
        bounds[:, landed] = np.minimum(bounds, landing - [[1], [0], [0]])[:, landed]
    return bounds


def _paint_blinks(
    codes: Codes, trace: Trace, motion: Motion, start: Indices, stop: Indices
) -> None:
    """Mark each loss of the eye, until the slow drift of the opening lid has ended."""
    if not len(start):
        return
    tick = stop[:, None] // motion.span + np.arange(round(LID_MS / 1000 / motion.tick_s))
    tick = np.minimum(tick, len(motion.ticks_deg) - 1)
    drift_deg = np.maximum(
        MOVING_DEG_S * motion.step_ticks * motion.tick_s,
        MOVING_NOISE * motion.step_noise_deg[tick // motion.block_ticks],
    )
    still = np.abs(motion.after_deg[tick] - motion.before_deg[tick]) < drift_deg
    still[:, -1] = True
    stop = np.maximum.accumulate(np.minimum(stop + still.argmax(axis=1) * motion.span, len(trace)))
    start, stop = joined(start, stop, within=trace.samples_in(SHORTEST_FIXATION_MS))
    paint(codes, start, stop, trace.blink_or_other(start, stop))
