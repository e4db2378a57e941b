"""The default event detector, whose thresholds follow the recording's own noise.

Entry ``i`` of a shift lies between samples ``i - 1`` and ``i``. Unless a source is given, the
constants are our choice, checked against human coders (see ``docs/detection.md``).
"""

from typing import NamedTuple

import numpy as np

from popout.gaze.trace import (
    FIXATION,
    HOLE_MS,
    OTHER,
    SACCADE,
    Codes,
    Flags,
    Floats,
    Indices,
    Trace,
    count_in,
    joined,
    members,
    paint,
    peaks,
    runs,
)

#: Speed compares the mean position over this time before and after each moment.
SPEED_MS = 10
#: The same for steps: changes of position that are too small to show as speed in the noise.
STEP_MS = 60
#: Noise is the median shift over this time.
NOISE_MS = 1500
#: A movement lasts while it is faster than this, and than this many times the noise.
MOVING_DEG_S, MOVING_NOISE = 12, 2.5
#: It counts only if its peak passes these as well.
PEAK_DEG_S, PEAK_NOISE = 30, 4
SMALLEST_SACCADE_DEG = 0.25
SMALLEST_STEP_DEG = 1
LARGEST_SPIKE_DEG = 5
SHORTEST_FIXATION_MS = 50
#: A saccade lasts 21 ms and 2.2 ms per degree (Carpenter 1988), and is half way at 40 % of that.
SACCADE_MS, SACCADE_MS_PER_DEG, HALF_WAY = 21, 2.2, 0.4
WOBBLE_MS = 20
LID_MS = 300

DESCRIPTION = (
    "Events were detected with popout's adaptive detector: saccades were movements faster than "
    f"both {PEAK_DEG_S} deg/s and {PEAK_NOISE} times the median speed of the surrounding "
    f"{NOISE_MS / 1000:g} s or, in noisier data, steps of at least {SMALLEST_STEP_DEG} deg in mean "
    "position; post-saccadic oscillations and the lid's movement around blinks were excluded; and "
    f"fixations lasted at least {SHORTEST_FIXATION_MS} ms, across losses of under {HOLE_MS} ms."
)


class _Motion:
    """How far gaze moves at each moment, on both time scales, and how much of that is noise."""

    def __init__(self, trace: Trace) -> None:
        self.span, self.step_span = trace.samples_in(SPEED_MS), trace.samples_in(STEP_MS)
        self.span_s = self.span * trace.period_ms / 1000
        self.step_span_s = self.step_span * trace.period_ms / 1000
        self.shift_deg = trace.shift_deg(self.span)
        self.distance_deg = np.abs(self.shift_deg)
        self.step_deg = np.abs(trace.shift_deg(self.step_span))
        self.noise_deg = _running_median(trace, self.distance_deg)
        self.step_noise_deg = self.noise_deg * (self.span / self.step_span) ** 0.5


class _Movements(NamedTuple):
    start: Indices
    stop: Indices
    peak: Indices
    amplitude_deg: Floats

    def where(self, chosen: Flags) -> "_Movements":
        return _Movements(*(column[chosen] for column in self))  # type: ignore[arg-type]


def classify(trace: Trace) -> Codes:
    motion = _Motion(trace)
    lost, hidden = trace.lost.nonzero()[0], _hidden(trace)
    found = _movements(trace, motion, hidden)
    start, stop, peak, amplitude_deg = found

    long = (stop - start) * trace.period_ms > HOLE_MS
    # The lid drags the pupil away and back, so its path is far longer than the way it gets.
    index, offset = members(start, stop)
    path_deg = np.add.reduceat(motion.distance_deg[index], offset) / motion.span
    blink = long & (count_in(start, stop, lost) > 0) & (path_deg > 2 * amplitude_deg)
    blink |= count_in(start, stop, hidden) > 0
    least_deg = np.maximum(SMALLEST_SACCADE_DEG, PEAK_NOISE * motion.step_noise_deg[peak])
    saccade = ~blink & (amplitude_deg > least_deg)
    # Any other movement ends where it began: a brief one is noise within a fixation.
    artefact = ~blink & ~saccade & (long | (motion.distance_deg[peak] > LARGEST_SPIKE_DEG))

    codes = np.full(len(trace), FIXATION, np.uint8)
    paint(codes, start[artefact], stop[artefact] - 1, OTHER)
    _paint_saccades(codes, trace, motion, found.where(saccade))
    _paint_blinks(codes, trace, motion, found.where(blink))
    start, stop = runs(codes == FIXATION)
    brief = (stop - start - count_in(start, stop, lost)) * trace.period_ms < SHORTEST_FIXATION_MS
    paint(codes, start[brief], stop[brief], OTHER)
    return codes


