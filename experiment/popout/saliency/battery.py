"""The behavioural constraints of Bruce et al. 2015, section 3.1, that still images can test.

A map is read within itself, so no verdict depends on its range, and maps saved as 8-bit pictures
will do. The margins are our choices.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from popout.analysis.density import Floats
from popout.geometry import Point
from popout.saliency.displays import CANVAS
from popout.saliency.metrics import SaliencyMap
from popout.stimuli.drawing import centre_px

SITE_REACH_DEG = 0.8
BORDER_DEG = 2.0
VISIBLE = 0.05  # the least lead that counts as popping out
DIFFERENT = 0.01  # the least difference that counts as one
ALIKE = 0.15  # the largest difference that counts as none

Readings = Mapping[str, Floats]  # for each condition, a row from ``read`` for each seed


def read(saliency: SaliencyMap, sites_deg: list[Point]) -> Floats:
    """Return the peak at each site or, with no sites, the means of the border and the interior.

    They count from the map's minimum, as shares of the highest of them.
    """
    values = saliency.values
    if sites_deg:
        reach = round(CANVAS.deg_to_px(SITE_REACH_DEG))
        centres = [centre_px(site, CANVAS.px_per_deg) for site in sites_deg]
        found = [values[y - reach : y + reach, x - reach : x + reach].max() for x, y in centres]
    else:
        band = round(CANVAS.deg_to_px(BORDER_DEG))
        inner = np.zeros(values.shape, bool)
        inner[band:-band, band:-band] = True
        found = [values.mean(where=part, dtype=float) for part in (~inner, inner)]
    heights = np.array(found, float) - saliency.low
    varies = saliency.low < saliency.high and heights.max() > 0
    return heights / heights.max() if varies else np.zeros(len(found))


class Check(NamedTuple):
    """A claim that holds if the 95 % interval of an effect over the seeds is within limits."""

    claim: str
    effects: Floats
    above: float = -math.inf
    below: float = math.inf

    def row(self) -> dict[str, Any]:
        count = len(self.effects)
        mean, sd = float(self.effects.mean()), float(self.effects.std(ddof=1))
        margin = float(special.stdtrit(count - 1, 0.975)) * sd / math.sqrt(count)
        return {
            "claim": self.claim,
            "effect": mean,
            "low": mean - margin,
            "high": mean + margin,
            "cohens_d": mean / sd if sd > 1e-6 else math.nan,
            "seeds": count,
            "must_be_above": self.above if math.isfinite(self.above) else math.nan,
            "must_be_below": self.below if math.isfinite(self.below) else math.nan,
            "holds": self.above < mean - margin and mean + margin < self.below,
        }


@dataclass(frozen=True)
class Constraint:
    """It passes if all of its checks hold."""

    name: str
    title: str
    checks: Callable[[Readings], list[Check]]


CONSTRAINTS: list[Constraint] = []
_Rule = Callable[[Readings], list[Check]]


def _constraint(title: str) -> Callable[[_Rule], _Rule]:
    def register(checks: _Rule) -> _Rule:
        CONSTRAINTS.append(Constraint(checks.__name__, title, checks))
        return checks

    return register


def judge(readings: Readings) -> list[dict[str, Any]]:
    """Return a row for each check, with the verdict on its constraint in ``passed``."""
    rows = []
    for constraint in CONSTRAINTS:
        checks = [check.row() for check in constraint.checks(readings)]
        passed = all(check["holds"] for check in checks)
        rows += [
            {"constraint": constraint.name, "passed": passed, "check": n, **check}
            for n, check in enumerate(checks, 1)
        ]
    return rows


def _lead(readings: Readings, condition: str) -> Floats:
    """How far the target is ahead of the best of its three mirror images, from -1 to 1."""
    sites = readings[condition]
    lead: Floats = sites[:, 0] - sites[:, 1:].max(axis=1)
    return lead


def _pops_out(readings: Readings, condition: str) -> Check:
    return Check(f"{condition} pops out", _lead(readings, condition), above=VISIBLE)


def _beats(readings: Readings, easy: str, hard: str) -> list[Check]:
    gain = _lead(readings, easy) - _lead(readings, hard)
    return [Check(f"{easy} beats {hard}", gain, above=DIFFERENT), _pops_out(readings, easy)]


@_constraint("Features pop out and conjunctions do not")
def conjunction(readings: Readings) -> list[Check]:
    features = "red-among-green", "upright-among-flat"
    weaker = np.minimum(*(_lead(readings, feature) for feature in features))
    spare = weaker / 2 - _lead(readings, "conjunction")
    return [
        Check("conjunction leads by under half as much as either feature", spare, above=DIFFERENT),
        *(_pops_out(readings, feature) for feature in features),
    ]


@_constraint("Red among green equals green among red")
def colour_symmetry(readings: Readings) -> list[Check]:
    pair = "red-among-green", "green-among-red"
    gap = _lead(readings, pair[0]) - _lead(readings, pair[1])
    return [
        Check("red and green lead alike", gap, above=-ALIKE, below=ALIKE),
        *(_pops_out(readings, condition) for condition in pair),
    ]


@_constraint("Saliency rises with contrast and saturates")
def saturation(readings: Readings) -> list[Check]:
    low, middle, high, _ = readings["three-tilts"].T
    slowing = (middle - low) / 2 - abs(high - middle)
    return [
        Check("a tilt of 50° beats one of 10°", middle - low, above=VISIBLE),
        Check("from 50° to 90° changes under half as much", slowing, above=DIFFERENT),
    ]


@_constraint("Varied distractors lower saliency")
def heterogeneity(readings: Readings) -> list[Check]:
    return _beats(readings, "uniform-distractors", "varied-distractors")


@_constraint("Two features add less than their sum")
def subadditivity(readings: Readings) -> list[Check]:
    sites = readings["two-features"]
    tilt, brightness, both = (sites[:, :3] - sites[:, 3:]).T
    return [
        Check("both gain less than the sum", tilt + brightness - both, above=DIFFERENT),
        Check("both gain more than either", both - np.maximum(tilt, brightness), above=DIFFERENT),
        Check("tilt alone gains", tilt, above=VISIBLE),
        Check("brightness alone gains", brightness, above=VISIBLE),
    ]


@_constraint("Close spacing raises orientation contrast")
def spacing(readings: Readings) -> list[Check]:
    return _beats(readings, "dense", "sparse")


@_constraint("Presence beats absence")
def presence(readings: Readings) -> list[Check]:
    return _beats(readings, "plus-among-minus", "minus-among-plus")


@_constraint("Tilted among upright beats the reverse")
def tilt_asymmetry(readings: Readings) -> list[Check]:
    return _beats(readings, "tilted-among-upright", "upright-among-tilted")


@_constraint("The threshold follows Weber's law")
def weber(readings: Readings) -> list[Check]:
    """Among bars twice as long, the step in length that leads as much must be twice as large.

    Read in log step between the same step and the same ratio, the exponent must be 0.5 to 1.5.
    """
    base, step, ratio = (_lead(readings, c) for c in ("short-base", "same-step", "same-ratio"))
    octave = ratio - step
    return [
        Check("the exponent is above 0.5", base - step - 0.5 * octave, above=0),
        Check("the exponent is below 1.5", step + 1.5 * octave - base, above=0),
        Check("same-ratio beats same-step", octave, above=DIFFERENT),
        _pops_out(readings, "short-base"),
    ]


@_constraint("A uniform texture has no salient border")
def border(readings: Readings) -> list[Check]:
    edge, interior = readings["texture"].T
    return [Check("the border does not lead the interior", edge - interior, below=ALIKE)]
