"""Fixations, saccades and blinks, from gaze in degrees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popout.errors import InputError
from popout.gaze import adaptive, thresholds
from popout.gaze.runs import Codes, Indices
from popout.gaze.trace import KINDS, OTHER, Trace, make_trace

_SHORTEST_MS = 30  # a recording shorter than this holds no event


class Preset(NamedTuple):
    classify: Callable[[Trace], Codes]
    description: str  # a sentence for a methods paragraph


class Events(NamedTuple):
    """Events in time order, each with its first and last sample's index."""

    kind: NDArray[np.str_]
    first: Indices
    last: Indices


PRESETS = {
    "adaptive": Preset(adaptive.classify, adaptive.DESCRIPTION),
    "berga2019": Preset(thresholds.classify, thresholds.DESCRIPTION),
}


def label_samples(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, preset: str = "adaptive"
) -> NDArray[np.str_]:
    """Label each sample ``fixation``, ``saccade``, ``blink`` or ``other``.

    Lost gaze is NaN. Timestamps may jitter and have gaps, but not go back. ``other`` is the
    wobble after a saccade, loss that is no blink, and rests too short to be fixations.

    >>> labels = label_samples(range(0, 400, 20), [0] * 10 + [4] + [8] * 9, [0] * 20)
    >>> labels[[5, 10, 15]].tolist()
    ['fixation', 'saccade', 'fixation']
    """
    trace, codes = _classify(time_ms, x_deg, y_deg, preset)
    return KINDS.take(codes[trace.rows])


def detect_events(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, preset: str = "adaptive"
) -> Events:
    """Return the fixations, saccades and blinks of ``label_samples``; none spans a long gap.

    >>> events = detect_events(range(0, 400, 20), [0] * 10 + [4] + [8] * 9, [0] * 20)
    >>> events.kind.tolist(), events.first[:2].tolist()
    (['fixation', 'saccade', 'fixation'], [0, 10])
    """
    trace, codes = _classify(time_ms, x_deg, y_deg, preset)
    bounds = np.flatnonzero(np.diff(codes.astype(np.int8), prepend=-1, append=-1))
    code = codes[bounds[:-1]]
    if not isinstance(trace.rows, slice):
        bounds = trace.rows.searchsorted(bounds)
    keep = (code != OTHER) & (bounds[1:] > bounds[:-1])
    return Events(KINDS[code[keep]], bounds[:-1][keep], bounds[1:][keep] - 1)


def _classify(
    time_ms: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, preset: str
) -> tuple[Trace, Codes]:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    trace = make_trace(time_ms, x_deg, y_deg)
    if len(trace.lost) == len(trace) or len(trace) * trace.period_ms < _SHORTEST_MS:
        return trace, np.full(len(trace), OTHER, np.uint8)
    return trace, PRESETS[preset].classify(trace)
