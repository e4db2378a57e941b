"""One statistic each: an estimate, or one of the paper's tests, beside its published value."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from popout.analysis import bootstrap
from popout.analysis.bootstrap import FEWEST_PARTICIPANTS, Estimate, Sample, centred_ranks
from popout.analysis.published import PUBLISHED, Published

#: With fewer pairs, no signed-rank test can reach p < .05.
FEWEST_PAIRS = 6
_FEWEST_FOR_NORMALITY = 5


@dataclass(frozen=True)
class Finding:
    key: str
    measure: str
    value: Estimate = field(default_factory=Estimate)
    unit: str = ""
    test: str = ""
    statistic: float = math.nan
    p: float = math.nan
    problem: str = ""  # why the test cannot be computed, or how to read it

    @property
    def published(self) -> Published:
        return PUBLISHED.get(self.key, Published())

    @property
    def note(self) -> str:
        if not self.value.n:
            return "Cannot be computed: no trial has this measure."
        if math.isnan(self.value.estimate) and math.isnan(self.statistic):
            return self.problem or "Cannot be computed: too few different values."
        return self.problem

    def row(self) -> dict[str, Any]:
        published = self.published
        return {
            "key": self.key,
            "measure": self.measure,
            "unit": self.unit or None,
            **self.value._asdict(),
            "test": self.test or None,
            "statistic": self.statistic,
            "p": self.p,
            "note": self.note or None,
            "published": published.value,
            "published_statistic": published.statistic,
            "published_p": published.p,
            "published_remark": published.remark or None,
        }


def spearman(key: str, measure: str, rows: pd.DataFrame, x: str, y: str) -> Finding:
    value = bootstrap.rank_correlation(rows, x, y)
    rho, freedom = value.estimate, value.n - 2
    t = abs(rho) * math.sqrt(freedom / max(1 - rho**2, 1e-300)) if freedom > 0 else math.nan
    # The t approximation fails near 1, where p is the chance of the two perfect orders.
    p = np.maximum(2 * special.stdtr(freedom, -t), 2 * math.exp(-math.lgamma(value.n + 1)))
    return Finding(key, measure, value, "", "Spearman", p=float(p))


def kruskal(key: str, measure: str, rows: pd.DataFrame, column: str, by: str) -> Finding:
    rows = rows[rows[column].notna()]
    group, names = rows[by].factorize(use_na_sentinel=False)
    people = rows["participant"].nunique() if "participant" in rows else 0
    about = key, measure, Estimate(n=len(rows), participants=people), "", "Kruskal-Wallis"
    if len(names) < 2 or rows[column].nunique() < 2:
        return Finding(*about, problem="Cannot be computed: it needs two groups that differ.")
    ranks = centred_ranks(rows[column].to_numpy(float))
    h = (np.bincount(group, ranks) ** 2 / np.bincount(group)).sum() / ranks.var(ddof=1)
    return Finding(*about, h, special.chdtrc(len(names) - 1, h))


def wilcoxon(key: str, measure: str, differences: pd.Series, unit: str) -> Finding:
    """Test one difference per participant. Z has the differences' sign."""
    rows = differences.dropna().rename("difference").reset_index()
    about = key, measure, bootstrap.mean(rows, "difference"), unit, "Wilcoxon"
    signed = rows["difference"].to_numpy(float)
    signed = signed[signed != 0]
    if len(signed) < FEWEST_PAIRS:
        problem = f"No test: it needs {FEWEST_PAIRS} participants with a difference."
        return Finding(*about, problem=problem)
    ranks = centred_ranks(abs(signed)) + (len(signed) + 1) / 2
    z = np.sign(signed) @ ranks / np.linalg.norm(ranks)
    return Finding(*about, z, 2 * special.ndtr(-abs(z)))


def lilliefors(key: str, measure: str, rows: pd.DataFrame, column: str) -> Finding:
    """Test for normality, with the p of Dallal and Wilkinson (1986), which holds up to 0.1."""
    sample = Sample.of(rows, column)
    (values,), n = sample.values, sample.n
    about = key, measure, Estimate(n=n, participants=sample.participants), "", "Lilliefors"
    if n < _FEWEST_FOR_NORMALITY or not np.ptp(values):
        return Finding(*about)
    normal = special.ndtr((np.sort(values) - values.mean()) / values.std(ddof=1))
    distance = abs(normal - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    d, n = (distance * (n / 100) ** 0.49, 100) if n > 100 else (distance, n)
    size = n + 2.78019
    p = math.exp(
        -7.01256 * d**2 * size
        + 2.99587 * d * math.sqrt(size)
        - 0.122119
        + 0.974598 / math.sqrt(n)
        + 1.67997 / n
    )
    if p > 0.1:
        return Finding(*about, distance, problem="p is above 0.1.")
    return Finding(*about, distance, p)


def limits(participants: int) -> list[str]:
    """Say what a small study cannot give."""
    needs = (("Confidence intervals", FEWEST_PARTICIPANTS), ("Wilcoxon tests", FEWEST_PAIRS))
    return [
        f"{what} cannot be computed: they need {fewest} participants."
        for what, fewest in needs
        if participants < fewest
    ]