def _running_median(trace: Trace, distance_deg: Floats) -> Floats:
    """Return the median around each sample, leaving out lost ones, in steps of a sixth window."""
    stride = trace.samples_in(SPEED_MS)
    values = np.where(trace.lost[::stride], np.inf, distance_deg[::stride])
    hop = max(1, trace.samples_in(NOISE_MS / 6) // stride)
    width = min(6 * hop, len(values))
    first = np.arange(0, len(values), hop) + (hop - width) // 2
    windows = values[_within(first, 0, len(values) - width)[:, None] + np.arange(width)]
    windows.sort()
    medians = windows[np.arange(len(first)), (windows < np.inf).sum(axis=1) // 2]
    medians[medians == np.inf] = 0
    # Where noise sets in or ends, the noisy side's threshold must cover the change.
    raised = medians.copy()
    np.maximum(raised[1:], medians[:-1], out=raised[1:])
    np.maximum(raised[:-1], medians[1:], out=raised[:-1])
    return np.where(raised > 2 * medians, raised, medians).repeat(hop * stride)[: len(trace)]


def _hidden(trace: Trace) -> Indices:
    """Return the lost samples that cannot be filled in from their neighbours."""
    start, stop = runs(trace.lost)
    hidden = ((stop - start) * trace.period_ms >= HOLE_MS) | (start == 0) | (stop == len(trace))
    hidden |= count_in(start, stop, trace.gaps) > 0
    return members(start[hidden], stop[hidden])[0]


def _movements(trace: Trace, motion: _Motion, hidden: Indices) -> _Movements:
    distance_deg, noise_deg, span_s = motion.distance_deg, motion.noise_deg, motion.span_s
    moving = (distance_deg > MOVING_DEG_S * span_s) & (distance_deg > MOVING_NOISE * noise_deg)
    above_noise_deg = PEAK_NOISE * noise_deg
    fast = (distance_deg > PEAK_DEG_S * span_s) & (distance_deg > above_noise_deg)
    fast[hidden] = True

    stepping = motion.step_deg > np.maximum(SMALLEST_STEP_DEG, PEAK_NOISE * motion.step_noise_deg)
    start, stop = runs(stepping & (above_noise_deg > PEAK_DEG_S * span_s))
    unseen = count_in(start, stop, fast.nonzero()[0]) == 0
    fast[peaks(motion.step_deg, start[unseen], stop[unseen])] = True

    # Speed passes through zero where the eye turns back at the end of a saccade.
    start, stop = joined(*runs(moving | fast), within=int(SPEED_MS / trace.period_ms + 0.1))
    counted = count_in(start, stop, fast.nonzero()[0]) > 0
    start, stop = start[counted], stop[counted]
    before, after = trace.around_deg(start, stop - 1, motion.step_span)
    return _Movements(start, stop, peaks(distance_deg, start, stop), np.abs(after - before))


def _paint_saccades(codes: Codes, trace: Trace, motion: _Motion, saccades: _Movements) -> None:
    """Mark each saccade, and the wobble after it as ``other``."""
    start, stop, peak, amplitude_deg = saccades
    size = len(trace)
    # As measured, a saccade is the stretch around its peak in which the eye keeps its direction.
    index, _ = members(start, stop)
    backwards = (motion.shift_deg[index] * motion.shift_deg[peak].conj().repeat(stop - start)).real
    turns = np.concatenate([[-1], index[backwards < 0], [size]])
    turn = turns.searchsorted(peak)
    onset = np.minimum(np.maximum(turns[turn - 1] + 1, start) + motion.span // 4, peak)
    end = np.minimum(turns[turn], stop) - 1

    # Where samples are too few or too noisy to show its ends, they follow from its amplitude.
    clear = MOVING_NOISE * motion.noise_deg[peak] < PEAK_DEG_S * motion.span_s
    clear &= motion.span > 1
    middle = _half_way(trace, motion, peak, onset, stop - 1)
    duration = (SACCADE_MS + SACCADE_MS_PER_DEG * amplitude_deg.clip(max=60)) / trace.period_ms
    expected_end = middle + (1 - HALF_WAY) * duration
    expected = [
        middle - HALF_WAY * duration,
        expected_end,
        expected_end + WOBBLE_MS / trace.period_ms,
    ]
    likely_onset, likely_end, likely_rest = np.ceil(expected).astype(np.intp)
    onset = _within(np.where(clear, onset, likely_onset), 0, size - 1)
    end = _within(np.where(clear, end, np.maximum(end, likely_end)), onset + 1, size)
    rest = _within(np.where(clear, stop, np.maximum(stop - 1, likely_rest)), end, size)
    paint(codes, end, rest, OTHER)
    paint(codes, onset, end, SACCADE)


def _half_way(
    trace: Trace, motion: _Motion, peak: Indices, start: Indices, stop: Indices
) -> Floats:
    """Return when each saccade is half done, between samples, from the area under its path."""
    before, after = trace.around_deg(start, stop, motion.step_span)
    way = np.where(after == before, 1, after - before)
    start = np.maximum(peak - motion.step_span, 0)
    stop = np.minimum(peak + motion.step_span, len(trace))
    index, offset = members(start, stop)
    done = (trace.position_deg[index] - before.repeat(stop - start)) / way.repeat(stop - start)
    middle: Floats = stop - 0.5 - np.add.reduceat(done.real.clip(0, 1), offset)
    return middle


def _paint_blinks(codes: Codes, trace: Trace, motion: _Motion, blinks: _Movements) -> None:
    """Mark each loss of the eye, until the slow drift of the opening lid has ended."""
    if not len(blinks.start):
        return
    index, offset = members(blinks.stop, blinks.stop + trace.samples_in(LID_MS))
    index = np.minimum(index, len(trace) - 1)
    drift_deg = np.maximum(
        MOVING_DEG_S * motion.step_span_s, MOVING_NOISE * motion.step_noise_deg[index]
    )
    still = (motion.step_deg[index] < drift_deg).reshape(len(offset), -1)
    still[:, -1] = True
    stop = blinks.stop + still.argmax(axis=1)
    start, stop = joined(blinks.start, stop, within=trace.samples_in(SHORTEST_FIXATION_MS))
    paint(codes, start, stop, trace.blink_or_other(start, stop))


def _within(values: Indices, least: Indices | int, most: int) -> Indices:
    return np.minimum(np.maximum(values, least), most)
