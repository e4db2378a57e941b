"""Estimate how long each session of the whole study would take."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from popout.sessions.schedule import draw_schedule
from popout.settings.protocol import Protocol, Subset
from popout.stimuli.manifest import Entry, StimulusSet
from popout.tuning.pilot import Session

SCHEDULES = 40  # which blocks fall into which session differs between participants


class Length(NamedTuple):
    session: str
    settings: str  # current or proposed
    minutes: float
    shortest_minutes: float
    longest_minutes: float
    unpiloted_share: float  # of the searches: subtypes that the pilot left out


class Pace:
    """How long the pilot's participants took over searches, rests and calibrations."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        # By subtype and contrast: each search's time without its dwell, and whether it had one.
        self._searches: dict[tuple[int, str], dict[float, list[tuple[float, bool]]]] = {}
        for session in sessions:
            for trial in session.searches:
                found = trial.outcome == "found"
                time_ms = trial.dwell_end_ms if found else trial.shown_ms
                if time_ms is not None and trial.outcome != "interrupted":
                    entry = session.stimuli.entries[trial.stimulus]
                    time_ms -= found * session.record.protocol.dwell.dwell_ms
                    levels = self._searches.setdefault((entry.type, entry.subtype), {})
                    levels.setdefault(entry.contrast or 0, []).append((time_ms, found))
        every = [s for levels in self._searches.values() for each in levels.values() for s in each]
        self._usual = np.mean(every or [(0, False)], axis=0)
        gaps = [_gaps_ms(session) for session in sessions]
        self.opening_ms, self.rest_ms, self.closing_ms = (
            fmean([ms for gap in gaps for ms in gap[kind]] or [0])
            for kind in ("opening", "rest", "closing")
        )

    def knows(self, entry: Entry) -> bool:
        return (entry.type, entry.subtype) in self._searches

    def search_ms(self, entry: Entry, contrast: float, protocol: Protocol) -> float:
        time_ms, found = self._usual
        if levels := self._searches.get((entry.type, entry.subtype)):
            tested = sorted(levels)
            means = np.array([np.mean(levels[level], axis=0) for level in tested])
            time_ms, found = (np.interp(contrast, tested, column) for column in means.T)
        total_ms = float(time_ms + found * protocol.dwell.dwell_ms)
        total_ms = min(total_ms, protocol.timing.search_limit_ms or total_ms)
        return total_ms + float(found) * protocol.timing.hold_after_trigger_ms


def _gaps_ms(session: Session) -> dict[str, list[float]]:
    """Time what lies before, between and after the blocks, within a sitting and without pauses."""
    names = "started", "resumed", "paused", "blank", "trial_end", "completed"
    block = {trial.trial: trial.block for trial in session.record.trials}
    gaps: dict[str, list[float]] = {"opening": [], "rest": [], "closing": []}
    kinds = {
        ("started", "blank"): "opening",
        ("trial_end", "blank"): "rest",
        ("trial_end", "completed"): "closing",
    }
    for before, after in pairwise(session.record.named(*names)):
        kind = kinds.get((before["event"], after["event"]))
        if kind == "rest" and block.get(after["trial"]) in (None, block[before["trial"]]):
            continue
        if kind:
            gaps[kind].append((after["host_us"] - before["host_us"]) / 1000)
    return gaps


def session_lengths(
    pace: Pace,
    protocol: Protocol,
    stimuli: StimulusSet,
    label: str,
    new_contrasts: Mapping[tuple[int, str], Sequence[float]],
) -> list[Length]:
    """``new_contrasts`` gives, by type and subtype, each level's contrast if it is to change."""
    search_ms = {}
    for key, entry in stimuli.entries.items():
        new = new_contrasts.get((entry.type, entry.subtype), ())
        contrast = new[entry.level - 1] if 0 < entry.level <= len(new) else entry.contrast or 0
        search_ms[key] = pace.search_ms(entry, contrast, protocol)
    timing, cue = protocol.timing, protocol.fixation_cue
    before_ms = timing.blank_ms + cue.enabled * cue.hold_ms
    whole = protocol.model_copy(update={"subset": Subset()})
    minutes: dict[str, list[float]] = {}
    guessed: dict[str, list[bool]] = {}
    for number in range(SCHEDULES):
        schedule = draw_schedule(whole, stimuli, str(number))
        schedule.pop("training", None)
        for name, blocks in schedule.items():
            total_ms = pace.opening_ms + (len(blocks) - 1) * pace.rest_ms + pace.closing_ms
            for block in blocks:
                total_ms += len(block.stimuli) * before_ms
                if block.task == "search":
                    total_ms += sum(search_ms[key] for key in block.stimuli)
                    unknown = (not pace.knows(stimuli.entries[key]) for key in block.stimuli)
                    guessed.setdefault(name, []).extend(unknown)
                else:
                    total_ms += len(block.stimuli) * timing.free_viewing_ms
            minutes.setdefault(name, []).append(total_ms / 60_000)
    return [
        Length(
            name,
            label,
            round(fmean(each), 1),
            round(min(each), 1),
            round(max(each), 1),
            round(fmean(guessed.get(name, [False])), 2),
        )
        for name, each in minutes.items()
    ]
