"""A few seconds of the frame loop, timed: flips, samples and the cost of draining them."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from popout.errors import TrackerError
from popout.gaze.samples import EYES, Sample
from popout.runner.ports import Display, Tracker, host_us
from popout.runner.scene import Scene
from popout.settings.rig import Rig

WARM_UP_FRAMES = 10  # a new window's first flips are slow
NOTICE = Scene(
    background_rgb=(128, 128, 128),
    text="Checking the screen and the tracker.\n\nThis should be the participant's screen.",
)


@dataclass(frozen=True, kw_only=True)
class Watched:
    frame_us: NDArray[np.int64]  # from each flip to the next
    drain_us: list[int]
    sample_us: NDArray[np.int64]  # on the tracker's clock, rising, with no duplicates
    eyes_seen: str
    error: TrackerError | None

    @property
    def seconds(self) -> float:
        return float(self.frame_us.sum()) / 1e6

    @property
    def refresh_hz(self) -> float:
        return _steady_hz(self.frame_us)

    def late_frames(self, refresh_hz: float) -> int:
        """Count frames that are late both for the rig's rate and for the measured one."""
        return int((self.frame_us > 1.5e6 / min(refresh_hz, self.refresh_hz)).sum())

    @property
    def sample_rate_hz(self) -> float:
        return _steady_hz(np.diff(self.sample_us))

    @property
    def sampled_s(self) -> float:
        return float(self.sample_us[-1] - self.sample_us[0]) / 1e6

    @property
    def missing_share(self) -> float:
        return max(0, 1 - (len(self.sample_us) - 1) / (self.sampled_s * self.sample_rate_hz))

    @property
    def drain_ms(self) -> tuple[float, float]:
        """The 90th percentile and the longest."""
        return float(np.percentile(self.drain_us, 90)) / 1000, max(self.drain_us) / 1000


def _steady_hz(intervals_us: NDArray[np.int64]) -> float:
    """Return the rate without the gaps. A mean, since a median would follow rounded times."""
    steady_us = intervals_us[intervals_us <= 1.5 * np.median(intervals_us)]
    return 1e6 / max(1, float(steady_us.mean()))


def watch(rig: Rig, display: Display | None, tracker: Tracker | None, seconds: float) -> Watched:
    """Flip and drain for ``seconds``. A tracker that fails is noted, and the flips go on."""

    def flip() -> int:
        if display:
            return display.flip()
        time.sleep(1 / rig.refresh_hz)
        return host_us()

    if display:
        display.prepare(NOTICE)
        display.show(NOTICE)
        for _ in range(WARM_UP_FRAMES):
            display.flip()
    flips_us: list[int] = []
    drain_us: list[int] = []
    samples: list[Sample] = []
    error = None

    def next_frame() -> bool:
        flips_us.append(flip())
        return len(flips_us) < 3 or flips_us[-1] - flips_us[0] < seconds * 1e6

    if tracker:
        try:
            tracker.start()
            while next_frame():
                before_us = host_us()
                samples += tracker.drain()
                drain_us.append(host_us() - before_us)
        except TrackerError as raised:
            error = raised
        finally:
            with suppress(TrackerError):  # a tracker that has just died shows in the next step
                tracker.stop()
                tracker.drain()
    if error or not tracker:
        flips_us.clear()
        while next_frame() and display:
            pass
    x_px = {eye: [getattr(sample, f"{eye}_x_px") for sample in samples] for eye in EYES}
    return Watched(
        frame_us=np.diff(flips_us),
        drain_us=drain_us,
        sample_us=np.unique(np.array([sample.tracker_us for sample in samples], dtype=np.int64)),
        eyes_seen=" and ".join(eye for eye in EYES if np.isfinite(x_px[eye]).any()),
        error=error,
    )
