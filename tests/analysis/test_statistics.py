"""The statistics equal the libraries', and the intervals cover what they should."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors

from popout.analysis import bootstrap, findings


def people(count, trials=30, seed=0):
    """Each person has their own level and slope, around 0 and 2."""
    rng = np.random.default_rng(seed)
    person, x = np.arange(count).repeat(trials), rng.integers(-3, 4, count * trials)
    level, slope = rng.normal(0, 2, count)[person], rng.normal(2, 0.5, count)[person]
    y = level + slope * x + rng.normal(size=len(x))
    return pd.DataFrame({"participant": person.astype(str), "x": x, "y": y})


def test_estimates_and_tests_equal_the_libraries():
    rows = people(8)
    rows.loc[::7, "y"] = np.nan
    known = rows.dropna()
    assert bootstrap.mean(rows, "y").estimate == pytest.approx(known.y.mean())
    assert bootstrap.median(rows, "y").estimate == known.y.median()
    design = np.column_stack([known.x, pd.get_dummies(known.participant)]).astype(float)
    slope = np.linalg.lstsq(design, known.y)[0][0]
    assert bootstrap.slope(rows, "x", "y").estimate == pytest.approx(slope)
    ours = findings.spearman("", "", rows, "x", "y")
    expected = tuple(stats.spearmanr(known.x, known.y))
    assert (ours.value.estimate, ours.p) == pytest.approx(expected, rel=1e-6, abs=0)


def test_the_rank_tests_equal_scipys_with_ties():
    rows = people(12, 5).round({"y": 0})
    ours = findings.kruskal("", "", rows, "y", "x")
    expected = stats.kruskal(*(values for _, values in rows.groupby("x").y))
    assert (ours.statistic, ours.p) == pytest.approx(tuple(expected), rel=1e-9, abs=0)
    differences = rows.set_index("participant").y
    ours, expected = (
        findings.wilcoxon("", "", differences, ""),
        stats.wilcoxon(differences, method="approx"),
    )
    assert (-abs(ours.statistic), ours.p) == pytest.approx((expected.zstatistic, expected.pvalue))


def test_group_means_are_each_groups_mean():
    rows = people(5).assign(z=np.nan)
    found = bootstrap.group_means(rows, ["x"], dict.fromkeys("yz", bootstrap.ANY))
    assert list(found) == [(x, "y", bootstrap.mean(part, "y")) for x, part in rows.groupby(["x"])]


@pytest.mark.parametrize("n", [40, 400])
def test_lilliefors_equals_statsmodels(n):
    rows = pd.DataFrame({"participant": "a", "y": np.random.default_rng(1).exponential(size=n)})
    ours = findings.lilliefors("", "", rows, "y")
    expected = lilliefors(rows.y, pvalmethod="approx")
    assert (ours.statistic, ours.p) == pytest.approx(expected, rel=1e-6, abs=0)


def test_wilcoxons_z_has_the_sign_of_the_differences():
    differences = pd.Series(np.arange(1.0, 11), pd.Index(list("abcdefghij"), name="participant"))
    z = 27.5 / np.sqrt(10 * 11 * 21 / 24)
    assert findings.wilcoxon("", "", differences, "").statistic == pytest.approx(z)
    assert findings.wilcoxon("", "", -differences, "").statistic == pytest.approx(-z)
    assert "needs 6 participants" in findings.wilcoxon("", "", differences[:5], "").note


@pytest.mark.parametrize("count", [4, 20])
def test_intervals_cover_the_truth_19_times_in_20(count):
    covered = []
    for seed in range(200):
        rows = people(count, seed=seed)
        values = bootstrap.mean(rows, "y"), bootstrap.slope(rows, "x", "y")
        covered.append([v.ci_low < t < v.ci_high for v, t in zip(values, (0, 2), strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


@pytest.mark.parametrize(
    ("ours", "plain"),
    [
        (lambda rows: bootstrap.median(rows, "y"), lambda x, y: np.median(y)),
        (
            lambda rows: bootstrap.rank_correlation(rows, "x", "y"),
            lambda x, y: stats.spearmanr(x, y).statistic,
        ),
    ],
)
def test_the_shortcuts_give_the_width_of_a_plain_bootstrap(ours, plain):
    rows = people(25, 40)
    x, y = (rows[name].to_numpy().reshape(25, 40) for name in "xy")
    draws = np.random.default_rng(5).integers(25, size=(600, 25))
    error = np.std([plain(x[draw].ravel(), y[draw].ravel()) for draw in draws])
    value = ours(rows)
    expected = error * stats.t.ppf(0.975, 24) * np.sqrt(25 / 24)
    assert value.ci_high - value.estimate == pytest.approx(expected, rel=0.1)


def test_repeating_the_trials_does_not_narrow_an_interval():
    rows = people(6)
    once, often = (bootstrap.mean(pd.concat([rows] * times), "y") for times in (1, 10))
    assert often[:3] == pytest.approx(once[:3])


def test_a_perfect_order_of_a_few_trials_gets_its_exact_p():
    rows = pd.DataFrame({"participant": "a", "x": range(5), "y": range(5)})
    assert findings.spearman("", "", rows, "x", "y").p == pytest.approx(2 / 120)
    assert findings.spearman("", "", rows[:3], "x", "y").note.startswith("Cannot be computed")


def test_two_participants_give_no_interval():
    value = bootstrap.mean(people(2), "y")
    assert np.isfinite(value.estimate) and np.isnan(value.ci_low)
