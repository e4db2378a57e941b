"""Put one recorded search through the live dwell rule under other settings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popout.gaze.dwell import Dwell, DwellRule, GazePoint
from popout.geometry import Box, Point
from popout.sessions.trials import Trial
from popout.stimuli.manifest import Entry
from popout.tuning.looks import Look, find_looks, inside

GRACE_MS = 100  # a look must outlast the dwell by this much before it counts as having failed


class Score(NamedTuple):
    outcome: str  # found, not_found or cannot_tell
    failed_looks: int = 0
    passing: bool = False  # it triggered on a short look at the target, which was then left
    neighbour: bool = False  # it triggered on a look at something else
    delay_ms: float | None = None  # from the start of the look at the target to the trigger


def untriggered(trial: Trial) -> str:
    """Name the outcome of a setting that does not trigger on the samples there are."""
    searched_to_the_end = trial.outcome in ("absent_key", "timed_out", "skipped")
    return "not_found" if searched_to_the_end or not trial.target_present else "cannot_tell"


class RecordedSearch:
    """A search that had a target.

    ``asked_ms`` is how long the participant had to look. At ``end_ms`` the key or the time
    limit would have ended the search, had the image not been held after its trigger.
    """

    def __init__(
        self,
        trial: Trial,
        points: list[GazePoint],
        entry: Entry,
        items_px: Sequence[Point],
        asked_ms: float,
        end_ms: float = math.inf,
    ) -> None:
        assert entry.target_box and trial.onset_tracker_us is not None
        self._trial, self._entry, self._asked_ms = trial, entry, asked_ms
        self._onset_us, self._origin_px = (
            trial.onset_tracker_us,
            (trial.origin_x_px, trial.origin_y_px),
        )
        given = np.array(points, float).reshape(-1, 3)
        counted = given[:, 0] > np.maximum.accumulate(np.append(self._onset_us, given[:, 0]))[:-1]
        self._points = points if counted.all() else [points[i] for i in np.flatnonzero(counted)]
        self._table = table = given[counted]
        on_image = table - (0, *self._origin_px)
        self._looks = find_looks(on_image, entry.target_box, items_px, entry.px_per_deg)
        self._end_us = math.inf
        if trial.dwell_end_ms is not None:
            self._end_us = self._onset_us + 1000 * max(end_ms, trial.dwell_end_ms + 0.001)
        self._boxes: dict[float, tuple[Box, bytes]] = {}
        self._scores: dict[tuple[bytes, DwellRule], Score] = {}

    def score(self, margin_deg: float, rule: DwellRule) -> Score:
        """Margins that hold the same samples share one replay."""
        if margin_deg not in self._boxes:
            box = self._entry.trigger_box(margin_deg)
            assert box
            box = box.moved(*self._origin_px)
            self._boxes[margin_deg] = box, inside(box, *self._table[:, 1:].T).tobytes()
        box, held = self._boxes[margin_deg]
        if (score := self._scores.get((held, rule))) is None:
            dwell = Dwell(box, rule, self._trial.sample_period_us, self._onset_us)
            dwell.feed(self._points[max(held.find(1), 0) : held.rfind(1) + 1])
            score = self._scores[held, rule] = self._judge(dwell, rule)
        return score

    def _judge(self, dwell: Dwell, rule: DwellRule) -> Score:
        start_us, trigger_us = dwell.start_us, dwell.trigger_us
        if start_us is None or trigger_us is None or trigger_us > self._end_us:
            ended = len(self._table) and self._table[-1, 0] > self._end_us
            outcome = "not_found" if ended else untriggered(self._trial)
            return Score(outcome, self._failed(self._looks, rule, outcome == "cannot_tell"))

        def shared_us(look: Look) -> float:
            return min(look.end_us, trigger_us) - max(look.start_us, start_us)

        look = max(self._looks, key=shared_us, default=None)
        if look is None or shared_us(look) <= 0:  # the gaze is too noisy to hold a fixation
            return Score("found")
        failed = self._failed(self._looks[: self._looks.index(look)], rule, cut_short=False)
        if not look.at_target:
            return Score("found", failed, neighbour=True)
        length_ms = (look.end_us - look.start_us) / 1000
        if look is not self._looks[-1] and length_ms < self._asked_ms - GRACE_MS:
            return Score("found", failed, passing=True)
        delay_ms = (trigger_us - min(look.start_us, start_us)) / 1000
        return Score("found", failed, delay_ms=delay_ms)

    def _failed(self, looks: list[Look], rule: DwellRule, cut_short: bool) -> int:
        """Count looks at the target that outlasted the dwell, or what had been asked for."""
        count = 0
        for look in looks:
            unfinished = cut_short and look is looks[-1]
            enough_ms = rule.dwell_ms if unfinished else min(rule.dwell_ms, self._asked_ms)
            count += look.at_target and look.fixated_ms >= enough_ms + GRACE_MS
        return count
