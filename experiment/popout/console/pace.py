"""How far a session has got, and how long the rest will take."""

from collections import Counter
from typing import Any

from popout.settings.protocol import Timing

_USUAL_SEARCH_MS = 3500  # our guess, which this participant's own searches soon outweigh
_GUESS_WEIGHT = 3
_BETWEEN_BLOCKS_MS = 20_000  # our guess at a rest, a drift check and a slide


class Pace:
    def __init__(self, schedule: list[dict[str, Any]], timing: Timing) -> None:
        self._timing = timing
        self._due = {key: block for block in schedule for key in block["stimuli"]}
        self._planned = len(self._due)
        self._unbegun = {block["name"] for block in schedule}
        self._search_ms, self._searches = float(_USUAL_SEARCH_MS * _GUESS_WEIGHT), _GUESS_WEIGHT
        self._tasks = {key: block["task"] for key, block in self._due.items()}

    def count(self, stimulus: str, shown_ms: float | None = None) -> None:
        if block := self._due.pop(stimulus, None):
            self._unbegun.discard(block["name"])
        if shown_ms and self._tasks.get(stimulus) != "free_viewing":
            self._search_ms, self._searches = self._search_ms + shown_ms, self._searches + 1

    def view(self) -> dict[str, Any]:
        timing, left = self._timing, len(self._due)
        tasks = Counter(block["task"] for block in self._due.values())
        left_ms = (
            left * timing.blank_ms
            + tasks["free_viewing"] * timing.free_viewing_ms
            + (left - tasks["free_viewing"]) * self._search_ms / self._searches
            + tasks["training"] * timing.feedback_ms
            + len(self._unbegun) * _BETWEEN_BLOCKS_MS
        )
        return {"done": self._planned - left, "planned": self._planned, "left_s": left_ms // 1000}
