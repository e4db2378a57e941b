"""Give a recorded trial's samples to the dwell rule again."""

from collections.abc import Iterator
from itertools import groupby

from popout.gaze.dwell import GazePoint
from popout.sessions.gaze_log import Gaze
from popout.sessions.record import Record
from popout.sessions.trials import Trial


def seen_points(trial: Trial, gaze: Gaze) -> list[GazePoint]:
    """Return exactly the samples that the live rule was given while the image was up."""
    columns = gaze.columns
    last_seq = trial.first_seq - 1 if trial.last_seq is None else trial.last_seq
    part = slice(*columns["seq"].searchsorted([trial.first_seq, last_seq + 1]))
    names = "tracker_us", f"{trial.eye}_x_px", f"{trial.eye}_y_px"
    return list(zip(*(columns[name][part].tolist() for name in names), strict=True))


def searches(record: Record) -> Iterator[tuple[Trial, list[GazePoint]]]:
    """Yield each search trial that has an end, with its samples. Files are read one at a time."""
    ended = (trial for trial in record.trials if trial.searched and trial.last_seq is not None)
    for name, trials in groupby(ended, key=lambda trial: trial.gaze_file):
        gaze = record.gaze(name)
        for trial in trials:
            yield trial, seen_points(trial, gaze)
