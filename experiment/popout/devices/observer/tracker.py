"""The simulated observer as a tracker."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Callable
from itertools import repeat
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popout.devices.observer.behaviour import Behaviour
from popout.devices.observer.camera import STRETCH, Camera
from popout.devices.observer.person import Person
from popout.devices.observer.traits import Traits
from popout.errors import InputError
from popout.gaze.clock import ClockPair
from popout.gaze.samples import DECIMALS, Sample
from popout.geometry import Screen
from popout.runner.ports import Keyboard, NativeCalibration, Stage, Tracker, TrackerInfo
from popout.runner.scene import Scene
from popout.settings.rig import Rig
from popout.stimuli.manifest import StimulusSet

RATES_HZ = 50, 2000
BATCH = 128  # samples made ahead of time; a change of scene throws the rest away
CALIBRATION_DOTS = (0.5, 0.5), (0.15, 0.15), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85)


class Observer(Tracker):
    """A person who answers what ``see`` shows them, and a tracker with the usual faults."""

    def __init__(
        self,
        rig: Rig,
        screen: Screen,
        *,
        stimuli: StimulusSet,
        seed: int,
        absent_key: str = "n",
        now_us: Callable[[], int],
    ):
        super().__init__(rig, screen)
        if not RATES_HZ[0] <= rig.sample_rate_hz <= RATES_HZ[1]:
            raise InputError(
                f"The simulated observer cannot sample at {rig.sample_rate_hz:g} Hz. "
                f"Choose a rate from {RATES_HZ[0]} to {RATES_HZ[1]}."
            )
        self.traits = traits = rig.tracker_options(Traits)
        self._seed, self._now_us = seed, now_us
        self._person = Person(Behaviour(traits, screen, stimuli, absent_key, Random(seed)), now_us)
        self.keyboard: Keyboard = self._person
        self._rng = np.random.default_rng(abs(seed))
        self._camera = Camera(traits, rig.sample_rate_hz, screen.px_per_deg, self._rng)
        self._streaming = False
        self._batch: list[Sample] = []
        self._arrives_us: list[float] = []
        self._handed = 0  # samples of the batch that were drained
        self._made = 0  # samples of the stretch that are in this batch or an earlier one
        self._misalign()

    def see(self, scene: Scene, host_us: int) -> None:
        """Show the person a new scene, at its first flip."""
        change_us = self._person.see(scene, host_us)
        if self._streaming:
            self._cut(change_us)
        else:
            self._person.forget(host_us)

    def connect(self) -> TrackerInfo:
        return TrackerInfo(
            model="simulated observer",
            sample_rate_hz=self.rig.sample_rate_hz,
            pupil_unit="mm",
            screen_px=(self.screen.width_px, self.screen.height_px),
            details={"seed": self._seed, "traits": self.traits.model_dump()},
        )

    def start(self) -> None:
        if not self._streaming:
            self._streaming = True
            self._stretch, self._made = self._camera.stretch(self._now_us()), 0

    def stop(self) -> None:
        if self._streaming:
            now_us = self._now_us()
            while not self._made or self._stretch.taken_us[self._made - 1] <= now_us:
                self._make_batch()
            self._cut(now_us)
            self._arrives_us = [-math.inf] * len(self._batch)
            self._streaming = False

    def drain(self) -> list[Sample]:
        now_us = self._now_us()
        end = bisect_right(self._arrives_us, now_us, self._handed)
        while end == len(self._batch) and self._streaming:
            self._make_batch()
            end = bisect_right(self._arrives_us, now_us)
        samples = self._batch[self._handed : end]
        self._handed = end
        return samples

    def read_clock(self) -> ClockPair:
        now_us = self._now_us()
        return ClockPair(int(self._tracker_us(np.array(float(now_us)))), now_us)

    def calibrate(self, stage: Stage) -> NativeCalibration:
        for across, down in CALIBRATION_DOTS:
            stage.show_dot((across * self.screen.width_px, down * self.screen.height_px))
            while not ((frame := stage.tick()).settled or frame.cancelled):
                pass
            if frame.cancelled:
                break
        else:
            self._misalign()
        stage.show_dot(None)
        return NativeCalibration(not frame.cancelled, {"points": len(CALIBRATION_DOTS)})

    def _misalign(self) -> None:
        """Draw the errors that a calibration leaves, and start the drift afresh."""
        traits, deg = self.traits, self.screen.px_per_deg
        common, drift = self._rng.uniform(0, math.tau, 2)
        angles = common + self._rng.uniform(-0.5, 0.5, 2)
        if traits.offset_direction_deg is not None:
            angles[:] = -math.radians(traits.offset_direction_deg)  # anticlockwise, but y is down
        sizes_deg = np.array([traits.left_offset_deg, traits.right_offset_deg])
        self._offsets_px = sizes_deg * deg * np.exp(1j * angles)
        self._drift_px_per_us = cmath.rect(traits.drift_deg_per_min * deg / 60e6, drift)
        self._calibrated_us = self._now_us()

    def _tracker_us(self, host_us: NDArray[Any]) -> NDArray[Any]:
        """Depend on the host time alone, so that a later observer's clock reads later."""
        gained_us = host_us * (self.traits.clock_drift_ppm / 1e6)
        return np.array(host_us + gained_us + self.traits.clock_offset_s * 1e6, np.int64)

    def _cut(self, after_us: float) -> None:
        """Take back the samples made for later than ``after_us``."""
        early = self._made - int(self._stretch.taken_us.searchsorted(after_us, "right"))
        early = min(early, len(self._batch) - self._handed)
        if early > 0:
            del self._batch[-early:], self._arrives_us[-early:]
            self._made -= early

    def _make_batch(self) -> None:
        """Add to the samples not yet drained."""
        if self._made == STRETCH:
            self._stretch, self._made = self._camera.stretch(self._stretch.taken_us[-1]), 0
        part = slice(self._made, self._made + BATCH)
        taken_us, arrives_us, faults = (column[part] for column in self._stretch)
        self._person.forget(min(taken_us[0], self._now_us()))
        drift_px = self._drift_px_per_us * (taken_us - self._calibrated_us)
        eyes_px = (self._person.gaze_px(taken_us) + drift_px)[:, None] + self._offsets_px
        values = faults.copy()
        values[:, :, :2] += eyes_px.view(float).reshape(-1, 2, 2)
        columns = values.round(DECIMALS).reshape(-1, 6).T.tolist()
        rows = zip(self._tracker_us(taken_us).tolist(), *columns, strict=True)
        del self._batch[: self._handed], self._arrives_us[: self._handed]
        self._batch += map(tuple.__new__, repeat(Sample), rows)  # four times as fast as Sample()
        self._arrives_us += arrives_us.tolist()
        self._handed = 0
        self._made += len(taken_us)
