"""The tables of ``tune``. docs/pilots.md gives every column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from popout.tuning.curves import Interval
from popout.tuning.difficulty import Difficulty
from popout.tuning.levels import LevelAdvice
from popout.tuning.trigger import Setting, Tally


def settings_table(tallies: Mapping[Setting, Tally]) -> pd.DataFrame:
    table = pd.DataFrame([setting._asdict() | tally.row() for setting, tally in tallies.items()])
    whole = [name for name in table if name not in ("margin_deg", "inside_share")]
    return table.astype(dict.fromkeys(table, float)).astype(dict.fromkeys(whole, "Int64"))


def subtypes_table(levels: Sequence[tuple[Difficulty, LevelAdvice]]) -> pd.DataFrame:
    rows = []
    for difficulty, advice in levels:
        value, *ends = difficulty.threshold or (np.nan,) * 3
        rows.append(
            {
                "type": difficulty.entry.type,
                "subtype": difficulty.entry.subtype,
                "trials": len(difficulty.answers),
                "unit": difficulty.unit,
                **_columns("threshold", Interval(value, min(ends), max(ends)), 4),
                "more_trials": difficulty.more_trials,
                "more_participants": difficulty.more_participants,
                "verdict": advice.verdict,
                "reason": advice.reason,
                "proposed_levels": " ".join(f"{level:g}" for level in advice.proposed or ())
                or None,
            }
        )
    return pd.DataFrame(rows)


def levels_table(difficulty: Difficulty) -> pd.DataFrame:
    """Give a row to each contrast tested: what was seen there, and what the curves say."""
    rows, unknown = [], Interval(np.nan, np.nan, np.nan)
    contrasts, finding, time = difficulty.contrasts, difficulty.finding, difficulty.time
    for contrast, mark in zip(contrasts, difficulty.marks(contrasts), strict=True):
        answers = [answer for answer in difficulty.answers if answer.contrast == contrast]
        times_ms = [answer.found_ms for answer in answers if answer.found_ms is not None]
        chance = Interval.of(finding.at(difficulty.scaled([contrast]))) if finding else unknown
        time_ms = Interval.of(time.at(difficulty.scaled([contrast]))) if time else unknown
        rows.append(
            {
                "type": difficulty.entry.type,
                "subtype": difficulty.entry.subtype,
                "contrast": contrast,
                "unit": difficulty.unit,
                "trials": len(answers),
                "found": len(times_ms),
                "median_time_ms": round(np.median(times_ms)) if times_ms else np.nan,
                **_columns("probability", chance, 3),
                **_columns("time", time_ms if times_ms else unknown, 0, "_ms"),
                "mark": mark or None,
            }
        )
    return pd.DataFrame(rows)


def _columns(name: str, interval: Interval, decimals: int, unit: str = "") -> dict[str, Any]:
    names = (f"{name}{part}{unit}" for part in ("", "_low", "_high"))
    return dict(zip(names, np.round(interval, decimals), strict=True))
