"""A recorded trial, with what the page needs to play it again."""

from typing import Any

import numpy as np

from popout.console.tails import gaze_points, positions, thinned
from popout.errors import InputError
from popout.gaze.dwell import Dwell, DwellRule
from popout.gaze.samples import EYES
from popout.sessions.record import Record
from popout.sessions.trials import Trial

_STEP_US = 5000
_MOST_POINTS = 20_000
_TOLD = (
    *("trial", "block", "stimulus", "task", "outcome", "correct", "shown_ms", "near_miss", "eye"),
    *("target_present", "first_entry_ms", "dwell_start_ms", "dwell_end_ms", "key_ms"),
    *("loss_share", "late_frames"),
)


def outline(trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in _TOLD} | {
        "origin_px": (trial.origin_x_px, trial.origin_y_px),
        "box_px": trial.trigger_box_px,
    }


def trial_list(record: Record) -> list[dict[str, Any]]:
    marked = {event["trial"] for event in record.named("mark")}
    return [outline(trial) | {"marked": trial.trial in marked} for trial in record.trials]


def screen_at(record: Record, event_number: int) -> dict[str, Any]:
    """A session may be continued on another screen."""
    earlier = [run for run in record.runs if run["n"] < event_number]
    screen: dict[str, Any] = (earlier[-1] if earlier else record.header)["screen"]
    return screen


def playback(record: Record, number: int) -> dict[str, Any]:
    """Give both eyes' gaze at up to 200 Hz. The dwell is counted on every sample."""
    trial = next((trial for trial in record.trials if trial.trial == number), None)
    if trial is None:
        raise InputError(f"This session has no trial {number}.")
    due = next(event for event in record.named("image_due") if event["trial"] == number)
    end_seq = trial.last_seq
    columns = record.gaze(trial.gaze_file).columns
    seq, time_us = columns["seq"], columns["tracker_us"]
    onset_us = trial.onset_tracker_us
    shown = (seq >= trial.first_seq) & (seq <= (np.inf if end_seq is None else end_seq))
    shown &= time_us > (np.inf if onset_us is None else onset_us)
    columns = {name: values[shown] for name, values in columns.items()}
    rising = np.diff(np.maximum.accumulate(columns["tracker_us"]), prepend=onset_us or 0) > 0
    columns = {name: values[rising] for name, values in columns.items()}
    since_us = columns["tracker_us"] - (onset_us or 0)
    step_us = max(_STEP_US, int(since_us.max(initial=0)) // _MOST_POINTS)
    chosen = thinned(since_us, step_us)
    return {
        "trial": outline(trial),
        "screen": screen_at(record, due["n"]),
        "time_ms": (since_us[chosen] / 1000).tolist(),
        "trails": {eye: positions(columns, eye, chosen) for eye in EYES},
        "dwell": _dwell_progress(record, trial, columns, chosen.tolist()),
    }


def _dwell_progress(
    record: Record, trial: Trial, columns: dict[str, Any], chosen: list[int]
) -> list[float] | None:
    if trial.trigger_box_px is None or trial.onset_tracker_us is None:
        return None
    rule = DwellRule.of(record.protocol.dwell)
    dwell = Dwell(trial.trigger_box_px, rule, trial.sample_period_us, trial.onset_tracker_us)
    points, progress, fed = gaze_points(columns, trial.eye), [], 0
    for index in chosen:
        dwell.feed(points[fed : index + 1])
        progress.append(int(dwell.progress * 1000) / 1000)  # full only when it is
        fed = index + 1
    return progress
