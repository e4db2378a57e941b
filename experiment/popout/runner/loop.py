"""One frame: flip, then drain and log everything that arrived. Flips are the only clock."""

from typing import Any

from popout.errors import TrackerError
from popout.gaze.clock import ClockFit, ClockPair
from popout.gaze.samples import Sample
from popout.runner.ports import Command, Display, Keyboard, KeyPress, Operator, Tracker
from popout.runner.scene import Scene
from popout.sessions.event_log import Event
from popout.sessions.recorder import Recorder
from popout.settings.protocol import Protocol

FLOWING_US = 200_000  # longer than the gaps of a working tracker


class Paused(Exception):
    """The pause key or the operator wants a pause."""


class Stopped(Exception):
    """The run must end; the argument is the cause."""


class Loop:
    """After ``tick``, the attributes hold that frame's time, samples, keys and commands.

    A wish to pause or stop, or a lost tracker, waits in ``interruption`` until ``check`` raises
    it. So the caller can first use the frame, hide the image and finish the record.
    """

    def __init__(
        self,
        display: Display,
        keyboard: Keyboard,
        tracker: Tracker,
        operator: Operator,
        recorder: Recorder,
        protocol: Protocol,
        now_us: int,
    ) -> None:
        self.display, self.tracker = display, tracker
        self.recorder, self.protocol = recorder, protocol
        self.now_us = self.scene_since_us = now_us
        self.frame = recorder.last_position()[1]
        self.scene = self._flipped = Scene(background_rgb=protocol.calibration.background_rgb)
        self.samples: list[Sample] = []
        self.keys: list[KeyPress] = []
        self.commands: list[Command] = []
        self.interruption: Exception | None = None
        self.clock = ClockFit(tracker.rig.link_latency_ms)
        self.streaming = False
        self.gaze = recorder.new_gaze_file(now_us)
        self._keyboard, self._operator = keyboard, operator
        self._latest: tuple[int, int] | None = None  # the newest sample's time, and its frame's
        self._heard_us = now_us
        self._known_keys = set(protocol.keys.model_dump().values())
        self._silent_us = protocol.alerts.tracker_silent_ms * 1000
        display.show(self.scene)

    def log(self, event: str, /, host_us: int | None = None, **fields: Any) -> Event:
        entry = self.recorder.log(event, self.now_us if host_us is None else host_us, **fields)
        self._operator.notify(entry)
        return entry

    def show(self, scene: Scene) -> None:
        """Present ``scene`` from the next tick on."""
        self.scene = scene
        self.display.show(scene)

    def present(self, scene: Scene) -> None:
        """Show ``scene`` now."""
        self.show(scene)
        self.tick()

    def tick(self) -> None:
        self.now_us = now_us = self.display.flip()
        self.frame += 1
        if self.scene is not self._flipped:
            self._flipped, self.scene_since_us = self.scene, now_us
            self.tracker.see(self.scene, now_us)
        if not self.streaming:
            self.samples, self._heard_us = [], now_us
        elif self.drain_samples():
            self._heard_us = now_us
        elif now_us - self._heard_us > self._silent_us:
            silence = f"The tracker has sent nothing for {self._silent_us / 1e6:g} s."
            self.lose_tracker(TrackerError(f"{silence} Check its cable, power and software."))
        self.keys = self._keyboard.drain()
        self.commands = self._operator.drain()
        if self.keys or self.commands:
            self._take_input()

    def drain_samples(self) -> bool:
        try:
            self.samples = samples = self.tracker.drain()
        except TrackerError as error:
            self.samples = samples = []
            self.lose_tracker(error)
        if samples:
            self.gaze.append(samples, self.frame, self.now_us)
            self._latest = samples[-1][0], self.now_us
        return bool(samples)

    def check(self) -> None:
        if self.interruption:
            interruption, self.interruption = self.interruption, None
            raise interruption

    def interrupt(self, interruption: Exception) -> None:
        """A stop outranks a lost tracker, which outranks a pause."""
        if isinstance(self.interruption, Paused | None) or isinstance(interruption, Stopped):
            self.interruption = interruption

    def lose_tracker(self, error: TrackerError) -> None:
        self.streaming = False
        self.interrupt(error)

    def is_last_frame(self, deadline_us: float) -> bool:
        """Say whether the next flip is the one nearest the deadline."""
        return self.now_us + 1.5 * self.display.frame_us >= deadline_us

    def hold(self, duration_ms: float) -> None:
        """Keep the scene until the next flip would end it after ``duration_ms`` in all."""
        deadline_us = self.scene_since_us + duration_ms * 1000
        while not (self.interruption or self.is_last_frame(deadline_us)):
            self.tick()
        self.check()

    def await_stream(self) -> None:
        """Wait until samples flow, so that a link that has just died costs no image."""
        while self.now_us - self._heard_us > FLOWING_US:
            self.tick()
            self.check()

    def pressed(self, key: str, since_us: int) -> KeyPress | None:
        """Return this frame's press of ``key``, unless it was made before ``since_us``."""
        return next((k for k in self.keys if k.name == key and k.host_us >= since_us), None)

    def skip_wanted(self) -> bool:
        by_key = self.pressed(self.protocol.keys.skip, self.scene_since_us)
        return bool(by_key) or any(command.name == "skip" for command in self.commands)

    def read_clock(self) -> None:
        """Improve the clock fit. This may take 100 ms."""
        pair = self.tracker.read_clock()
        if pair is None and self._latest:  # that sample had surely arrived by the next flip
            pair = ClockPair(self._latest[0], self._latest[1] + round(self.display.frame_us))
        if pair:
            fresh = self.clock.add(pair)
            drift_ppm = round(self.clock.line.drift_ppm, 2)
            self.log(
                "clock", pair.host_us, tracker_us=pair.tracker_us, fresh=fresh, drift_ppm=drift_ppm
            )

    def _take_input(self) -> None:
        for key in self.keys:  # other keys are not named: they may be what the operator types
            self.log("key", key.host_us, key=key.name if key.name in self._known_keys else "other")
            if key.name == self.protocol.keys.pause:
                self.interrupt(Paused("key"))
        for name, text in self.commands:
            if name == "pause":
                self.interrupt(Paused("operator"))
            elif name == "quit":
                self.interrupt(Stopped(text or "quit"))
            elif name == "note":
                self.log("note", text=text)
            elif name == "mark" and (shown := self.recorder.record.named("image_due")):
                self.log("mark", trial=shown[-1]["trial"])
