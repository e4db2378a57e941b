import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plain_metrics import plain_density
from popout.analysis.density import density_map, mask_weights, saliency_index


def scattered(count, shape, seed=0):
    return np.random.default_rng(seed).random((count, 2)) * shape[::-1]


@given(
    st.sampled_from([1, 7, 2000, 2001, 5000]),
    st.tuples(st.integers(1, 200), st.integers(1, 200)),
    st.sampled_from([0, 0.1, 0.5, 3.3, 12, 150]),
)
def test_the_density_map_is_scipys_in_every_pixel(count, shape, sigma_px):
    fixations = scattered(count, shape)
    expected = plain_density(fixations, shape, sigma_px)
    np.testing.assert_allclose(density_map(fixations, shape, sigma_px), expected, rtol=1e-5)


def test_fixations_off_the_image_count_for_nothing():
    off = [(-0.5, 3), (30, 3), (3, 20), (np.nan, 3)]
    alone = density_map([(5, 5)], (20, 30), 2)
    assert np.array_equal(density_map([*off, (5, 5)], (20, 30), 2), alone)
    assert not density_map(off, (20, 30), 2).any()
    assert not np.any(mask_weights(np.eye(20, 30), off, 2))


@pytest.mark.parametrize("centre", [(100, 70), (0, 0), (195, 80)])
def test_the_index_of_any_group_is_that_of_its_full_density_map(centre):
    shape = 160, 200
    y, x = np.indices(shape)
    mask = np.hypot(x - centre[0], y - centre[1]) < 25
    fixations = scattered(300, shape)
    inside, outside = mask_weights(mask * np.uint8(255), fixations, 8)
    for group in (slice(None), slice(3), slice(None, None, 7)):
        density = plain_density(fixations[group], shape, 8)
        target, rest = density[mask].mean(), density[~mask].mean()
        base = (1 - target) / (mask.size - 1)
        index = saliency_index(inside[group].sum(), outside[group].sum(), mask.sum(), mask.size)
        assert index.si == pytest.approx((target - rest) / rest, rel=1e-9)
        assert index.si_published == pytest.approx((target - base) / (base + 0.001), rel=1e-9)


def test_the_index_is_missing_without_a_mask_a_fixation_or_a_background():
    mask = np.zeros((100, 100))
    assert np.isnan(saliency_index(*mask_weights(mask, [(50, 50)], 3), 0, mask.size)).all()
    assert np.isnan(saliency_index(0, 0, 10, 100)).all()
    assert mask_weights(mask, [], 3).inside.shape == (0,)
    mask[20:80, 20:80] = 1
    index = saliency_index(*mask_weights(mask, [(50, 50)], 3), mask.sum(), mask.size)
    assert np.isnan(index.si) and index.si_published > 0
