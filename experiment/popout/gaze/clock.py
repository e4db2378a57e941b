"""Place host times on the tracker's clock."""

from typing import NamedTuple


class ClockPair(NamedTuple):
    """The tracker's clock read ``tracker_us`` at, or a little before, ``host_us``."""

    tracker_us: int
    host_us: int
