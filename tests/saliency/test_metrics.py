import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from plain_metrics import example, plain_auc, plain_distribution, plain_scores
from popout import score_map
from popout.errors import InputError
from popout.saliency.classic import centre_bias
from popout.saliency.metrics import SaliencyMap, earth_movers_distance

KINDS = [
    *("smooth", "negative", "ties", "zeros", "single", "offset", "single offset", "tiny"),
    *("peaked", "binary", "constant", "constant below zero", "empty"),
]
# From pysaliency 0.2.22, through benchmarks/bench_saliency.py: pysaliency(*example(kind), 3).
PYSALIENCY = {
    "smooth": (0.458252, 0.46495, -0.1376573, -0.0744949, 0.949478, 0.4642173),
    "negative": (0.458252, 0.46495, -0.0752745, -0.0211243, 0.6329281, 0.5529323),
    "ties": (0.4518066, 0.452, -0.1150848, -0.0117786, 0.7140907, 0.5544593),
    "zeros": (0.4555339, 0.466775, -0.1412014, -0.0807207, 16.76999, 0.3039088),
    "empty": (0.5, 0.5, 0.0, 0.0, 0.5836014, 0.5646713),
}


@pytest.mark.parametrize("shape", [(48, 64), (300, 401)])
@pytest.mark.parametrize("kind", KINDS)
def test_score_map_equals_the_plain_definitions(kind, shape):
    case = example(kind, shape)
    before = case[0].copy()
    assert score_map(*case, 3) == pytest.approx(plain_scores(*case, 3), abs=1e-5, rel=0)
    assert np.array_equal(case[0], before)


@pytest.mark.parametrize("kind", PYSALIENCY)
def test_score_map_agrees_with_pysaliency(kind):
    assert tuple(score_map(*example(kind), 3).values()) == pytest.approx(PYSALIENCY[kind], abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_spearman_precision_and_the_index_equal_their_definitions(kind):
    values, reference = example(kind)[0].astype(float), example("ties", seed=1)[0]
    saliency, flat, mask = SaliencyMap(example(kind)[0]), values.ravel(), reference.ravel() > 4
    spearman = stats.spearmanr(flat, reference.ravel()).statistic if np.ptp(flat) else 0
    assert saliency.spearman(SaliencyMap(reference)) == pytest.approx(spearman, abs=1e-5)
    precisions = [mask[flat >= level].mean() for level in np.sort(flat[mask])[::-1]]
    assert saliency.precision_at(np.flatnonzero(mask)) == pytest.approx(precisions, abs=1e-9)
    shares = plain_distribution(flat)
    si = shares[mask].mean() / shares[~mask].mean() - 1
    assert saliency.index_in(np.flatnonzero(mask))["si"] == pytest.approx(si, abs=1e-5, rel=1e-5)


@given(st.sampled_from([32, 64]), st.data())
def test_auc_is_exact_for_any_numbers(width, data):
    numbers = st.floats(-(2.0**30), 2.0**30, width=width) | st.sampled_from([0.0, -0.0, 1.0])
    values = data.draw(arrays(f"float{width}", (6, 20), elements=numbers))
    pixels, others = (data.draw(arrays(int, n, elements=st.integers(0, 119))) for n in (9, 30))
    saliency, flat = SaliencyMap(values), values.ravel()
    assert saliency.auc_at(pixels).mean() == pytest.approx(plain_auc(flat[pixels], flat))
    shuffled = plain_auc(flat[pixels], flat[others])
    assert saliency.auc_at(pixels, others).mean() == pytest.approx(shuffled)


@pytest.mark.parametrize("kind", ["smooth", "ties", "zeros", "constant", "empty"])
def test_earth_movers_distance_is_scipys(kind):
    pytest.importorskip("ot")
    first, second = (
        SaliencyMap(example(k, seed=seed)[0][::8, ::8]).distribution()
        for seed, k in enumerate((kind, "zeros"))
    )
    cells = np.indices(first.shape).reshape(2, -1).T * (2, 3)
    weights = (each.ravel().astype(float) for each in (first, second))
    expected = stats.wasserstein_distance_nd(cells, cells, *weights)
    assert earth_movers_distance(first, second, (2, 3)) == pytest.approx(expected, abs=1e-5)
    assert earth_movers_distance(first, first, (2, 3)) == 0


def test_centre_bias_wins_on_auc_and_gains_nothing_on_shuffled_auc():
    _, fixations, others = example("empty", (256, 320), 3000, 20_000)
    scores = score_map(centre_bias(np.zeros((256, 320, 3))), fixations, others, 10)
    assert scores["auc"] > 0.7
    assert scores["shuffled_auc"] == pytest.approx(0.5, abs=0.02)


def test_with_no_other_fixations_only_shuffled_auc_is_missing():
    scores = score_map(np.eye(4), [(1, 1)], [], 1)
    assert [name for name, value in scores.items() if np.isnan(value)] == ["shuffled_auc"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"saliency": [[0, 1], [np.nan, 1]]}, "NaN or infinity in 1 of its pixels.*x = 0, y = 1"),
        ({"saliency": [[0, np.inf]]}, "NaN or infinity"),
        ({"saliency": np.zeros((4, 4, 3))}, r"\(4, 4, 3\)"),
        ({"saliency": np.zeros((0, 4))}, "shape"),
        ({"saliency": None}, "NoneType"),
        ({"saliency": [[1, 2], [3]]}, "not an array"),
        ({"saliency": np.ma.masked_equal(np.eye(4), 1)}, "masked"),
        ({"fixations_xy": []}, "empty"),
        ({"fixations_xy": [(1, 1), (4, 0)]}, "outside the map of 4 x 4.*row 1: x = 4"),
        ({"fixations_xy": [(-0.5, 1)]}, "outside"),
        ({"fixations_xy": np.ones((2, 3))}, r"\(n, 2\)"),
        ({"other_fixations_xy": [(np.nan, 1)]}, "other_fixations_xy.*NaN"),
        ({"sigma_px": -1}, "sigma_px"),
        ({"sigma_px": np.nan}, "sigma_px"),
        ({"sigma_px": "40"}, "sigma_px"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {
        "saliency": np.eye(4),
        "fixations_xy": [(0, 0)],
        "other_fixations_xy": [],
        "sigma_px": 1,
    }
    with pytest.raises(InputError, match=message):
        score_map(**good | change)


def test_score_map_imports_nothing_heavy():
    code = "import sys; from popout import score_map; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {"scipy", "pandas", "cv2", "matplotlib", "psychopy"} & set(loaded)


def test_fixations_may_be_a_table_with_nullable_columns():
    saliency, points = np.arange(12).reshape(3, 4), [(1, 2), (3, 0)]
    table = pd.DataFrame(points, dtype="Int64")
    assert score_map(saliency, table, table, 1) == score_map(saliency, points, points, 1)
