"""Tell a true timestamp from a garbled one that still reads as a number."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from popout.gaze.clock import ClockPair
from popout.gaze.samples import Sample

_LATE_US = 1_000_000  # a sample further behind than this is not merely late
_JITTER_US = 20_000  # by which the tracker's clock may seem to outrun ours
_RUN, _RUN_US = 4, 500_000  # so many samples so close together prove a step of the clock
_OVERTAKEN = 3  # a waiting sample is given up once so many others have been accepted
_SHORTEST_PERIOD_US = 200  # of any SMI tracker, so smaller steps are milliseconds


@dataclass
class _Waiting:
    sample: Sample
    arrived_us: int
    overtaken: int = 0


class Timeline:
    """Passes a sample at once if it comes one period after the last.

    Any other waits for a later sample to vouch for it, so a real gap delays one sample and
    loses none. A late sample passes if it fills a gap; a duplicate does not. The first few samples
    show whether the tracker counts microseconds or milliseconds.
    """

    def __init__(self, rate_hz: float):
        self._period_us = round(1e6 / rate_hz)
        self._slack_us = min(500, self._period_us // 4)
        self._tick_us = 0  # not known yet
        self._first: dict[int, tuple[Sample, int]] = {}
        self._last_us = -_LATE_US  # no sample is on the beat of this, or late for it
        self._last_arrived_us: int | None = None
        self._waiting: list[_Waiting] = []
        self._gaps: deque[tuple[int, int]] = deque(maxlen=64)
        self._arrivals: deque[tuple[bool, int, int]] = deque(maxlen=256)
        self.accepted: list[Sample] = []
        self.went_back = False

    def add(self, sample: Sample, arrived_us: int) -> None:
        if self._tick_us == 1:
            self._add(sample, arrived_us)
        elif self._tick_us:
            self._add(sample._replace(tracker_us=sample.tracker_us * self._tick_us), arrived_us)
        else:
            self._first.setdefault(sample.tracker_us, (sample, arrived_us))
            if len(self._first) > _RUN:
                step = median(later - earlier for earlier, later in pairwise(sorted(self._first)))
                self._tick_us = 1000 if step < _SHORTEST_PERIOD_US else 1
                for first in self._first.values():
                    self.add(*first)

    def _add(self, sample: Sample, arrived_us: int) -> None:
        time_us = sample.tracker_us
        if self._on_beat(time_us):
            self._accept(sample, arrived_us)
        elif 0 <= self._last_us - time_us < _LATE_US:
            self._fill_gap(sample)
        elif all(other.sample.tracker_us != time_us for other in self._waiting):
            self._release(self._vouched_for(time_us, arrived_us))
            self._waiting = [*self._waiting[-31:], _Waiting(sample, arrived_us)]
        while self._waiting and (
            due := [w for w in self._waiting if self._on_beat(w.sample.tracker_us)]
        ):
            self._release(due[:1])

    def flush(self) -> None:
        """At the end of the stream nothing can vouch for a sample but our own clock."""
        self._release(
            [w for w in self._waiting if self._in_time(w.sample.tracker_us, w.arrived_us)]
        )

    def tightest_pair(self, since_us: int) -> ClockPair | None:
        """Pair the sample that came quickest, preferring those whose time the beat confirms."""
        recent = [
            (off_beat, arrived_us - time_us, ClockPair(time_us, arrived_us))
            for off_beat, time_us, arrived_us in self._arrivals
            if arrived_us >= since_us
        ]
        return min(recent)[2] if recent else None

    def _on_beat(self, time_us: int) -> bool:
        return abs(time_us - self._last_us - self._period_us) <= self._slack_us

    def _in_time(self, time_us: int, arrived_us: int) -> bool:
        """Tell whether about as much time has passed here as the timestamp claims."""
        if self._last_arrived_us is None:
            return False
        passed_us = arrived_us - self._last_arrived_us
        return 0 < time_us - self._last_us <= passed_us + 3 * self._period_us + _JITTER_US

    def _vouched_for(self, time_us: int, arrived_us: int) -> list[_Waiting]:
        earlier = [w for w in self._waiting if w.sample.tracker_us < time_us]
        if self._in_time(time_us, arrived_us):
            return [w for w in earlier if self._in_time(w.sample.tracker_us, w.arrived_us)]
        run = [w for w in earlier if time_us - w.sample.tracker_us <= _RUN_US]
        if len(run) < _RUN:
            return []
        self.went_back |= time_us < self._last_us
        return run

    def _release(self, chosen: list[_Waiting]) -> None:
        self._waiting = [w for w in self._waiting if all(w is not other for other in chosen)]
        for waiting in sorted(chosen, key=lambda w: w.sample.tracker_us):
            self._accept(waiting.sample, waiting.arrived_us)

    def _accept(self, sample: Sample, arrived_us: int) -> None:
        time_us = sample.tracker_us
        off_beat = not self._on_beat(time_us)
        if off_beat and time_us - self._last_us > 1.5 * self._period_us:
            self._gaps.append((self._last_us, time_us))
        self._last_us, self._last_arrived_us = time_us, arrived_us
        self._arrivals.append((off_beat, time_us, arrived_us))
        self.accepted.append(sample)
        if self._waiting:
            for waiting in self._waiting:
                waiting.overtaken += 1
            self._waiting = [
                w
                for w in self._waiting
                if w.overtaken < _OVERTAKEN and w.sample.tracker_us != time_us
            ]

    def _fill_gap(self, sample: Sample) -> None:
        time_us, margin_us = sample.tracker_us, self._period_us // 2
        for start_us, end_us in self._gaps:
            if start_us + margin_us <= time_us <= end_us - margin_us:
                self._gaps.remove((start_us, end_us))
                self._gaps += (start_us, time_us), (time_us, end_us)
                self.accepted.append(sample)
                return
