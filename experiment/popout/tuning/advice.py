"""Choose a setting of the trigger, and say why."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from popout.tuning.accuracy import Accuracy
from popout.tuning.trigger import Setting, Tally

MIN_TARGETS = 60  # with no error in this many, the true rate is below 5 % (the rule of three)
TOLERABLE_SHARE = 0.05
SLACK_SHARE = 0.01  # of the trials: settings this close in errors are taken to be equally good
_STEPS = 200, 0.25, 40, 350, 0.1  # changes of each part of a setting that count as equally large
_WORDS = (
    "a dwell of {} ms",
    "a margin of {} deg",
    "flicker up to {} ms",
    "blinks up to {} ms",
    "an inside share of {}",
)


class TriggerAdvice(NamedTuple):
    sentences: list[str]
    setting: Setting | None = None  # only if it differs from the protocol's


def advise_accuracy(accuracies: Sequence[Accuracy]) -> list[str]:
    unseen = [row for row in accuracies if row.recalibrate and row.opening_error_deg is None]
    sentences = []
    if unseen:
        sentences.append(
            f"Recalibrate: the tracker did not see the eye when {_who(unseen)} was validated, "
            "so the advice leaves those sessions out."
        )
    if measured := [row for row in accuracies if row.offset_deg is not None and row not in unseen]:
        sentences += _against_margin(measured)
    return sentences or ["Nothing was validated, so accuracy cannot be compared with the margin."]


def _who(rows: Iterable[Accuracy]) -> str:
    names = list(dict.fromkeys(row.participant for row in rows))
    return ", ".join(names[:6]) + " and others" * (len(names) > 6)


def _against_margin(accuracies: Sequence[Accuracy]) -> list[str]:
    measured = [(row, _error_deg(row)) for row in accuracies]
    poor = [(row, error_deg) for row, error_deg in measured if row.recalibrate]
    worst, error_deg = max(poor or measured, key=lambda pair: pair[1])
    if not poor:
        return [
            f"The mean error was at most {error_deg:.2f} deg, against a margin of "
            f"{worst.margin_deg:g} deg."
        ]
    who = _who(row for row, _ in poor)
    sentences = [
        f"Recalibrate: in {len(poor)} of {len(accuracies)} sessions ({who}) the tracker was off by "
        f"up to {error_deg:.2f} deg, against a margin of {worst.margin_deg:g} deg. "
        f"Of that, {worst.offset_deg:.2f} deg is a constant offset."
    ]
    if (worst.opening_error_deg or error_deg) < error_deg / 2:
        sentences.append("The error grew during the session, so recalibrate between blocks.")
    sentences.append(
        "A wider margin would only hide the error: every fixation would still be misplaced. "
        "These sessions are in the trigger's table, but the advice leaves them out."
    )
    return sentences


def _error_deg(row: Accuracy) -> float:
    return max(row.opening_error_deg or 0, row.closing_error_deg or 0)


def advise_trigger(tallies: Mapping[Setting, Tally], current: Setting) -> TriggerAdvice:
    """Keep the protocol's setting unless another clearly makes fewer errors.

    A true find that a setting cannot be shown to make counts against it as an error.
    """
    counts = tallies[current].counts
    targets = counts["found"] + counts["not_found"] + counts["cannot_tell"] - counts["no_target"]
    if targets < MIN_TARGETS:
        return TriggerAdvice(
            [
                f"Too little data. It takes {MIN_TARGETS} well-calibrated searches for a target. "
                f"Record {MIN_TARGETS - targets} more before you change the trigger."
            ]
        )
    cost = {
        s: tally.errors + tally.counts["unproven"] for s, tally in tallies.items() if None not in s
    }
    slack = SLACK_SHARE * targets
    good = [setting for setting in cost if cost[setting] <= min(cost.values()) + slack]
    best = min(good, key=lambda setting: (_distance(setting, current), cost[setting]))
    now = f"In {targets} searches for a target: {_errors(tallies[current])}."
    # Two standard errors of the difference between two counts.
    if cost[current] - cost[best] > 2 * math.sqrt(cost[current] + cost[best]):
        change = f"Change to {_describe(best, current)}: {_errors(tallies[best])}."
        return TriggerAdvice([f"The protocol has {_describe(current)}.", now, change], best)

    if cost[current] > TOLERABLE_SHARE * targets:
        again = (
            "That is too many, but no setting tried is clearly better. Try a wider grid, or pilot "
            "with --set hold_after_trigger_ms=1000 so that stricter settings can be judged."
        )
        return TriggerAdvice([f"The protocol has {_describe(current)}.", now, again])

    sentences = [f"Keep {_describe(current)}.", now]
    shorter = [s for s in cost if s[1:] == current[1:] and cost[s] <= cost[current]]
    if (shortest := min(shorter)) != current:
        sentences.append(
            f"To save time you could use {_describe(shortest, current)}: "
            f"{_errors(tallies[shortest])}."
        )
    return TriggerAdvice(sentences)


def _distance(one: Setting, other: Setting) -> float:
    parts = zip(one, other, _STEPS, strict=True)
    return sum(abs((a or 0) - (b or 0)) / step for a, b, step in parts)


def _describe(setting: Setting, against: Setting | None = None) -> str:
    """Name the dwell and the margin, or else what differs from another setting."""
    named = [i for i in range(len(setting)) if (setting[i] != against[i] if against else i < 2)]
    return " and ".join(_WORDS[i].format(f"{setting[i]:g}") for i in named)


def _errors(tally: Tally) -> str:
    counts = tally.counts
    text = (
        f"failed looks {counts['failed_looks']}, triggers in passing {counts['passing_triggers']}, "
        f"on a neighbour {counts['neighbour_triggers']}"
    )
    return text + f", cannot tell {counts['cannot_tell']}" * bool(counts["cannot_tell"])
