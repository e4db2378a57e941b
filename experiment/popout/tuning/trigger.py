"""Re-score every search of a pilot over a grid of trigger settings."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from popout.errors import InputError, RecordError
from popout.gaze.dwell import DwellRule
from popout.sessions.record import Record
from popout.sessions.replay import searches
from popout.settings.fields import validate
from popout.settings.protocol import DwellSettings
from popout.tuning.pilot import Session
from popout.tuning.rescoring import RecordedSearch, Score, untriggered

MAX_SETTINGS = 5000
DELIBERATE_MS = 1000  # a look this long was meant, even if it was left while the image was held
DWELLS_MS = 300, 400, 500, 600, 800, 1000, 1200, 1500
MARGINS_DEG = 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0
FLICKERS_MS = 0, 40, 80, 160
BLINKS_MS = 0, 350, 700, 1000


class Setting(NamedTuple):
    """A setting of the trigger. With None, each trial keeps the value it was recorded with."""

    dwell_ms: int | None = None
    margin_deg: float | None = None
    flicker_ms: int | None = None
    blink_ms: int | None = None
    inside_share: float | None = None

    @classmethod
    def of(cls, dwell: DwellSettings) -> "Setting":
        return cls(*(getattr(dwell, key) for key in PROTOCOL_KEYS))

    def over(self, dwell: DwellSettings) -> DwellSettings:
        given = {key: v for key, v in zip(PROTOCOL_KEYS, self, strict=True) if v is not None}
        return dwell.model_copy(update=given)


PROTOCOL_KEYS = tuple(key.replace("margin", "aoi_margin") for key in Setting._fields)


@dataclass
class Tally:
    """What one setting would have made of some trials.

    Of those it cannot be told on, ``unproven`` counts the ones that had ended in a true find.
    """

    counts: Counter[str] = field(default_factory=Counter)
    delays_ms: list[float] = field(default_factory=list)

    def add(self, scores: Sequence[Score]) -> None:
        self.counts.update(score.outcome for score in scores)
        self.counts["failed_looks"] += sum(score.failed_looks for score in scores)
        self.counts["passing_triggers"] += sum(score.passing for score in scores)
        self.counts["neighbour_triggers"] += sum(score.neighbour for score in scores)
        self.delays_ms += [score.delay_ms for score in scores if score.delay_ms is not None]

    @property
    def errors(self) -> int:
        kinds = "failed_looks", "passing_triggers", "neighbour_triggers"
        return sum(self.counts[kind] for kind in kinds)

    def row(self) -> dict[str, float | None]:
        delays = np.percentile(self.delays_ms, [50, 95]) if self.delays_ms else None
        return {
            **{key: self.counts[key] for key in ("found", "not_found", "cannot_tell", "no_target")},
            "median_delay_ms": None if delays is None else round(delays[0]),
            "p95_delay_ms": None if delays is None else round(delays[1]),
            "failed_looks": self.counts["failed_looks"],
            "passing_triggers": self.counts["passing_triggers"],
            "neighbour_triggers": self.counts["neighbour_triggers"],
        }


def recorded_setting(sessions: Sequence[Session]) -> Setting:
    """Return the values that all sessions share."""
    each = [Setting.of(session.record.protocol.dwell) for session in sessions]
    shared = (values[0] if len(set(values)) == 1 else None for values in zip(*each, strict=True))
    return Setting(*shared)


def read_options(
    typed: Mapping[str, Sequence[str]], dwell: DwellSettings
) -> dict[str, list[float]]:
    """Type and check each value of the grid as the protocol would."""
    options: dict[str, list[float]] = {}
    for name, key in zip(Setting._fields, PROTOCOL_KEYS, strict=True):
        option = "--" + name.replace("_", "-")
        for text in typed.get(name, ()):
            values = dwell.model_dump() | {key: text}
            checked = validate(DwellSettings, values, lambda _, option=option: option)  # type: ignore[misc]
            options.setdefault(name, []).append(getattr(checked, key))
    return options


def grid(base: Setting, options: Mapping[str, Iterable[float]]) -> list[Setting]:
    """Cross the values in ``options``; whatever they do not name stays as in ``base``."""
    axes = [sorted(set(options.get(name, ()))) or [kept] for name, kept in base._asdict().items()]
    if (size := np.prod([len(axis) for axis in axes], dtype=float)) > MAX_SETTINGS:
        raise InputError(f"That is {size:.0f} settings. Ask for at most {MAX_SETTINGS} at a time.")
    return [Setting(*values) for values in product(*axes)]  # type: ignore[arg-type]


def default_grids(sessions: Sequence[Session]) -> tuple[list[Setting], list[Setting]]:
    """Return dwell by margin, and flicker by blink, each with the values that were recorded."""
    base, used = recorded_setting(sessions), [s.record.protocol.dwell for s in sessions]
    main: dict[str, list[float]] = {
        "dwell_ms": [*DWELLS_MS, *(dwell.dwell_ms for dwell in used)],
        "margin_deg": [*MARGINS_DEG, *(dwell.aoi_margin_deg for dwell in used)],
    }
    tolerances = {
        "flicker_ms": [*FLICKERS_MS, *(dwell.flicker_ms for dwell in used)],
        "blink_ms": [*BLINKS_MS, *(dwell.blink_ms for dwell in used)],
    }
    return grid(base, main), grid(base, tolerances)


class Rescored(NamedTuple):
    everyone: dict[Setting, Tally]
    trusted: dict[Setting, Tally]
    unmeant: set[tuple[Record, int]]  # trials that ended on a passing look or on a neighbour


def rescore(
    sessions: Sequence[Session], settings: Iterable[Setting], trusted: Sequence[bool]
) -> Rescored:
    """Tally each setting over all sessions, and over the trusted ones alone."""
    unmeant = set()
    everyone = {setting: Tally() for setting in settings}
    chosen = {setting: Tally() for setting in everyone}
    progress = tqdm(sessions, desc="Replaying", unit=" sessions", disable=None, leave=False)
    for session, is_trusted in zip(progress, trusted, strict=True):
        by_trial, rightly_found = [], []
        for number, live, scored in _scores(session, list(everyone)):
            by_trial.append(scored)
            rightly_found.append(live.outcome == "found" and not (live.passing or live.neighbour))
            if live.passing or live.neighbour:
                unmeant.add((session.record, number))
        no_target = sum(not trial.target_present for trial in session.searches)
        for setting, scores in zip(everyone, zip(*by_trial, strict=True), strict=False):
            for tally in (everyone[setting], chosen[setting])[: 1 + is_trusted]:
                tally.add(scores)
                tally.counts["no_target"] += no_target
                tally.counts["unproven"] += sum(
                    score.outcome == "cannot_tell" for score in compress(scores, rightly_found)
                )
    return Rescored(everyone, chosen, unmeant)


def _scores(session: Session, settings: list[Setting]) -> Iterator[tuple[int, Score, list[Score]]]:
    """Yield each search trial's number, its score as recorded, and that under every setting."""
    protocol, stimuli = session.record.protocol, session.stimuli
    live, *rules = (
        (dwell.aoi_margin_deg, DwellRule.of(dwell))
        for dwell in (setting.over(protocol.dwell) for setting in (Setting(), *settings))
    )
    dwell_ms, hold_ms = protocol.dwell.dwell_ms, protocol.timing.hold_after_trigger_ms
    asked_ms = max(dwell_ms, min(dwell_ms + hold_ms, DELIBERATE_MS))
    keys_ms = _first_keys_ms(session.record)
    unreplayed = {trial.trial: trial for trial in session.searches}
    for trial, points in searches(session.record):
        if trial.task != "search" or not trial.trigger_box_px:
            continue
        del unreplayed[trial.trial]
        search = RecordedSearch(
            trial,
            points,
            stimuli.entries[trial.stimulus],
            stimuli.items_px.get(trial.stimulus, ()),
            asked_ms,
            min(keys_ms.get(trial.trial, math.inf), protocol.timing.search_limit_ms or math.inf),
        )
        as_recorded = search.score(*live)
        if (as_recorded.outcome == "found") != (trial.outcome == "found"):
            raise RecordError(
                f"{session.record.folder}: the samples of trial {trial.trial} do not give its "
                f"outcome, {trial.outcome}. Run `popout verify`."
            )
        yield (
            trial.trial,
            as_recorded,
            [search.score(margin_deg, rule) for margin_deg, rule in rules],
        )
    for trial in unreplayed.values():
        score = Score(untriggered(trial))
        yield trial.trial, score, [score] * len(settings)


def _first_keys_ms(record: Record) -> dict[int, float]:
    """Time each trial's first absent key, even if it came while the image was only being held."""
    keys_ms: dict[int, float] = {}
    onset = None
    for event in record.named("onset", "key", "trial_end", "resumed"):
        if event["event"] != "key":
            onset = event if event["event"] == "onset" else None
        elif onset and event["key"] == record.protocol.keys.absent:
            since_us = event["host_us"] - onset["host_us"]
            if since_us >= 0:
                keys_ms.setdefault(onset["trial"], since_us / 1000)
    return keys_ms
