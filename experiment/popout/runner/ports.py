"""What the runner needs from a display, a keyboard, a tracker and an operator."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample
from popout.geometry import Point, Screen
from popout.runner.scene import Scene, Shown
from popout.settings.rig import Rig

if TYPE_CHECKING:
    from PIL.Image import Image


def host_us() -> int:
    """Read the host clock, which setting the date does not move. Only devices call this."""
    return time.perf_counter_ns() // 1000


class Display(Protocol):
    screen: Screen
    scale: float  # physical pixels per pixel of ``screen``; below 1 only in a rehearsal
    frame_us: float  # as lately measured
    sizes_px: dict[str, tuple[int, int]]  # of the "window" and the "framebuffer"

    def prepare(self, scene: Scene) -> None:
        """Do the slow work for ``scene`` now, without changing what is shown."""

    def show(self, scene: Scene) -> None:
        """Make ``scene`` what the following flips present."""

    def flip(self) -> int:
        """Present a frame and return its host time in microseconds."""


class KeyPress(NamedTuple):
    name: str  # PsychoPy's name, in lower case
    host_us: int


class Keyboard(Protocol):
    def drain(self) -> list[KeyPress]:
        """Return all unread presses, oldest first, without waiting."""


class Command(NamedTuple):
    """One of pause, resume, recalibrate, skip, quit, accept, override, mark, note and typed."""

    name: str
    text: str = ""


class Operator(Protocol):
    def drain(self) -> list[Command]:
        """Return all unread commands, oldest first, without waiting."""

    def notify(self, event: dict[str, Any]) -> None:
        """Hear of an event that was just written to the record."""


class StageFrame(NamedTuple):
    host_us: int
    keys: list[KeyPress]
    settled: bool  # the dot has arrived and the participant has had time to look at it
    cancelled: bool  # the pause key, the operator or a signal wants the calibration to end


class Stage(Protocol):
    """The participant's screen, lent to a tracker for its own calibration."""

    def show_dot(self, position_px: Point | None) -> None:
        """Glide the dot to a place over the next frames, or clear the screen."""

    def show_message(self, text: str, picture: "Image | None" = None) -> None: ...

    def tick(self) -> StageFrame:
        """Present one frame. Call it all the time, so that the screen and keys stay alive."""


@dataclass(frozen=True, kw_only=True)
class TrackerInfo:
    model: str
    sample_rate_hz: float
    version: str = ""
    pupil_unit: str = "arbitrary"
    screen_px: tuple[int, int] | None = None  # what the tracker itself takes the screen to be
    details: dict[str, Any] = field(default_factory=dict)


class NativeCalibration(NamedTuple):
    completed: bool
    details: dict[str, Any]  # what the tracker reported about this attempt, verbatim


class SavedFile(NamedTuple):
    location: str  # a file name in the record's vendor folder, or a path on the tracker's PC
    confirmed: bool  # the file was seen; False if the tracker cannot say


class Tracker(ABC):
    """A source of gaze. Only ``connect``, ``drain`` and ``read_clock`` must be written.

    For each session the runner calls ``begin_file``, then ``start`` and ``stop`` around all but
    ``calibrate``, and ``save_file`` on every kind of exit. After a ``TrackerError`` it calls
    ``connect`` again, then ``save_file`` for the old file and ``begin_file`` for a new one. All
    calls come from one thread; none may wait without a time-out.
    """

    def __init__(self, rig: Rig, screen: Screen, trace: Callable[[str], None] | None = None):
        """Check the settings, but contact nothing. ``trace`` is given the raw exchange."""
        self.rig, self.screen, self.trace = rig, screen, trace

    @abstractmethod
    def connect(self) -> TrackerInfo:
        """Connect, dropping any earlier link, or raise ``TrackerError`` with the fix."""

    @abstractmethod
    def drain(self) -> list[Sample]:
        """Return all unread samples, oldest first, without waiting."""

    @abstractmethod
    def read_clock(self) -> ClockPair | None:
        """Pair the two clocks as tightly as 100 ms allow. Never called during an image."""

    def see(self, scene: Scene, host_us: int) -> None:
        """Called at the first flip of each scene. Only a simulated participant needs it."""

    def calibrate(self, stage: Stage) -> NativeCalibration:
        return NativeCalibration(True, {})

    def begin_file(self, label: str) -> str | None:
        """Start a file of the tracker's own under a name never used before, and return it."""
        return None

    def save_file(self, name: str, folder: Path) -> SavedFile:
        """Finish the file ``name``, now or on a later day, and fetch it into ``folder``."""
        raise NotImplementedError

    def start(self) -> None:
        """Stream and record."""

    def stop(self) -> None:
        """Stop streaming and recording; ``drain`` then returns what was still on its way."""

    def message(self, text: str) -> None:
        """Put a line of our own into the tracker's file."""

    def begin_trial(self, shown: Shown) -> None:
        """Called in the blank, where slow messages do no harm."""

    def mark_onset(self, shown: Shown, onset_host_us: int) -> None:
        """Called just after the flip that shows the image. It must be quick."""

    def end_trial(self, shown: Shown, outcome: str, offset_host_us: int) -> None:
        """Called just after the flip that removes the image."""

    def close(self) -> None:
        """Drop the link. Never raises."""
