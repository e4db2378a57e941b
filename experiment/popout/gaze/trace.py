"""Gaze on an even time grid, as the event detectors take it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popout.errors import InputError
from popout.gaze.runs import Codes, Floats, Indices, count_in, runs_of

Points = NDArray[np.complex64]  # x + iy, so that abs() is a distance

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
    """Evenly spaced gaze. Samples that are lost or absent are filled in and listed."""

    period_ms: float
    position_deg: Points
    lost: Indices
    gaps: Indices  # a sample inside each long stretch for which the recording has no rows
    rows: Indices | slice  # where the recording's own samples are

    def __len__(self) -> int:
        return len(self.position_deg)

    def part(self, start: int, stop: int) -> "Trace":
        if not start and stop >= len(self):
            return self

        def within(indices: Indices) -> Indices:
            return indices[slice(*indices.searchsorted([start, stop]))] - start

        return Trace(
            period_ms=self.period_ms,
            position_deg=self.position_deg[start:stop],
            lost=within(self.lost),
            gaps=within(self.gaps),
            rows=slice(None),
        )

    def samples_in(self, duration_ms: float) -> int:
        return max(1, round(duration_ms / self.period_ms))

    def blink_or_other(self, start: Indices, stop: Indices) -> Codes:
        """Name stretches that hold lost samples: only one of a blink's length is a blink."""
        duration_ms = (stop - start) * self.period_ms
        blink = (duration_ms >= HOLE_MS) & (duration_ms <= LONGEST_BLINK_MS)
        blink &= count_in(start, stop, self.gaps) == 0
        return np.where(blink, BLINK, OTHER).astype(np.uint8)


def make_trace(time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike) -> Trace:
    time, x, y = numbers("time_ms", time_ms), numbers("x_deg", x_deg), numbers("y_deg", y_deg)
    if not len(time) == len(x) == len(y):
        raise InputError(
            "time_ms, x_deg and y_deg must be equally long, "
            f"but they have {len(time)}, {len(x)} and {len(y)} values."
        )
    with np.errstate(over="ignore", invalid="ignore"):  # wild values are dealt with by name
        period_ms, rows, gaps = _grid(time)
        if isinstance(rows, slice):
            position = np.empty(len(time), np.complex64)
        else:
            position = np.full(rows[-1] + 1, np.nan, np.complex64)
        position.real[rows], position.imag[rows] = x, y
        lost = (~(np.abs(position) < _WILD_DEG)).nonzero()[0]
    if 0 < len(lost) < len(position):
        start, stop = runs_of(lost)
        beside = np.array([start - 1, stop]).T.ravel()
        edges = beside[(beside >= 0) & (beside < len(position))]
        position[lost] = np.interp(lost, edges, position[edges])
    return Trace(period_ms=period_ms, position_deg=position, lost=lost, gaps=gaps, rows=rows)


def moving_mean(position_deg: Points, span: int) -> Points:
    """Return the mean of every ``span`` consecutive positions.

    >>> moving_mean(np.arange(5, dtype=np.complex64), 3).real.tolist()
    [1.0, 2.0, 3.0]
    """
    if span == 1:
        return position_deg
    # Doubling takes a few quick passes, and unlike a running total it loses no precision.
    sums, width = position_deg, 1
    for bit in f"{span:b}"[1:]:
        sums, width = sums[:-width] + sums[width:], 2 * width
        if bit == "1":
            sums = sums[:-1]
            sums += position_deg[width:]
            width += 1
    sums.view(np.float32)[:] *= 1 / span
    return sums


def shifts(means_deg: Points, span: int, size: int) -> Points:
    """Return, for each of ``size`` samples, the moving mean from it on less the one before it."""
    shift = np.zeros(size, np.complex64)
    np.subtract(means_deg[span:], means_deg[:-span], out=shift[span : len(means_deg)])
    return shift


def numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "mMc":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(float, copy=False)
        if isinstance(values, np.ma.MaskedArray):
            array = np.where(values.mask, np.nan, array)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold plain numbers, with NaN if missing: {error}.") from None
    if array.ndim != 1:
        raise InputError(f"{name} must be one column of numbers, but its shape is {array.shape}.")
    return array


def _grid(time_ms: Floats) -> tuple[float, Indices | slice, Indices]:
    """Return the sample period, each sample's place on a grid of it, and the long gaps."""
    if len(time_ms) < 2:
        return 1.0, slice(None), np.empty(0, np.intp)
    intervals_ms = time_ms[1:] - time_ms[:-1]
    shortest_ms, longest_ms = intervals_ms.min(), intervals_ms.max()
    if not math.isfinite(shortest_ms + longest_ms):
        index = np.isfinite(time_ms).argmin()
        raise InputError(f"time_ms is {time_ms[index]} at index {index}. Drop that sample.")
    if shortest_ms < 0:
        index = (intervals_ms < 0).argmax() + 1
        raise InputError(
            f"time_ms goes back from {time_ms[index - 1]} to {time_ms[index]} at index {index}. "
            "Sort the samples, or pass one recording at a time."
        )
    # Over four samples, jitter and timestamps rounded to whole milliseconds even out.
    lag, stride = min(4, max(1, len(time_ms) // 4)), len(time_ms) // 500 + 1
    spans_ms = np.sort(time_ms[lag::stride] - time_ms[:-lag:stride])
    period_ms = float(spans_ms[(len(spans_ms) - 1) // 2]) / lag
    if not _PERIODS_MS[0] <= period_ms <= _PERIODS_MS[1]:
        raise InputError(
            f"time_ms rises by about {period_ms:g} per sample, which is not a rate between "
            "10 and 10,000 Hz. Give the times in milliseconds."
        )
    late_ms = 1.75 * period_ms + 0.5
    if longest_ms <= late_ms:
        return period_ms, slice(None), np.empty(0, np.intp)
    late = (intervals_ms > late_ms).nonzero()[0]
    long = intervals_ms[late] > max(HOLE_MS, 2.5 * period_ms)
    steps = np.ones(len(time_ms), np.intp)
    steps[0] = 0
    # However long a gap is, a few stand-in samples are enough to part what lies on either side.
    steps[late + 1] = np.where(long, 4, np.minimum(intervals_ms[late], 1e3) / period_ms + 0.5)
    rows = steps.cumsum()
    return period_ms, rows, rows[late[long]] + 1
