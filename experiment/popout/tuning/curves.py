"""The probability of finding a target, and the time it takes, against contrast.

Contrast is scaled to run from 0 (the hardest tested) to 1 (the easiest). Each fit is a set of
draws from its posterior, worked out on a grid: a pilot has few trials and often no overlap between
hits and misses, where maximum likelihood gives no interval at all. The draws are seeded.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

DRAWS = 2000
# The priors are flat over these grids.
_THRESHOLDS = np.linspace(-0.5, 1.5, 201)
_SPREADS = np.geomspace(0.015, 0.4, 12)
_LAPSES = np.array([0.005, 0.02, 0.04, 0.08])
_KNEES = np.linspace(0.05, 1, 20)


class Interval(NamedTuple):
    """A median with its central 95 %."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Interval":
        return cls(*np.percentile(draws, [50, 2.5, 97.5]).tolist())


class FindingCurve(NamedTuple):
    """A logistic curve from 0 to 1 - lapse, which is at half its height at the threshold."""

    threshold: Floats
    spread: Floats
    lapse: Floats

    def at(self, contrast: ArrayLike) -> Floats:
        """Return probabilities, by contrast and draw."""
        above = np.asarray(contrast, float)[:, None] - self.threshold
        return np.asarray((1 - self.lapse) / (1 + np.exp(np.minimum(-above / self.spread, 30))))


class TimeCurve(NamedTuple):
    """The logarithm of time runs straight up to a knee, and is level from there on."""

    level: Floats
    slope: Floats
    knee: Floats

    def at(self, contrast: ArrayLike) -> Floats:
        """Return median times in ms, by contrast and draw."""
        short = np.maximum(self.knee - np.asarray(contrast, float)[:, None], 0)
        return np.asarray(np.exp(np.minimum(self.level + self.slope * short, 15)))


def fit_finding(contrast: ArrayLike, found: ArrayLike) -> FindingCurve:
    """Fit one outcome per trial.

    >>> curve = fit_finding([0, 0.25, 0.5, 0.75, 1] * 8, [0, 0, 1, 1, 1] * 8)
    >>> _, low, high = Interval.of(curve.threshold)
    >>> 0.25 < low < high < 0.5
    True
    """
    levels, level = np.unique(np.asarray(contrast, float), return_inverse=True)
    hits, trials = np.bincount(level, np.asarray(found, float)), np.bincount(level)
    grid = FindingCurve(*(axis.ravel() for axis in np.meshgrid(_THRESHOLDS, _SPREADS, _LAPSES)))
    chance = np.maximum(grid.at(levels), 0.002)  # even an unseen target is hit now and then
    log_likelihood = hits @ np.log(chance) + (trials - hits) @ np.log1p(-chance)
    rng = np.random.default_rng(0)
    drawn = _draw(rng, log_likelihood)
    within_cell = rng.uniform(-0.5, 0.5, DRAWS) * (_THRESHOLDS[1] - _THRESHOLDS[0])
    lapse = grid.lapse[drawn] * rng.uniform(0.7, 1.3, DRAWS)  # so that quantiles have no steps
    return FindingCurve(grid.threshold[drawn] + within_cell, grid.spread[drawn], lapse)


def fit_time(contrast: ArrayLike, time_ms: ArrayLike) -> TimeCurve | None:
    """Fit the times of the targets that were found; None for under six, or for one contrast."""
    x, y = np.asarray(contrast, float), np.log(np.maximum(np.asarray(time_ms, float), 100))
    if len(x) < 6 or np.ptp(x) == 0:
        return None
    knees = x.min() + _KNEES * np.ptp(x)
    knees = knees[knees >= np.unique(x)[1] - 1e-9]  # an earlier knee fits no differently
    short = np.maximum(knees[:, None] - x, 0)
    centred = short - short.mean(axis=1, keepdims=True)
    squares = (centred**2).sum(axis=1)
    slopes = centred @ y / squares
    residual = np.maximum(((y - y.mean() - slopes[:, None] * centred) ** 2).sum(axis=1), 1e-9)
    rng = np.random.default_rng(0)
    log_posterior = -(len(x) - 2) / 2 * np.log(residual)
    log_posterior[-1] += np.log(len(knees))  # beforehand, no knee is as likely as any knee at all
    drawn = _draw(rng, log_posterior)
    sd = np.sqrt(residual[drawn] / rng.chisquare(len(x) - 2, DRAWS))
    slope = rng.normal(slopes[drawn], sd / np.sqrt(squares[drawn]))
    level = rng.normal(y.mean(), sd / np.sqrt(len(x))) - slope * short.mean(axis=1)[drawn]
    return TimeCurve(level, slope, knees[drawn])


def _draw(rng: np.random.Generator, log_likelihood: Floats) -> NDArray[np.int64]:
    weights = np.exp(log_likelihood - log_likelihood.max())
    return rng.choice(len(weights), DRAWS, p=weights / weights.sum())
