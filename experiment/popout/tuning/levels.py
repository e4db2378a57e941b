"""Propose levels that span the range between a subtype's floor and its ceiling."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from popout.errors import InputError
from popout.stimuli.catalogue import Catalogue, Levels, levels_of
from popout.tuning.curves import Floats
from popout.tuning.difficulty import Difficulty

SET_SIZE_TYPE = 6


class LevelAdvice(NamedTuple):
    """The verdict is one of: keep, respace, by hand, too little data, no curve."""

    verdict: str
    reason: str
    current: Levels | None = None
    proposed: tuple[float, ...] | None = None
    proposed_contrasts: tuple[float, ...] | None = None


def advise_levels(difficulty: Difficulty, catalogue: Catalogue) -> LevelAdvice:
    """Move only levels that are wasted, and never beyond the contrasts that were tested."""
    if not difficulty.has_levels:
        return LevelAdvice("no curve", "Its images have fewer than three contrasts or levels.")
    if difficulty.finding is None:
        return LevelAdvice("too little data", "Fewer than three levels were shown.")
    if difficulty.more_trials:
        return LevelAdvice(
            "too little data",
            f"Trials still needed: about {difficulty.more_trials}. "
            f"Participants: {difficulty.more_participants}.",
        )
    if difficulty.entry.type == SET_SIZE_TYPE:
        return LevelAdvice("keep", "Its levels are set sizes, where a flat curve is a result.")
    marks = difficulty.marks(difficulty.contrasts)
    if np.median(difficulty.finding.at([1])) < 0.5:
        return LevelAdvice("by hand", "Even the easiest level is mostly missed. Add easier ones.")
    if marks[0] == "ceiling":
        return LevelAdvice("by hand", "Even the hardest level is at the ceiling. Add harder ones.")

    try:
        current = levels_of(catalogue, difficulty.entry.type, difficulty.entry.subtype)
    except InputError:
        return _by_hand(difficulty, "It is not in the catalogue")
    pairs = {(answer.entry.level_value, answer.contrast) for answer in difficulty.answers}
    if any(value is None for value, _ in pairs):
        return _by_hand(difficulty, "Its images were imported")
    values, contrasts = np.array(sorted(pairs)).T
    if not (_ordered(contrasts) and _ordered(np.array(current.values))):
        return _by_hand(difficulty, "Its contrast does not follow its levels in order")
    if not values[0] <= min(current.values) <= max(current.values) <= values[-1]:
        return LevelAdvice("too little data", "Not all of the catalogue's levels were shown.")

    def values_at(ranks: Floats) -> Floats:
        """Go between the catalogue's levels, so that its spacing is kept."""
        return np.asarray(np.interp(ranks, range(len(current.values)), current.values))

    now = difficulty.marks(np.interp(current.values, values, contrasts))
    # A level without contrast is the control, and stays. One more at each end pins the curve down.
    control = int(now[0] == "floor" and np.interp(current.values[0], values, contrasts) == 0)
    if now.count("floor") <= 1 + control and now.count("ceiling") <= 1:
        return LevelAdvice("keep", "No level is wasted.", current)
    ranks = np.linspace(0, len(now) - 1, 20 * (len(now) - 1) + 1).astype(np.float64)
    between = np.array(difficulty.marks(np.interp(values_at(ranks), values, contrasts)))
    first = ranks[between == "floor"].max(initial=0)
    last = ranks[between == "ceiling"].min(initial=ranks[-1])
    control *= bool(first)
    moved = len(now) - control
    if "ceiling" not in now and np.linspace(first, ranks[-1], moved)[-2:].min() < last:
        last = ranks[-1]  # the easiest level would still be alone at the top, so it stays
    spaced = values_at(np.append([0] * control, np.linspace(first, last, moved)))
    proposed = tuple(float(round(v) if current.whole else f"{v:.4g}") for v in spaced.tolist())
    if not _ordered(np.array(proposed)):
        return _by_hand(difficulty, "There is no room for as many distinct levels")
    wasted = [f"{now.count(m)} at the {m}" for m in ("floor", "ceiling") if now.count(m) > 1]
    reason = f"Of {len(now)} levels, {' and '.join(wasted)}."
    new_contrasts = tuple(np.interp(proposed, values, contrasts).tolist())
    return LevelAdvice("respace", reason, current, proposed, new_contrasts)


def _ordered(values: NDArray[Any]) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _by_hand(difficulty: Difficulty, why: str) -> LevelAdvice:
    marks = difficulty.marks(difficulty.contrasts)
    first, last = max(marks.count("floor") - 1, 0), -max(marks.count("ceiling"), 1)
    control = difficulty.contrasts[0] == 0
    if first <= control and last == -1:
        return LevelAdvice("keep", "No level is wasted.")
    span = f"{difficulty.contrasts[first]:.3g} to {difficulty.contrasts[last]:.3g}"
    return LevelAdvice("by hand", f"{why}. Choose contrasts from {span} ({difficulty.unit}).")
