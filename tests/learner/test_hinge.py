import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from sparseband.learner.hinge import solve_hinge
from sparseband.learner.projection import Region


def labeled(seed, rows=60, dimension=40, density=1.0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, dimension)) * (rng.random((rows, dimension)) < density)
    scores = features[:, :3].sum(axis=1) + rng.normal(size=rows)
    return features, np.where(scores > 0, 1.0, -1.0)


def loss(features, signs, w, tau, weights=None, offsets=0):
    return np.average(np.maximum(1 - signs * (features @ w + offsets) / tau, 0), weights=weights)


def optimum(features, signs, region, tau, weights=None, offsets=0):
    weights = np.ones(len(signs)) if weights is None else weights
    v = cp.Variable(features.shape[1])
    losses = cp.pos(1 - cp.multiply(signs, features @ (region.centre + v) + offsets) / tau)
    balls = [cp.norm2(v) <= region.l2_radius, cp.norm1(v) <= region.l1_radius]
    return cp.Problem(cp.Minimize(losses @ weights / weights.sum()), balls).solve(cp.CLARABEL)


def assert_inside(w, region):
    assert np.linalg.norm(w - region.centre) <= region.l2_radius + 1e-9
    assert np.abs(w - region.centre).sum() <= region.l1_radius + 1e-9


def assert_solves(features, signs, region, **problem):
    solution = solve_hinge(features, signs, region, **problem)
    best = optimum(features, signs, region, **problem)
    assert solution.converged
    assert solution.duality_gap <= 1e-4
    assert solution.objective - solution.duality_gap - 1e-6 <= best <= solution.objective + 1e-6
    assert solution.objective == pytest.approx(loss(features, signs, solution.w, **problem))
    assert_inside(solution.w, region)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize(("l2", "l1"), [(1, 0.8), (0.5, 1.5), (0.3, 100), (100, 1000)])
@pytest.mark.parametrize("shape", [(120, 10), (60, 400)])
def test_matches_cvxpy(layout, l2, l1, shape):
    features, signs = labeled(0, *shape, density=0.3)
    region = Region(np.zeros(shape[1]), l2, l1)
    assert_solves(layout(features.astype(np.float32)), signs, region, tau=0.5)


def test_matches_cvxpy_with_a_centre_weights_and_offsets():
    features, signs = labeled(1)
    rng = np.random.default_rng(1)
    region = Region(rng.normal(size=40) / 6, 0.4, 1.2)
    weights, offsets = rng.integers(0, 5, 60).astype(float), rng.normal(size=60)
    assert_solves(features, signs, region, tau=0.2, weights=weights, offsets=offsets)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(1, 30),
    dimension=st.integers(1, 30),
    l2=st.sampled_from([0, 0.01, 1, 5]),
    l1=st.sampled_from([0, 0.02, 2, 50]),
    iterations=st.sampled_from([0, 1, 15, 200]),
)
def test_the_gap_is_a_true_bound_wherever_it_stops(seed, rows, dimension, l2, l1, iterations):
    features, signs = labeled(seed, rows, dimension, density=0.5)
    rng = np.random.default_rng(seed + 1)
    region = Region(rng.normal(size=dimension), l2, l1)
    solution = solve_hinge(features, signs, region, tau=0.3, max_iterations=iterations)
    assert_inside(solution.w, region)
    assert ((solution.dual >= 0) & (solution.dual <= 1)).all()
    rivals = [region.project(solution.w + step) for step in rng.normal(size=(20, dimension))]
    rivals.append(solve_hinge(features, signs, region, tau=0.3).w)
    floor = solution.objective - solution.duality_gap
    assert all(loss(features, signs, w, 0.3) >= floor - 1e-9 for w in rivals)


def test_support_vectors_are_the_rows_on_or_inside_the_margin():
    features, signs = labeled(2)
    solution = solve_hinge(features, signs, Region(np.zeros(40), 1, 2), tau=0.5, tolerance=1e-7)
    margins = signs * (features @ solution.w) / 0.5
    assert 0 < np.count_nonzero(solution.dual) < 60
    assert (solution.dual[margins > 1.01] == 0).all()
    assert solution.dual[margins < 0.99] == pytest.approx(1)


def test_says_when_it_did_not_converge():
    features, signs = labeled(3)
    solution = solve_hinge(features, signs, Region(np.zeros(40), 1, 3), tau=0.1, max_iterations=3)
    assert not solution.converged
    assert solution.duality_gap > 1e-4


def test_a_warm_start_is_never_made_worse():
    features, signs = labeled(4)
    region = Region(np.ones(40) / 9, 1, 3)
    first = solve_hinge(features, signs, region, tau=0.1)
    again = solve_hinge(features, signs, region, tau=0.1, warm_start=first.w, max_iterations=2)
    assert again.objective <= first.objective + 1e-12


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_rows_of_zeros_leave_the_centre_alone(layout):
    region = Region(np.array([0.6, 0.8]), 1, 1)
    solution = solve_hinge(layout(np.zeros((3, 2))), np.ones(3), region, tau=1)
    assert solution.converged
    assert solution.objective == pytest.approx(1)
    assert solution.w.tolist() == [0.6, 0.8]
