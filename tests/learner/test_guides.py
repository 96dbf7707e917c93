"""The guides' mathematics, against direct computation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from sparseband.learner.guides.gaussian import ExactSolver, IterativeSolver, Prior
from sparseband.learner.guides.likelihood import Cavities
from sparseband.learner.pool import Window

RANDOM = np.random.default_rng(0)
FEATURES = (RANDOM.random((150, 60)) * (RANDOM.random((150, 60)) < 0.1)).astype(np.float32)
PRIOR = Prior(RANDOM.uniform(1, 2, 60), np.arange(60) // 30, FEATURES.mean(axis=0, dtype=float), 2)
SCALES, PRECISIONS, SHIFTS = (
    np.array([0.5, 3]),
    RANDOM.random((150, 1)),
    RANDOM.random((150, 3)) - 1,
)
ROWS = np.column_stack([FEATURES - PRIOR.mean, np.ones(150)])
VARIANCES = np.append(SCALES[PRIOR.groups] * PRIOR.shape, 2)
COVARIANCES = np.linalg.inv(np.diag(1 / VARIANCES) + ROWS.T * PRECISIONS.T[:, None] @ ROWS)
MEAN = np.einsum("ij,nj,ns->is", COVARIANCES[0], ROWS, SHIFTS)
CAVITY = 1 / (1 / np.sum(ROWS @ COVARIANCES * ROWS, axis=2).T - PRECISIONS)

layouts = pytest.mark.parametrize("layout", [np.asarray, csr_array])


@layouts
def test_the_exact_solver_gives_the_normal_posterior(layout):
    solver = ExactSolver(layout(FEATURES), PRIOR)
    posterior = solver.solve(SCALES, PRECISIONS, SHIFTS)
    assert solver.weights() == pytest.approx(MEAN, abs=1e-3)
    assert posterior.cavity_variances == pytest.approx(CAVITY, abs=1e-3)
    pinned = np.sum(1 - np.diagonal(COVARIANCES, axis1=1, axis2=2) / VARIANCES, axis=0)
    assert posterior.determined / 3 == pytest.approx(
        np.bincount(PRIOR.groups, pinned[:-1]), abs=3e-2
    )


@layouts
def test_the_iterative_solver_gives_its_mean_and_about_its_variances(layout):
    solver = IterativeSolver(layout(FEATURES), PRIOR, np.random.default_rng(1))
    posterior = solver.solve(SCALES, PRECISIONS, SHIFTS)
    assert solver.weights() == pytest.approx(MEAN, abs=1e-2)
    assert posterior.cavity_variances.mean() == pytest.approx(CAVITY.mean(), rel=0.4)


def cavities(latents):
    random = np.random.default_rng(latents)
    mean, variance = random.normal(size=(6, latents)), random.uniform(0.2, 1, (6, latents))
    return Cavities(np.arange(6) % max(latents, 2), mean, variance, noise_variance=1)


@pytest.mark.parametrize("latents", [1, 2, 5])
def test_the_derivatives_are_those_of_the_log_likelihood(latents):
    at = cavities(latents)
    slopes, curvatures = at.derivatives(0.1)
    for latent, step in enumerate(1e-4 * np.eye(latents)):
        below, here, above = (
            np.log(replace(at, mean=at.mean + side * step).likelihoods(0.1)) for side in (-1, 0, 1)
        )
        assert slopes[:, latent] == pytest.approx((above - below) / 2e-4, abs=1e-6)
        assert curvatures[:, latent] == pytest.approx((2 * here - above - below) / 1e-8, abs=1e-5)


def test_agreement_is_about_how_often_the_labels_noisy_score_wins():
    at = cavities(5)
    draws = np.random.default_rng(0).normal(at.mean, np.sqrt(at.variance + 1), (40_000, 6, 5))
    assert at.agreement == pytest.approx(
        np.mean(draws.argmax(axis=2) == at.classes, axis=0), abs=0.12
    )


@layouts
def test_a_window_knows_its_moments_and_its_constant_features(layout):
    features = np.column_stack([FEATURES, np.full(150, 0.1), 1e6 + FEATURES[:, 0]]).astype("f4")
    window = Window(np.arange(150), layout(features))
    assert window.mean == pytest.approx(features.mean(axis=0, dtype=float))
    assert window.spread == pytest.approx(features.std(axis=0, dtype=float))
    assert window.density == pytest.approx(np.mean(features != 0, axis=0))
    assert window.spread[-2] == 0
