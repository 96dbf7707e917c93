"""The guides' mathematics, against direct computation."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from sparseband.learner.guides.gaussian import ExactSolver, IterativeSolver, Prior
from sparseband.learner.guides.likelihood import Forecast
from sparseband.learner.pool import Window

RANDOM = np.random.default_rng(0)
FEATURES = (RANDOM.random((150, 60)) * (RANDOM.random((150, 60)) < 0.1)).astype(np.float32)
PRIOR = Prior(RANDOM.uniform(1, 2, 60), np.arange(60) // 30, FEATURES.mean(axis=0, dtype=float), 2)
SITES = SCALES, PRECISIONS, FIELDS = np.array([0.5, 3]), RANDOM.random(150), RANDOM.random(150) - 1
ROWS = np.column_stack([FEATURES - PRIOR.mean, np.ones(150)])
VARIANCES = np.append(SCALES[PRIOR.groups] * PRIOR.shape, 2)
COVARIANCE = np.linalg.inv(np.diag(1 / VARIANCES) + ROWS.T * PRECISIONS @ ROWS)
MEAN = COVARIANCE @ (FIELDS @ ROWS)
CAVITY = 1 / (1 / np.sum(ROWS @ COVARIANCE * ROWS, axis=1) - PRECISIONS)

layouts = pytest.mark.parametrize("layout", [np.asarray, csr_array])


@layouts
def test_the_exact_solver_gives_the_normal_posterior(layout):
    solution = ExactSolver(layout(FEATURES), PRIOR).solve(*SITES)
    assert np.append(solution.weights, solution.intercept) == pytest.approx(MEAN, abs=1e-3)
    assert solution.cavity_variances == pytest.approx(CAVITY, abs=1e-3)
    determined = np.bincount(PRIOR.groups, (1 - np.diag(COVARIANCE) / VARIANCES)[:-1])
    assert solution.determined == pytest.approx(determined, abs=1e-2)


@layouts
def test_the_iterative_solver_gives_its_mean_and_about_its_variances(layout):
    solution = IterativeSolver(layout(FEATURES), PRIOR, np.random.default_rng(1)).solve(*SITES)
    assert np.append(solution.weights, solution.intercept) == pytest.approx(MEAN, abs=1e-2)
    assert solution.cavity_variances.mean() == pytest.approx(CAVITY.mean(), rel=0.4)


def test_a_labels_pull_is_the_derivative_of_its_log_chance():
    signs, mean, variance = np.array([1.0, -1, 1]), np.array([0.3, 1.5, -3]), np.array([1, 0.5, 2])
    below, at, above = (
        np.log(Forecast(signs, mean + step, variance).chances(0.1)) for step in (-1e-4, 0, 1e-4)
    )
    slopes, curvatures = Forecast(signs, mean, variance).pull(0.1)
    assert slopes == pytest.approx((above - below) / 2e-4, abs=1e-6)
    assert curvatures == pytest.approx((2 * at - above - below) / 1e-8, abs=1e-5)


@layouts
def test_a_window_knows_its_moments_and_its_constant_features(layout):
    features = np.column_stack([FEATURES, np.full(150, 0.1), 1e6 + FEATURES[:, 0]]).astype("f4")
    window = Window(np.arange(150), layout(features))
    assert window.mean == pytest.approx(features.mean(axis=0, dtype=float))
    assert window.spread == pytest.approx(features.std(axis=0, dtype=float))
    assert window.density == pytest.approx(np.mean(features != 0, axis=0))
    assert window.spread[-2] == 0
