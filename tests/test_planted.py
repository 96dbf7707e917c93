import numpy as np
import pytest
from scipy.stats import kurtosis

from sparseband.errors import InputError
from sparseband.planted import plant


@pytest.mark.parametrize(
    ("distribution", "excess_kurtosis"), [("gaussian", 0), ("uniform", -1.2), ("laplace", 3)]
)
def test_pools_are_isotropic_and_have_their_own_tails(distribution, excess_kurtosis):
    pool = plant(40_000, 5, 2, distribution=distribution).pool
    assert pool.dtype == np.float32
    np.testing.assert_allclose(pool.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(pool.T), np.eye(5), atol=0.05)
    assert kurtosis(pool, axis=None) == pytest.approx(excess_kurtosis, abs=0.3)


def test_the_halfspace_is_sparse_and_depends_on_the_seed_alone():
    weights = plant(10, 50, 7, seed=1).weights
    assert np.count_nonzero(weights) == 7
    assert np.linalg.norm(weights) == pytest.approx(1)
    np.testing.assert_array_equal(plant(99, 50, 7, distribution="laplace", seed=1).weights, weights)
    assert not np.array_equal(plant(10, 50, 7, seed=2).weights, weights)


def test_error_is_measured_on_rows_outside_the_pool():
    planted = plant(100, 20, 3, held_out=100)
    scores = planted.held_out @ planted.weights
    assert (planted.error(scores), planted.error(-scores)) == (0, 1)
    assert not np.array_equal(planted.pool, planted.held_out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dimension": 5, "sparsity": 6}, "sparsity"),
        ({"sparsity": 0}, "sparsity"),
        ({"rows": 0}, "at least one row"),
        ({"distribution": "cauchy"}, "cauchy"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        plant(**options)
