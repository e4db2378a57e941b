"""Place host times on the tracker's clock.

A reading can only reach the host late, never early. So the fit is the line *under* the
differences between the clocks: least squares would add the mean delay to every onset.
"""

from collections.abc import Sequence
from typing import NamedTuple

DRIFT_AFTER_US = 60_000_000  # over a shorter span, jitter looks like drift
RECENT_US = 10_000_000  # without a drift term, older pairs do harm
MEMORY_US = 600_000_000  # a crystal's rate moves with its temperature
JUMP_US = 500_000  # no delay is this long: one of the clocks was set


class ClockPair(NamedTuple):
    """The tracker's clock read ``tracker_us`` at, or a little before, ``host_us``."""

    tracker_us: int
    host_us: int


class ClockLine(NamedTuple):
    anchor: ClockPair
    drift_ppm: float  # how much faster the tracker's clock runs

    def tracker_us(self, host_us: float) -> int:
        elapsed_us = host_us - self.anchor.host_us
        return self.anchor.tracker_us + round(elapsed_us * (1 + self.drift_ppm / 1e6))


def fit_line(pairs: Sequence[ClockPair]) -> ClockLine:
    """Return the line that no pair beats and that the pairs are closest to, oldest pair first.

    >>> late, prompt = ClockPair(1_000, 9_000), ClockPair(21_000, 22_000)
    >>> fit_line([late, prompt]).tracker_us(30_000)
    29000
    """
    last_us = pairs[-1].host_us
    if last_us - pairs[0].host_us < DRIFT_AFTER_US:
        recent = [pair for pair in pairs if last_us - pair.host_us <= RECENT_US]
        return ClockLine(max(recent, key=lambda pair: pair.tracker_us - pair.host_us), 0.0)
    hull: list[ClockPair] = []
    for pair in pairs:
        while len(hull) > 1 and _is_beaten(hull[-2], hull[-1], pair):
            hull.pop()
        hull.append(pair)
    middle_us = sum(pair.host_us for pair in pairs) / len(pairs)
    end = next(index for index, pair in enumerate(hull) if pair.host_us > middle_us)
    first, second = hull[end - 1], hull[end]
    rate = (second.tracker_us - first.tracker_us) / (second.host_us - first.host_us)
    return ClockLine(second, (rate - 1) * 1e6)


def _is_beaten(before: ClockPair, pair: ClockPair, after: ClockPair) -> bool:
    """Say whether ``pair`` came later than the line between its neighbours."""
    rise_us, run_us = after.tracker_us - before.tracker_us, after.host_us - before.host_us
    return (pair.tracker_us - before.tracker_us) * run_us <= rise_us * (
        pair.host_us - before.host_us
    )


class ClockFit:
    """The live estimate, which improves with every pair."""

    def __init__(self, link_latency_ms: float = 0) -> None:
        self._latency_us = link_latency_ms * 1000
        self._pairs: list[ClockPair] = []
        self.line = ClockLine(ClockPair(0, 0), 0.0)

    def add(self, pair: ClockPair) -> bool:
        """Take a pair, and say whether the fit began afresh with it."""
        fresh = not self._pairs or abs(self.line.tracker_us(pair.host_us) - pair[0]) > JUMP_US
        kept = [] if fresh else [p for p in self._pairs if pair.host_us - p.host_us <= MEMORY_US]
        self._pairs = [*kept, pair]
        self.line = fit_line(self._pairs)
        return fresh

    def tracker_us(self, host_us: int) -> int:
        return self.line.tracker_us(host_us + self._latency_us)
