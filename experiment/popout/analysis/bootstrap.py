"""Estimates with 95 % intervals, bootstrapped over participants.

A resample is a count for each participant, so every statistic is a product of those counts with
sums taken once. The interval is the estimate plus or minus Student's t times the resamples'
standard error: unlike their percentiles, it keeps its coverage in a pilot of four.
"""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special  # scipy.stats would add half a second to every report

from popout.analysis.density import saliency_index

RESAMPLES = 2000
FEWEST_PARTICIPANTS = 3
_FEWEST_RANKS = 5  # with fewer, even a perfect order is likely by chance
_MEDIAN_STEPS = 512  # a resample's median is one of this many order statistics

Floats = NDArray[np.float64]
Bounds = tuple[float, float]
ANY: Bounds = -math.inf, math.inf
POSITIVE: Bounds = 0, math.inf
SHARE: Bounds = 0, 1


class Estimate(NamedTuple):
    """NaN is what cannot be computed."""

    estimate: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    n: int = 0
    participants: int = 0


class Sample:
    """The rows that have every value. ``everyone`` has a number for each row's participant."""

    def __init__(self, everyone: NDArray[np.intp], *columns: Floats) -> None:
        values = np.array(columns)
        self.kept = np.isfinite(values).all(axis=0)
        self.values: Floats = values[:, self.kept]
        people, self.person = np.unique(everyone[self.kept], return_inverse=True)
        self.n, self.participants = len(self.person), len(people)

    @classmethod
    def of(cls, rows: pd.DataFrame, *columns: str) -> "Sample":
        """Take columns from a table that also has ``participant``."""
        return cls(rows["participant"].factorize()[0], *(_floats(rows[name]) for name in columns))

    def sums(self, values: Floats | None = None) -> Floats:
        """Return each participant's sum of ``values``, or their number of rows."""
        return np.bincount(self.person, values, self.participants).astype(float)

    def sums_by(self, group: NDArray[np.intp], values: Floats | None = None) -> Floats:
        """The same, with a column for each group."""
        groups = group.max() + 1
        sums = np.bincount(self.person * groups + group, values, self.participants * groups)
        return sums.reshape(-1, groups).astype(float)

    def resampled(self, sums: Floats) -> Floats:
        """Total the participants' sums: in row 0 as they are, then once for each resample."""
        return _draws(self.participants)[0] @ sums

    def estimate(self, resampled: Floats, bounds: Bounds = ANY) -> Estimate:
        value, others = float(resampled[0]), resampled[1:][np.isfinite(resampled[1:])]
        if not math.isfinite(value):
            return Estimate(n=self.n, participants=self.participants)
        reach = _draws(self.participants)[1] * others.std() if len(others) else math.nan
        low, high = np.clip([value - reach, value + reach], *bounds).tolist()
        return Estimate(value, low, high, self.n, self.participants)


@lru_cache(maxsize=16)
def _draws(people: int) -> tuple[Floats, float]:
    """Return the counts, and how many standard errors an interval reaches to each side."""
    as_they_are = np.ones((1, people))
    if people < FEWEST_PARTICIPANTS:
        return as_they_are, math.nan
    counts = np.random.default_rng(2019).multinomial(people, [1 / people] * people, RESAMPLES)
    reach = special.stdtrit(people - 1, 0.975) * math.sqrt(people / (people - 1))
    return np.vstack([as_they_are, counts]), reach


def centred_ranks(values: Floats) -> Floats:
    """Return the ranks less their mean. Ties share their mean rank.

    >>> centred_ranks(np.array([7.0, 3.0, 7.0])).tolist()
    [0.5, -1.0, 0.5]
    """
    ranks: Floats = pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2
    return ranks


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 1e-12, below, np.nan))


def mean(rows: pd.DataFrame, column: str, bounds: Bounds = ANY) -> Estimate:
    return _mean(Sample.of(rows, column), bounds)


def group_means(
    rows: pd.DataFrame, by: list[str], columns: Mapping[str, Bounds]
) -> Iterator[tuple[tuple[Any, ...], str, Estimate]]:
    """Yield each group's key, a column and its ``mean``, for the columns that have values there."""
    everyone = rows["participant"].factorize()[0]
    values = {name: _floats(rows[name]) for name in columns}
    positions = pd.Series(np.arange(len(rows)), rows.index)
    for key, group in positions.groupby([rows[name] for name in by], dropna=False):
        chosen = group.to_numpy()
        for name, bounds in columns.items():
            if (sample := Sample(everyone[chosen], values[name][chosen])).n:
                yield key, name, _mean(sample, bounds)


def _floats(column: pd.Series) -> Floats:
    values: Floats = column.to_numpy(float, na_value=np.nan)
    return values


def _mean(sample: Sample, bounds: Bounds) -> Estimate:
    total, count = sample.resampled(sample.sums(sample.values[0])), sample.resampled(sample.sums())
    return sample.estimate(_ratio(total, count), bounds)


def median(rows: pd.DataFrame, column: str, bounds: Bounds = ANY) -> Estimate:
    sample = Sample.of(rows, column)
    if not sample.n:
        return Estimate()
    (values,) = sample.values
    steps = np.unique(np.sort(values)[np.linspace(0, sample.n - 1, _MEDIAN_STEPS).astype(int)])
    up_to = sample.resampled(sample.sums_by(steps.searchsorted(values)).cumsum(axis=1))
    half = up_to[:, -1:] / 2
    medians = (steps[(up_to >= half).argmax(axis=1)] + steps[(up_to > half).argmax(axis=1)]) / 2
    medians[0] = np.median(values)
    return sample.estimate(medians, bounds)


def slope(rows: pd.DataFrame, x_column: str, y_column: str) -> Estimate:
    """Return the least-squares slope, with an intercept for each participant."""
    sample = Sample.of(rows, x_column, y_column)
    x, y = sample.values
    x = x - (sample.sums(x) / sample.sums())[sample.person]
    xy, xx = (sample.resampled(sample.sums(x * other)) for other in (y, x))
    return sample.estimate(_ratio(xy, xx))


def rank_correlation(rows: pd.DataFrame, x_column: str, y_column: str) -> Estimate:
    """Return Spearman's rho. The resamples keep the ranks of the whole sample."""
    sample = Sample.of(rows, x_column, y_column)
    if sample.n < _FEWEST_RANKS:
        return Estimate(n=sample.n, participants=sample.participants)
    x, y = map(centred_ranks, sample.values)
    n, sx, sy, xx, yy, xy = (
        sample.resampled(sample.sums(values)) for values in (None, x, y, x * x, y * y, x * y)
    )
    spread = np.sqrt(np.maximum((n * xx - sx**2) * (n * yy - sy**2), 0))
    return sample.estimate(_ratio(n * xy - sx * sy, spread).clip(-1, 1), (-1, 1))


def median_image_index(trials: pd.DataFrame) -> Estimate:
    """Return the median over images of ``si_published``, each from everyone's density map."""
    columns = "weight_inside", "weight_outside", "mask_px", "image_px", "si_published"
    sample = Sample.of(trials, *columns)
    if not sample.n:
        return Estimate()
    _, first, image = np.unique(
        trials["image"].factorize()[0][sample.kept], return_index=True, return_inverse=True
    )
    inside, outside = (sample.resampled(sample.sums_by(image, w)) for w in sample.values[:2])
    index = saliency_index(inside, outside, *sample.values[2:4, first]).si_published
    medians = pd.DataFrame(index).median(axis=1).to_numpy()
    return sample.estimate(medians)._replace(n=len(first))
