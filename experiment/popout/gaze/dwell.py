"""The dwell rule, shared by the live loop, ``verify``, ``tune`` and ``first_dwell``."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from popout.errors import InputError
from popout.geometry import Box

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from popout.settings.protocol import DwellSettings

#: Tracker time in microseconds, then x and y in pixels. Lost gaze is NaN.
GazePoint = tuple[int, float, float]


@dataclass(frozen=True, kw_only=True)
class DwellRule:
    """The defaults are those of the shipped protocol, which says where each comes from."""

    dwell_ms: float = 1000
    flicker_ms: float = 80
    blink_ms: float = 700
    blink_lost_share: float = 0.2
    inside_share: float = 0.7

    @classmethod
    def of(cls, settings: "DwellSettings") -> "DwellRule":
        return cls(**settings.model_dump(exclude={"aoi_margin_deg"}))


class _Blink(NamedTuple):
    start_us: int
    end_us: int
    due: int  # samples
    lost: int


class Dwell:
    """Follows gaze until it has stayed in a box for long enough.

    Only samples later than ``after_us`` and later than all before them count.
    """

    def __init__(self, box_px: Box, rule: DwellRule, period_us: float, after_us: int) -> None:
        self.first_entry_us: int | None = None
        self.start_us: int | None = None  # of the dwell that triggered
        self.trigger_us: int | None = None
        self._box, self._rule, self._period_us = box_px, rule, period_us
        self._dwell_us = rule.dwell_ms * 1000
        self._latest_us = after_us
        self._inside_us: int | None = None  # the latest sample inside the box
        self._outside = self._lost = 0  # samples since then
        self._restart(after_us)

    @property
    def progress(self) -> float:
        """The share of the dwell that is counted and can still be built on."""
        if self.trigger_us is not None:
            return 1.0
        patience_us = max(self._rule.flicker_ms, self._rule.blink_ms if self._lost else 0) * 1000
        if self._inside_us is None or self._latest_us - self._inside_us > patience_us:
            return 0.0
        return min(self._counted_us / self._dwell_us, 1.0)

    def feed(self, points: Iterable[GazePoint]) -> bool:
        """Take more samples, and say whether the dwell is complete."""
        if self.trigger_us is not None:
            return True
        left, top, right, bottom = self._box
        for time_us, x_px, y_px in points:
            if time_us <= self._latest_us:
                continue
            self._latest_us = time_us
            if left <= x_px <= right and top <= y_px <= bottom:
                if self._enter(time_us):
                    return True
            elif x_px == x_px and y_px == y_px:
                self._outside += 1
            else:
                self._lost += 1
        return False

    def _restart(self, time_us: int) -> None:
        self._began_us = time_us
        self._counted_us = 0
        self._bridged: deque[tuple[int, float]] = deque()  # where on the count it ends; its length
        self._bridged_us = 0.0
        self._pauses: list[tuple[int, int]] = []  # where on the count; its length
        self._blink: _Blink | None = None  # the latest

    def _enter(self, time_us: int) -> bool:
        previous_us, self._inside_us = self._inside_us, time_us
        outside, between = self._outside, self._outside + self._lost
        self._outside = self._lost = 0
        if previous_us is None:
            self.first_entry_us = time_us
            self._restart(time_us)
            return False
        gap_us, was_full = time_us - previous_us, self._counted_us >= self._dwell_us
        if not between and gap_us <= 1.5 * self._period_us:
            self._counted_us += gap_us
        elif gap_us <= self._rule.flicker_ms * 1000:
            self._counted_us += gap_us
            away_us = max(gap_us - self._period_us, 0)  # this sample itself is inside
            self._bridged.append((self._counted_us, away_us))
            self._bridged_us += away_us
        elif self._is_blink(previous_us, time_us, between, outside):
            self._pauses.append((self._counted_us, gap_us))
        else:
            self._restart(time_us)
        if self._counted_us < self._dwell_us or not self._mostly_inside():
            return False
        self.trigger_us = time_us
        self.start_us = self._window_start_us(time_us) if was_full else self._began_us
        return True

    def _is_blink(self, start_us: int, end_us: int, between: int, outside: int) -> bool:
        """An opening eyelid can sweep gaze through the box, which does not end the blink."""
        rule = self._rule
        due = max(round((end_us - start_us) / self._period_us) - 1, between, 1)
        readings = [_Blink(start_us, end_us, due, due - outside)]  # absent samples are lost too
        if (last := self._blink) and start_us - last.end_us <= rule.flicker_ms * 1000:
            whole = last.due + round((start_us - last.end_us) / self._period_us) + 1 + due
            readings.append(_Blink(last.start_us, end_us, whole, last.lost + due - outside))
        for blink in readings:
            brief = blink.end_us - blink.start_us <= rule.blink_ms * 1000
            if brief and blink.lost / blink.due >= rule.blink_lost_share:
                self._blink = blink
                return True
        return False

    def _mostly_inside(self) -> bool:
        window_us = self._counted_us - self._dwell_us
        while self._bridged and self._bridged[0][0] <= window_us:
            self._bridged_us -= self._bridged.popleft()[1]
        away_us = self._bridged_us
        if self._bridged:
            end_us, length_us = self._bridged[0]
            away_us -= max(window_us - (end_us - length_us), 0)
        return round(self._dwell_us - away_us) >= round(self._rule.inside_share * self._dwell_us)

    def _window_start_us(self, time_us: int) -> int:
        """Hovering at the edge came first, so the dwell is only the most recent counted time."""
        window_us = self._counted_us - self._dwell_us
        paused_us = sum(length_us for at_us, length_us in self._pauses if at_us > window_us)
        return round(time_us - self._dwell_us - paused_us)


def first_dwell(
    time_ms: "ArrayLike",
    x_px: "ArrayLike",
    y_px: "ArrayLike",
    box_px: Sequence[float],
    **rule: float,
) -> float | None:
    """Return the time of the sample at which the live rule triggers, or None.

    ``box_px`` is (left, top, right, bottom), and lost gaze is NaN. The sample period is the
    median interval. Keywords replace the defaults of `DwellRule`.

    >>> time_ms = range(0, 2000, 20)
    >>> first_dwell(time_ms, [50] * 100, [50] * 100, (0, 0, 100, 100))
    1000.0
    >>> first_dwell(time_ms, [50] * 100, [50] * 100, (0, 0, 100, 100), dwell_ms=500)
    500.0
    """
    import numpy as np

    from popout.gaze.trace import numbers

    given, box_px = {"time_ms": time_ms, "x_px": x_px, "y_px": y_px}, tuple(box_px)
    time, x, y = (numbers(name, values) for name, values in given.items())
    if not (time.shape == x.shape == y.shape):
        raise InputError("time_ms, x_px and y_px must be sequences of one length.")
    if not np.isfinite(time).all():
        raise InputError("time_ms has missing values. Only x_px and y_px may be NaN.")
    if len(box_px) != 4 or not (box_px[0] <= box_px[2] and box_px[1] <= box_px[3]):
        raise InputError(f"box_px is {box_px}; it must be (left, top, right, bottom).")
    settings = DwellRule(**rule)
    if not settings.dwell_ms > 0:
        raise InputError("dwell_ms must be above 0.")
    time_us = np.round(time * 1000).astype(np.int64)
    steps_us = np.diff(time_us)
    if not (steps_us > 0).any():
        return None
    period_us = float(np.median(steps_us[steps_us > 0]))
    dwell = Dwell(Box(*map(float, box_px)), settings, period_us, int(time_us[0]) - 1)
    for start in range(0, len(time), 2048):  # in parts, since a dwell may come early
        part = slice(start, start + 2048)
        if dwell.feed(zip(time_us[part].tolist(), x[part].tolist(), y[part].tolist(), strict=True)):
            return float(time[np.argmax(time_us == dwell.trigger_us)])
    return None
