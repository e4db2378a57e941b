"""Read what a running session has added to its files. None is kept open between two looks."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popout.gaze.dwell import GazePoint
from popout.gaze.samples import EYES
from popout.sessions.gaze_log import HEADER, parse_gaze

_TRAIL_US = 2_000_000
_TRAIL_STEP_US = 20_000
_SEEN_WITHIN_US = 500_000
_BACKLOG_BYTES = 2_000_000  # over ten seconds at 2000 Hz

Columns = dict[str, NDArray[Any]]


class Tail:
    def __init__(self, path: Path, backlog_bytes: int | None = None) -> None:
        """With more than ``backlog_bytes`` unread, the older lines are passed over."""
        self.path, self._backlog_bytes, self._offset = path, backlog_bytes, 0

    def read(self) -> bytes:
        """Return the whole lines that are new."""
        size = self.path.stat().st_size if self.path.is_file() else 0
        if size <= self._offset:
            return b""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            if self._backlog_bytes and size - self._offset > self._backlog_bytes:
                file.seek(size - self._backlog_bytes)
                if not file.readline().endswith(b"\n"):
                    return b""
            start, data = file.tell(), file.read()
        end = data.rfind(b"\n") + 1
        self._offset = start + end
        return data[:end]


class GazeTail:
    """The newest samples of one gaze file."""

    def __init__(self, path: Path) -> None:
        self._tail = Tail(path, _BACKLOG_BYTES)
        self._columns: Columns = parse_gaze(HEADER, path).columns

    def advance(self) -> None:
        """Keep all new samples, and the trail's worth of those before them."""
        if data := self._tail.read().removeprefix(HEADER):
            new, kept = parse_gaze(HEADER + data, self._tail.path).columns, self._within(_TRAIL_US)
            self._columns = {name: np.concatenate([kept[name], new[name]]) for name in new}

    @property
    def host_us(self) -> int | None:
        """When the newest sample reached the runner."""
        times = self._columns["host_us"]
        return int(times[-1]) if len(times) else None

    def points(self, eye: str, after_seq: int) -> tuple[list[GazePoint], int]:
        """Return one eye's samples after ``after_seq``, and the last ``seq`` among them."""
        seq = self._columns["seq"]
        points = gaze_points(self._columns, eye, int(seq.searchsorted(after_seq, "right")))
        return points, int(seq[-1]) if points else after_seq

    def trails(self) -> dict[str, list[list[float | None]]]:
        """Each eye's last two seconds as x and y, oldest first, at no more than 50 Hz."""
        recent = self._within(_TRAIL_US)
        chosen = thinned(recent["tracker_us"], _TRAIL_STEP_US)
        return {eye: positions(recent, eye, chosen) for eye in EYES}

    def seen_shares(self) -> dict[str, float]:
        recent = self._within(_SEEN_WITHIN_US)
        count = max(len(recent["seq"]), 1)
        return {eye: int(np.isfinite(recent[f"{eye}_x_px"]).sum()) / count for eye in EYES}

    def _within(self, span_us: int) -> Columns:
        start = self._columns["host_us"].searchsorted((self.host_us or 0) - span_us)
        return {name: values[start:] for name, values in self._columns.items()}


def gaze_points(columns: Columns, eye: str, start: int = 0) -> list[GazePoint]:
    time_us, x, y = columns["tracker_us"], columns[f"{eye}_x_px"], columns[f"{eye}_y_px"]
    return list(zip(time_us[start:].tolist(), x[start:].tolist(), y[start:].tolist(), strict=True))


def thinned(time_us: NDArray[np.int64], step_us: int) -> NDArray[np.intp]:
    """Return the index of the last sample in each step of time.

    >>> thinned(np.array([0, 4, 8, 12, 16, 20]), 10).tolist()
    [2, 4, 5]
    """
    return np.flatnonzero(np.diff(time_us // step_us, append=np.inf))


def positions(columns: Columns, eye: str, chosen: NDArray[np.intp]) -> list[list[float | None]]:
    """Lost gaze is None, since JSON has no NaN."""
    x, y = (columns[f"{eye}_{axis}_px"][chosen].tolist() for axis in "xy")
    return [[a, b] if math.isfinite(a + b) else [None, None] for a, b in zip(x, y, strict=True)]
