"""What gaze alone says about one search trial. The live loop and ``verify`` both ask this."""

import math
from collections.abc import Sequence
from typing import Any

from popout.gaze.dwell import Dwell, DwellRule, GazePoint
from popout.geometry import Box
from popout.settings.protocol import Protocol


class Search:
    def __init__(
        self, box_px: Box, protocol: Protocol, px_per_deg: float, period_us: float, onset_us: int
    ) -> None:
        rule = DwellRule.of(protocol.dwell)
        near_px = box_px.grown(protocol.alerts.near_miss_deg * px_per_deg)
        self._dwell = Dwell(box_px, rule, period_us, onset_us)
        self._near = Dwell(near_px, rule, period_us, onset_us)
        self._box, self._px_per_deg, self._onset_us = box_px, px_per_deg, onset_us
        self._start_px: tuple[float, float] | None = None

    def feed(self, points: Sequence[GazePoint]) -> bool:
        """Take more samples, and say whether the target has been found."""
        if self._start_px is None:
            seen = ((x, y) for t, x, y in points if t > self._onset_us and not math.isnan(x + y))
            self._start_px = next(seen, None)
        self._near.feed(points)
        return self._dwell.feed(points)

    def findings(self, gave_up: bool) -> dict[str, Any]:
        """Return the columns of ``trials.tsv`` that come from gaze."""
        start_px, dwell = self._start_px, self._dwell
        distance_deg = (
            math.dist(start_px, self._box.centre) / self._px_per_deg if start_px else None
        )
        return {
            "first_entry_ms": self._since_onset_ms(dwell.first_entry_us),
            "dwell_start_ms": self._since_onset_ms(dwell.start_us),
            "dwell_end_ms": self._since_onset_ms(dwell.trigger_us),
            "on_target_at_onset": self._box.contains(*start_px) if start_px else None,
            "start_distance_deg": None if distance_deg is None else round(distance_deg, 2),
            "near_miss": gave_up and self._near.trigger_us is not None,
        }

    def _since_onset_ms(self, time_us: int | None) -> float | None:
        return None if time_us is None else (time_us - self._onset_us) / 1000
