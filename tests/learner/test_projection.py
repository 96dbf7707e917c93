import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparseband.errors import InputError
from sparseband.learner.projection import Region, project, support

seeded = settings(derandomize=True, deadline=None, max_examples=300)
entries = st.one_of(
    st.integers(-3, 3).map(float),  # ties
    st.integers(-3, 3).map(lambda k: 1 + k * 1e-13),  # near-ties
    st.floats(-1e4, 1e4).map(lambda x: round(x, 9)),
)
points = st.lists(entries, min_size=1, max_size=30).map(np.array)
radii = st.one_of(st.integers(0, 4).map(float), st.floats(1e-3, 30))


@seeded
@given(points, radii, radii)
def test_the_projection_is_feasible_and_stays_put(point, l2, l1):
    nearest = project(point, l2, l1)
    assert np.linalg.norm(nearest) <= l2 * (1 + 1e-9)
    assert np.abs(nearest).sum() <= l1 * (1 + 1e-9)
    np.testing.assert_allclose(project(nearest, l2, l1), nearest, atol=1e-9)


@seeded
@given(points, radii, radii)
def test_no_feasible_point_lies_further_toward_the_original(point, l2, l1):
    nearest = project(point, l2, l1)
    away = point - nearest
    assert support(away, l2, l1) == pytest.approx(away @ nearest, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(
    ("l2", "l1"), [(1, 0.5), (1, 1), (1, 2), (1, 10), (3, 4), (50, 6), (9, 90)]
)
def test_projection_and_support_match_cvxpy(l2, l1):
    centre, point = np.random.default_rng(0).normal(size=(2, 20))
    v = cp.Variable(20)
    balls = [cp.norm2(v) <= l2, cp.norm1(v) <= l1]
    cp.Problem(cp.Minimize(cp.sum_squares(centre + v - point)), balls).solve(cp.CLARABEL)
    np.testing.assert_allclose(Region(centre, l2, l1).project(point), centre + v.value, atol=1e-3)
    reach = cp.Problem(cp.Maximize(point @ v), balls).solve(cp.CLARABEL)
    assert support(point, l2, l1) == pytest.approx(reach, rel=1e-6)


@pytest.mark.parametrize("radius", [-1, np.nan, np.inf])
def test_an_unusable_radius_is_refused(radius):
    with pytest.raises(InputError, match="radii"):
        Region(np.zeros(2), radius, 1)
