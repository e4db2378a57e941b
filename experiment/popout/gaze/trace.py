"""Gaze on an even time grid, and the runs of samples that the event detectors work in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popout.errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Points = NDArray[np.complex128]  # x + iy, so that abs() is a distance
Codes = NDArray[np.uint8]

KINDS = np.array(["fixation", "saccade", "blink", "other"])
FIXATION, SACCADE, BLINK, OTHER = range(4)

#: The longest hole in the data that a fixation may span; a blink hides the eye for longer.
HOLE_MS = 75
#: Loss that lasts longer than this, with the lid's movement around it, is not called a blink.
LONGEST_BLINK_MS = 1200
_PERIODS_MS = (0.09, 110)
_WILD_DEG = 1e5  # such as the 1e8 with which EyeLink marks lost gaze


@dataclass(frozen=True, kw_only=True)
class Trace:
    """Evenly spaced gaze. Samples that are lost or absent are filled in and flagged."""

    period_ms: float
    position_deg: Points
    lost: Flags
    gaps: Indices  # a sample inside each long stretch for which the recording has no rows
    rows: Indices | slice  # where the recording's own samples are

    def __len__(self) -> int:
        return len(self.lost)

    def samples_in(self, duration_ms: float) -> int:
        return max(1, round(duration_ms / self.period_ms))

    @cached_property
    def _sums(self) -> Points:
        sums = np.zeros(len(self) + 1, complex)
        np.cumsum(self.position_deg, out=sums[1:])
        return sums

    def shift_deg(self, span: int) -> Points:
        """Return the mean of ``span`` samples from each one on, less that of ``span`` before it."""
        shift = np.zeros(len(self), complex)
        if len(self) >= 2 * span:
            totals = self._sums[span:] - self._sums[:-span]
            inner = shift[span : len(self) - span + 1]
            np.subtract(totals[span:], totals[:-span], out=inner)
            inner.view(float)[:] *= 1 / span
        return shift

    def around_deg(self, start: Indices, stop: Indices, span: int) -> tuple[Points, Points]:
        """Return the mean position of up to ``span`` samples before and after each run."""
        start, stop, sums = np.maximum(start, 1), np.minimum(stop, len(self) - 1), self._sums
        first, last = np.maximum(start - span, 0), np.minimum(stop + span, len(self))
        before = (sums[start] - sums[first]) / (start - first)
        return before, (sums[last] - sums[stop]) / (last - stop)

    def blink_or_other(self, start: Indices, stop: Indices) -> Codes:
        """Name stretches that hold lost samples: only one of a blink's length is a blink."""
        duration_ms = (stop - start) * self.period_ms
        blink = (duration_ms >= HOLE_MS) & (duration_ms <= LONGEST_BLINK_MS)
        blink &= count_in(start, stop, self.gaps) == 0
        return np.where(blink, BLINK, OTHER).astype(np.uint8)


def make_trace(time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> Trace:
    time, x, y = _numbers("time_ms", time_ms), _numbers("x_deg", x_deg), _numbers("y_deg", y_deg)
    if not len(time) == len(x) == len(y):
        raise InputError(
            "time_ms, x_deg and y_deg must be equally long, "
            f"but they have {len(time)}, {len(x)} and {len(y)} values."
        )
    period_ms, rows, gaps = _grid(time)
    size = len(time) if isinstance(rows, slice) else rows[-1] + 1
    position, lost = np.zeros(size, complex), np.ones(size, bool)
    position.real[rows], position.imag[rows] = x, y
    lost[rows] = ~((np.abs(x) < _WILD_DEG) & (np.abs(y) < _WILD_DEG))
    if lost.all():
        position[:] = 0
    elif lost.any():
        start, stop = runs(lost)
        edges = np.column_stack([start - 1, stop]).ravel()
        edges = edges[(edges >= 0) & (edges < size)]
        missing = lost.nonzero()[0]
        position[missing] = np.interp(missing, edges, position[edges])
    return Trace(period_ms=period_ms, position_deg=position, lost=lost, gaps=gaps, rows=rows)


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "mMc":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold plain numbers, with NaN if missing: {error}.") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be one column of numbers, but its shape is {array.shape}.")
    return array


