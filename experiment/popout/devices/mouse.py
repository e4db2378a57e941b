"""The mouse as a tracker: the pointer is the gaze of both eyes, and a held button is a blink."""

import math
from collections.abc import Callable

from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample
from popout.geometry import Point, Screen
from popout.runner.ports import Tracker, TrackerInfo, host_us
from popout.settings.rig import Rig


class MouseTracker(Tracker):
    """Samples lie on a regular grid, like a tracker's, however unevenly the frames come."""

    def __init__(self, rig: Rig, screen: Screen, pointer: Callable[[], tuple[Point, bool]]) -> None:
        super().__init__(rig, screen)
        self._pointer = pointer
        self._period_us = 1e6 / rig.sample_rate_hz
        self._next: int | None = None  # the number of the next sample, while streaming

    def connect(self) -> TrackerInfo:
        return TrackerInfo(model="mouse", sample_rate_hz=self.rig.sample_rate_hz, pupil_unit="none")

    def start(self) -> None:
        self._next = math.ceil(host_us() / self._period_us)

    def stop(self) -> None:
        self._next = None

    def drain(self) -> list[Sample]:
        if self._next is None:
            return []
        numbers = range(self._next, math.floor(host_us() / self._period_us) + 1)
        self._next += len(numbers)
        (x_px, y_px), blinking = self._pointer()
        eye = (math.nan,) * 3 if blinking else (x_px, y_px, math.nan)
        return [Sample(round(number * self._period_us), *eye, *eye) for number in numbers]

    def read_clock(self) -> ClockPair:
        now_us = host_us()
        return ClockPair(now_us, now_us)
