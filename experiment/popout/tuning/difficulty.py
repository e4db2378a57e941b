"""How hard each subtype's levels were: curves, floors, ceilings, and whether the data suffice."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from popout.sessions.record import Record
from popout.sessions.trials import Trial
from popout.stimuli.manifest import Entry
from popout.tuning.curves import FindingCurve, Floats, Interval, TimeCurve, fit_finding, fit_time
from popout.tuning.pilot import Session

SIZE_TYPE = 11  # its contrast falls and rises again along its levels
FLOOR = 0.2  # at a floor, fewer targets than this are found
CEILING = 0.85  # at a ceiling, more than this are found,
CEILING_SLOWER = 1.15  # and in at most this multiple of the time at the easiest level
SURE = 0.8  # the posterior probability that either mark needs
MIN_TRIALS = 21
MIN_LEVELS = 3
MAX_WIDTH = 0.3  # of the threshold's interval, as a share of the range of contrast tested


class Answer(NamedTuple):
    """One search for a target that ended in a dwell, the key or the time limit."""

    participant: str
    entry: Entry
    found_ms: float | None  # from onset to the start of the dwell

    @property
    def contrast(self) -> float:
        return _contrast(self.entry)


def _contrast(entry: Entry) -> float:
    return entry.level if entry.contrast is None else entry.contrast


def _subtype(entry: Entry) -> tuple[int, str, str, str]:
    return entry.type, entry.type_name, entry.subtype, entry.contrast_unit or ""


@dataclass(frozen=True)
class Difficulty:
    """The answers to one subtype. Contrasts are in ``unit``."""

    answers: Sequence[Answer]
    offered: int  # contrasts among the stimuli, shown or not

    @property
    def has_levels(self) -> bool:
        return self.offered >= MIN_LEVELS

    @property
    def entry(self) -> Entry:
        return self.answers[0].entry

    @property
    def name(self) -> str:
        subtype = self.entry.subtype
        return self.entry.type_name + ("" if subtype == "default" else f", {subtype}")

    @property
    def unit(self) -> str:
        return "level" if self.entry.contrast is None else self.entry.contrast_unit or "contrast"

    @cached_property
    def contrasts(self) -> list[float]:
        """Those tested, hardest first. For a gap or a number of distractors, that is falling."""
        levels, contrasts = np.array([(a.entry.level, a.contrast) for a in self.answers]).T
        trend = np.mean((levels - levels.mean()) * (contrasts - contrasts.mean()))
        falling = trend < -0.8 * levels.std() * contrasts.std() and self.entry.type != SIZE_TYPE
        return sorted(set(contrasts.tolist()), reverse=bool(falling))

    def scaled(self, contrast: ArrayLike) -> Floats:
        hardest, easiest = self.contrasts[0], self.contrasts[-1]
        return np.asarray(np.subtract(contrast, hardest) / (easiest - hardest))

    def unscaled(self, scaled: ArrayLike) -> Floats:
        hardest, easiest = self.contrasts[0], self.contrasts[-1]
        return np.asarray(hardest + np.multiply(scaled, easiest - hardest))

    @cached_property
    def finding(self) -> FindingCurve | None:
        if len(self.contrasts) < MIN_LEVELS:
            return None
        found = [answer.found_ms is not None for answer in self.answers]
        return fit_finding(self.scaled([answer.contrast for answer in self.answers]), found)

    @cached_property
    def time(self) -> TimeCurve | None:
        if self.finding is None:
            return None
        hits = [(a.contrast, a.found_ms) for a in self.answers if a.found_ms is not None]
        contrast, time_ms = np.reshape(hits, (-1, 2)).T
        return fit_time(self.scaled(contrast), time_ms)

    @property
    def threshold(self) -> Interval | None:
        """None where the data put it outside the range tested, and so cannot place it."""
        if self.finding is None or not 0 <= np.median(self.finding.threshold) <= 1:
            return None
        return Interval.of(self.unscaled(self.finding.threshold))

    @cached_property
    def more_trials(self) -> int:
        """How many more trials a proposal needs; the interval narrows with their square root."""
        trials = len(self.answers)
        if self.finding is None:
            return max(MIN_TRIALS - trials, MIN_TRIALS // MIN_LEVELS) * self.has_levels
        _, low, high = Interval.of(self.finding.threshold.clip(0, 1))
        if trials < MIN_TRIALS:
            return MIN_TRIALS - trials
        return max(math.ceil(trials * ((high - low) / MAX_WIDTH) ** 2) - trials, 0)

    @property
    def more_participants(self) -> int:
        """The same, in participants who each see every level."""
        each = len(self.answers) / len({answer.participant for answer in self.answers})
        return math.ceil(self.more_trials / max(each, self.offered))

    def marks(self, contrast: ArrayLike) -> list[str]:
        """Say ``floor``, ``ceiling`` or nothing of each contrast."""
        if self.finding is None:
            return [""] * np.size(contrast)
        scaled = self.scaled(contrast)
        chance = self.finding.at(scaled)
        floor = (chance < FLOOR).mean(axis=1) >= SURE
        ceiling = np.zeros(len(scaled), bool)
        if self.time:
            as_quick = self.time.at(scaled) <= CEILING_SLOWER * self.time.at([1])
            ceiling = ((chance > CEILING) & as_quick).mean(axis=1) >= SURE
            ceiling &= ceiling.sum() > 1  # the easiest level is always as quick as itself
        return [str(mark) for mark in np.select([floor, ceiling], ["floor", "ceiling"], "")]


def difficulties(
    sessions: Sequence[Session], unmeant: Container[tuple[Record, int]]
) -> list[Difficulty]:
    """Pool the answers by subtype, without the trials whose trigger was not meant.

    Sets with other levels share one scale, that of contrast.
    """
    groups: dict[tuple[int, str, str, str], list[Answer]] = {}
    offered: dict[
        tuple[int, str, str, str], dict[str, float]
    ] = {}  # by image, as the last set has it
    for session in sessions:
        for entry in session.stimuli.entries.values():
            offered.setdefault(_subtype(entry), {})[entry.id] = _contrast(entry)
        for trial in filter(_answered, session.searches):
            if (session.record, trial.trial) in unmeant:
                continue
            entry = session.stimuli.entries[trial.stimulus]
            found_ms = trial.dwell_start_ms if trial.outcome == "found" else None
            answer = Answer(session.participant, entry, found_ms)
            groups.setdefault(_subtype(entry), []).append(answer)
    return [Difficulty(groups[key], len({*offered[key].values()})) for key in sorted(groups)]


def _answered(trial: Trial) -> bool:
    """A near miss may be the tracker's error, so it tells nothing about the target."""
    ended = trial.outcome in ("found", "absent_key", "timed_out")
    return trial.target_present and ended and not trial.near_miss