def _grid(time_ms: Floats) -> tuple[float, Indices | slice, Indices]:
    """Return the sample period, each sample's place on a grid of it, and the long gaps."""
    if not (finite := np.isfinite(time_ms)).all():
        raise InputError(f"time_ms is missing at index {finite.argmin()}. Drop that sample.")
    if len(time_ms) < 2:
        return 1.0, slice(None), np.empty(0, np.intp)
    intervals_ms = time_ms[1:] - time_ms[:-1]
    if intervals_ms.min() < 0:
        index = (intervals_ms < 0).argmax() + 1
        raise InputError(
            f"time_ms goes back from {time_ms[index - 1]} to {time_ms[index]} at index {index}. "
            "Sort the samples, or pass one recording at a time."
        )
    # Over four samples, jitter and timestamps rounded to whole milliseconds even out.
    lag, stride = min(4, max(1, len(time_ms) // 4)), len(time_ms) // 1000 + 1
    spans_ms = np.sort(time_ms[lag::stride] - time_ms[:-lag:stride])
    period_ms = float(spans_ms[(len(spans_ms) - 1) // 2]) / lag
    if not _PERIODS_MS[0] <= period_ms <= _PERIODS_MS[1]:
        raise InputError(
            f"time_ms rises by about {period_ms:g} per sample, which is not a rate between "
            "10 and 10,000 Hz. Give the times in milliseconds."
        )
    late = (intervals_ms > 1.75 * period_ms + 0.5).nonzero()[0]
    if not len(late):
        return period_ms, slice(None), late
    long = intervals_ms[late] > max(HOLE_MS, 2.5 * period_ms)
    steps = np.ones(len(time_ms), np.intp)
    steps[0] = 0
    # However long a gap is, a few stand-in samples are enough to part what lies on either side.
    steps[late + 1] = np.where(long, 4, np.minimum(intervals_ms[late], 1e3) / period_ms + 0.5)
    rows = steps.cumsum()
    return period_ms, rows, rows[late[long]] + 1


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """Return the start and the (exclusive) stop of each run of true values.

    >>> runs(np.array([True, False, True, True]))
    (array([0, 2]), array([1, 4]))
    """
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def joined(start: Indices, stop: Indices, within: int) -> tuple[Indices, Indices]:
    """Join runs, sorted by start, that overlap or have at most ``within`` samples between them."""
    stop = np.maximum.accumulate(stop)
    apart = np.ones(len(start) + 1, bool)
    apart[1:-1] = start[1:] - stop[:-1] > within
    return start[apart[:-1]], stop[apart[1:]]


def count_in(start: Indices, stop: Indices, marked: Indices) -> Indices:
    """Count the sorted indices ``marked`` in each run."""
    return marked.searchsorted(stop) - marked.searchsorted(start)


def members(start: Indices, stop: Indices) -> tuple[Indices, Indices]:
    """Return every index in the runs, and where in that list each run begins.

    >>> members(np.array([1, 7]), np.array([3, 8]))
    (array([1, 2, 7]), array([0, 2]))
    """
    length = stop - start
    offset = length.cumsum() - length
    return np.arange(length.sum()) + (start - offset).repeat(length), offset


def peaks(values: Floats, start: Indices, stop: Indices) -> Indices:
    """Return where in each run the values are highest."""
    index, offset = members(start, stop)
    inside = values[index]
    highest = (inside == np.maximum.reduceat(inside, offset).repeat(stop - start)).nonzero()[0]
    return index[highest[highest.searchsorted(offset)]]


def paint(codes: Codes, start: Indices, stop: Indices, code: int | Codes) -> None:
    """Give the runs one code, or a code each."""
    codes[members(start, stop)[0]] = code if isinstance(code, int) else code.repeat(stop - start)
