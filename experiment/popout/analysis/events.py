"""Samples and detected events, placed in their trials. One gaze file is in memory at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from popout.errors import InputError
from popout.gaze.detection import Events, detect_events
from popout.sessions.record import Record
from popout.sessions.trials import Trial

Columns = dict[str, NDArray[Any]]

EVENT_TYPES = {
    "row": int,
    "kind": str,
    "start_ms": float,
    "duration_ms": float,
    "before_onset": bool,
    "past_end": bool,
    "x_px": float,
    "y_px": float,
    "pupil": float,
    "amplitude_deg": float,
    "saccade_deg": float,
}


class Window(NamedTuple):
    """The stretch of the tracker's time that counts as one trial."""

    trial: Trial
    row: int  # among the session's trials
    onset_us: int
    end_us: int


def trial_windows(record: Record) -> list[Window]:
    """A trial whose end a crash hid has no window. A pilot's hold after the trigger is left out."""
    onsets_us = record.refitted_onsets_us()
    held = record.protocol.timing.hold_after_trigger_ms > 0
    windows = []
    for row, trial in enumerate(record.trials):
        if trial.onset_tracker_us is None or trial.offset_tracker_us is None:
            continue
        onset_us = onsets_us[trial.trial]
        end_us = trial.offset_tracker_us + onset_us - trial.onset_tracker_us
        if held and trial.dwell_end_ms is not None:
            end_us = trial.onset_tracker_us + round(trial.dwell_end_ms * 1000)
        windows.append(Window(trial, row, onset_us, max(end_us, onset_us)))
    return windows


def ordered_samples(record: Record, name: str) -> Columns:
    """Return a gaze file's columns with time strictly rising; of repeated samples, the first."""
    columns = record.gaze(name).columns
    time_us = columns["tracker_us"]
    if (time_us[1:] > time_us[:-1]).all():
        return columns
    _, order = np.unique(time_us, return_index=True)
    return {name: values[order] for name, values in columns.items()}


def trial_samples(record: Record, name: str, windows: list[Window]) -> Columns:
    """Return every sample of a gaze file; those in a trial also as the measures see them."""
    columns = ordered_samples(record, name)
    time_us = columns["tracker_us"]
    added = {
        key: np.full(len(time_us), np.nan) for key in ("trial", "time_ms", "x_px", "y_px", "pupil")
    }
    for trial, _, onset_us, end_us in (w for w in windows if w.trial.gaze_file == name):
        part = slice(*time_us.searchsorted([onset_us, end_us]))
        added["trial"][part] = trial.trial
        added["time_ms"][part] = (time_us[part] - onset_us) / 1000
        added["x_px"][part] = columns[f"{trial.eye}_x_px"][part] - trial.origin_x_px
        added["y_px"][part] = columns[f"{trial.eye}_y_px"][part] - trial.origin_y_px
        added["pupil"][part] = columns[f"{trial.eye}_pupil"][part]
    return added | columns


def recorded_events(
    time_us: NDArray[Any],
    x_px: NDArray[Any],
    y_px: NDArray[Any],
    px_per_deg: float,
    detector: str = "adaptive",
) -> Events:
    """Detect events in logged samples. A few stray ones have no rate, and so no events."""
    time_ms = (time_us - time_us[:1]) / 1000
    try:
        return detect_events(time_ms, x_px / px_per_deg, y_px / px_per_deg, detector)
    except InputError:
        return detect_events([], [], [], detector)


def trial_events(record: Record, windows: list[Window], detector: str) -> Iterator[Columns]:
    """Yield ``EVENT_TYPES`` columns for the events that overlap the trials, cut to them."""
    px_per_deg = record.header["screen"]["px_per_deg"]
    for (name, eye), group in groupby(windows, lambda w: (w.trial.gaze_file, w.trial.eye)):
        samples = ordered_samples(record, name)
        time_us = samples["tracker_us"]
        x_px, y_px, pupil = (samples[f"{eye}_{key}"] for key in ("x_px", "y_px", "pupil"))
        events = recorded_events(time_us, x_px, y_px, px_per_deg, detector)
        if not len(events.kind):
            continue
        before = np.maximum(events.first - 1, 0)
        after = np.minimum(events.last + 1, len(time_us) - 1)
        way_px = np.hypot(x_px[after] - x_px[before], y_px[after] - y_px[before])
        amplitude_deg = np.where(events.kind == "saccade", way_px / px_per_deg, np.nan).round(4)
        measured = {
            "kind": events.kind,
            "x_px": event_means(x_px, events),
            "y_px": event_means(y_px, events),
            "pupil": event_means(pupil, events).round(4),
            "amplitude_deg": amplitude_deg,
            "saccade_deg": np.concatenate([[np.nan], amplitude_deg[:-1]]),
        }
        yield _placed(measured, time_us[events.first], time_us[events.last], list(group))


def event_means(values: NDArray[Any], events: Events) -> NDArray[Any]:
    """Average the values over each event, without the missing ones."""
    seen = ~np.isnan(values)
    sums = np.concatenate([[0], np.where(seen, values, 0).cumsum()])
    counts = np.concatenate([[0], seen.cumsum()])
    count = counts[events.last + 1] - counts[events.first]
    means: NDArray[Any] = (sums[events.last + 1] - sums[events.first]) / np.maximum(count, 1)
    return np.where(count > 0, means, np.nan)


def _placed(
    measured: Columns, start_us: NDArray[Any], last_us: NDArray[Any], windows: list[Window]
) -> Columns:
    stop_us = last_us + windows[0].trial.sample_period_us
    per_trial = np.array(
        [(w.row, w.onset_us, w.end_us, w.trial.origin_x_px, w.trial.origin_y_px) for w in windows]
    ).T
    # An event belongs to a trial if one of its samples does.
    first, stop = last_us.searchsorted(per_trial[1]), start_us.searchsorted(per_trial[2])
    index = np.concatenate(list(map(np.arange, first, stop)))
    row, onset_us, end_us, left_px, top_px = per_trial.repeat(stop - first, axis=1)
    start_us, stop_us = start_us[index], stop_us[index]
    placed = {name: values[index] for name, values in measured.items()}
    from_us, to_us = np.maximum(start_us, onset_us), np.minimum(stop_us, end_us)
    return placed | {
        "row": row,
        "start_ms": (from_us - onset_us) / 1000,
        "duration_ms": (to_us - from_us) / 1000,
        "before_onset": start_us <= onset_us,
        "past_end": stop_us >= end_us,
        "x_px": (placed["x_px"] - left_px).round(2),
        "y_px": (placed["y_px"] - top_px).round(2),
        "saccade_deg": np.where(start_us > onset_us, placed["saccade_deg"], np.nan),
    }
