"""The participant and the clock inside both stand-in trackers."""

import random
import re
import time
from dataclasses import dataclass

_POINT = re.compile(r"VALIDATION_POINT (\S+) (\S+)")
_AREA = re.compile(r"(?:TARGET_AREA|!V IAREA RECTANGLE 1) (\S+) (\S+) (\S+) (\S+)")
_ONSET = re.compile(r"\d+ IMAGE_ONSET|(?!blank)\S+\.png")
_OFFSET = re.compile(r"TRIAL_RESULT")


def now_us():
    """The host clock, which all processes on one machine share."""
    return time.perf_counter_ns() // 1000


@dataclass(kw_only=True)
class Planted:
    """What a stand-in gets wrong on purpose, for a test to find again."""

    rate_hz: int = 500
    eyes: str = "both"
    left_error_deg: float = 0  # to the right
    right_error_deg: float = 0  # downwards
    noise_deg: float = 0
    px_per_deg: float = 40
    clock_offset_us: int = 7_654_321_000
    drift_ppm: float = 100
    latency_us: int = 1000
    jitter_us: int = 1000  # the mean of an exponential delay on top
    blink_every: int = 0  # of so many samples, the last tenth are lost
    die_in_trial: int = 0  # 200 ms after the onset of this image, counted from 1
    seed: int = 1

    def tracker_us(self, host_us):
        return round(host_us * (1 + self.drift_ppm / 1e6)) + self.clock_offset_us

    def host_us(self, tracker_us):
        return (tracker_us - self.clock_offset_us) / (1 + self.drift_ppm / 1e6)


class Participant:
    """Looks at each dot and each target that the tracker's messages tell of."""

    def __init__(self, planted):
        self.planted = planted
        self.random = random.Random(planted.seed)
        self.period_us = round(1e6 / planted.rate_hz)
        self.gaze_px = 640, 512
        self.target_px = None
        self.onsets = 0
        self.dies_at_us = float("inf")
        self.next_us = None  # on the tracker's clock; None while not streaming
        self.arrival_us = 0

    def hear(self, message):
        if match := _POINT.match(message):
            self.gaze_px = float(match[1]), float(match[2])
        elif match := _AREA.match(message):
            left, top, right, bottom = map(float, match.groups())
            self.target_px = (left + right) / 2, (top + bottom) / 2
        elif _ONSET.fullmatch(message):
            self.gaze_px = self.target_px or self.gaze_px
            self.onsets += 1
            if self.onsets == self.planted.die_in_trial:
                self.dies_at_us = now_us() + 200_000
        elif _OFFSET.match(message):
            self.gaze_px, self.target_px = (640, 512), None

    def start(self):
        if self.next_us is None:
            beats = self.planted.tracker_us(now_us()) // self.period_us + 1
            self.next_us = beats * self.period_us

    def stop(self):
        self.next_us = None

    def samples_until(self, host_us):
        """Yield the time, the time of arrival, and each eye's x, y or None, of all new samples."""
        planted, until_us = self.planted, self.planted.tracker_us(min(host_us, self.dies_at_us))
        while self.next_us is not None and self.next_us <= until_us:
            time_us, self.next_us = self.next_us, self.next_us + self.period_us
            delay_us = planted.latency_us + self.random.expovariate(1) * planted.jitter_us
            self.arrival_us = max(self.arrival_us, planted.host_us(time_us) + delay_us)
            every = planted.blink_every
            if every and time_us // self.period_us % every >= 0.9 * every:
                yield time_us, self.arrival_us, None, None
            else:
                left = self._eye(planted.left_error_deg, 0)
                yield time_us, self.arrival_us, left, self._eye(0, planted.right_error_deg)

    def _eye(self, *error_deg):
        noise_deg, scale = self.planted.noise_deg, self.planted.px_per_deg
        return tuple(
            place + (error + (noise_deg and self.random.gauss(0, noise_deg))) * scale
            for place, error in zip(self.gaze_px, error_deg, strict=True)
        )


def calibration_points(count, width_px, height_px):
    outer = [(0, 0), (-1, -1), (1, -1), (-1, 1), (1, 1), (-1, 0), (0, -1), (1, 0), (0, 1)]
    inner = [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)]
    return [
        (round(width_px * (0.5 + 0.45 * x)), round(height_px * (0.5 + 0.45 * y)))
        for x, y in (outer + inner)[:count]
    ]
