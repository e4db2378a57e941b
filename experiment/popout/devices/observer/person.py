"""The simulated person in time: saccades and key presses, planned a little ahead."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from popout.devices.observer.behaviour import REACTION_MS, Behaviour
from popout.runner.ports import KeyPress
from popout.runner.scene import Scene


class Person:
    """Times are host microseconds. A person is also the keyboard that they press."""

    def __init__(self, behaviour: Behaviour, now_us: Callable[[], int]):
        self._behaviour, self._now_us = behaviour, now_us
        centre = behaviour.centre
        self._next_us = float(now_us())
        # Each saccade is its start, duration, origin and goal.
        self._saccades = [(self._next_us - 1e6, 1.0, centre, centre)]
        self._presses: list[KeyPress] = []
        self._looks = behaviour.looks(Scene(background_rgb=(0, 0, 0)), centre)

    def see(self, scene: Scene, host_us: int) -> float:
        """Change the plan, and return the time up to which the old one still holds."""
        self._plan(host_us)
        change_us = host_us + REACTION_MS * 1000
        while self._saccades[-1][0] >= change_us:
            self._saccades.pop()
        self._presses = [press for press in self._presses if press.host_us <= host_us]
        start_us, duration_us, _, place = self._saccades[-1]
        self._next_us = max(change_us, start_us + duration_us + 20_000)
        self._looks = self._behaviour.looks(scene, place)
        return change_us

    def drain(self) -> list[KeyPress]:
        now_us = self._now_us()
        if now_us >= self._next_us:
            self._plan(now_us)
        if not self._presses or self._presses[0].host_us > now_us:
            return []
        due = [press for press in self._presses if press.host_us <= now_us]
        del self._presses[: len(due)]
        return due

    def gaze_px(self, times_us: NDArray[np.float64]) -> NDArray[np.complex128]:
        """Return the true gaze at rising times, none of them before the last ``forget``."""
        self._plan(times_us[-1])
        starts, durations, origins, goals = np.array(self._saccades).T
        current = starts.real.searchsorted(times_us, "right") - 1
        phase = np.minimum((times_us - starts.real[current]) / durations.real[current], 1)
        travelled = phase * phase * (3 - 2 * phase)
        gaze: NDArray[np.complex128] = origins[current] + (goals - origins)[current] * travelled
        return gaze

    def forget(self, before_us: float) -> None:
        while len(self._saccades) > 1 and self._saccades[1][0] <= before_us:
            del self._saccades[0]

    def _plan(self, until_us: float) -> None:
        while self._next_us <= until_us:
            place, duration_ms, key = next(self._looks)
            origin = self._saccades[-1][3]
            # The main sequence of Carpenter (1988): 21 ms, and 2.2 ms for each degree.
            saccade_us = 21_000 + 2200 * abs(place - origin) / self._behaviour.deg
            self._saccades.append((self._next_us, saccade_us, origin, place))
            self._next_us += max(duration_ms * 1000, saccade_us)
            if key:
                self._presses.append(KeyPress(key, int(self._next_us)))
