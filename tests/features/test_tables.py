"""Numbers, categories, dates and vectors."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from sparseband.features.featurizer import fit_featurizer
from sparseband.tables.schema import Column
from tests.features.rows import active, batch_of, fit, fit_beside_numbers, names

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
SKEWED = np.random.default_rng(0).lognormal(0, 2, 500)


def test_the_unit_of_a_number_does_not_matter():
    cells = [SKEWED.tolist(), (SKEWED * 1e-9).tolist(), (SKEWED * 1e200 + 1e201).tolist()]
    plain, *others = (fit("number", x).transform(batch_of(x=x)) for x in cells)
    for other in others:
        np.testing.assert_allclose(other, plain, atol=1e-5)


def test_a_rank_is_added_only_where_it_differs_from_the_value():
    assert names(fit("number", SKEWED.tolist())) == ["x", "x (rank)"]
    assert names(fit("number", np.random.default_rng(0).normal(size=500).tolist())) == ["x"]
    assert names(fit("number", [0] * 90 + [1] * 10)) == ["x"]


def test_ranks_follow_the_order_and_level_off_outside_the_sample():
    featurizer = fit("number", SKEWED.tolist())
    ranks = featurizer.transform(batch_of(x=[*sorted(SKEWED), 1e12]))[:, 1]
    assert np.corrcoef(ranks[:-1], np.arange(500))[0, 1] > 0.999
    assert ranks[-1] == ranks[-2]


def test_an_empty_number_counts_as_the_median_and_is_marked():
    featurizer = fit("number", [1, 2, 30, None])
    assert active(featurizer, 2) == {}
    assert list(active(featurizer, None)) == ["x is empty"]


def test_a_constant_with_gaps_keeps_only_its_mark():
    assert names(fit("number", [1, None, 1])) == ["x is empty"]


@pytest.mark.parametrize(
    "cells", [[1, 2, 3], [-1.7e308, 0, 1.7e308], [0, 1e-299, 0], [1, 2, float("inf")], [0, 10**25]]
)
def test_extreme_numbers_give_finite_features(cells):
    featurizer = fit("number", cells)
    extremes = [1.7e308, -1.7e308, float("inf"), float("nan"), *cells]
    assert np.isfinite(featurizer.transform(batch_of(x=extremes))).all()
    assert (featurizer.spread > 0).all()


def test_a_wide_table_has_one_feature_for_each_column():
    rng = np.random.default_rng(0)
    cells = {f"gene{i}": rng.lognormal(0, 2, 20).tolist() for i in range(2000)}
    columns = [Column(name=name, kind="number") for name in cells]
    assert names(fit_featurizer(columns, batch_of(**cells))) == list(cells)


def test_categories_are_one_hot_and_an_unseen_one_is_zero():
    featurizer = fit_beside_numbers("category", ["red", "red", "blue", None] * 3)
    assert names(featurizer) == ["x = red", "x = blue", "x is empty"]
    assert list(active(featurizer, "blue")) == ["x = blue"]
    assert active(featurizer, "green") == {}


def test_thousands_of_categories_are_capped_and_stay_sparse():
    cells = [f"shop {row % 3000}" for row in range(9000)]
    features = fit_beside_numbers("category", cells).transform(batch_of(x=cells))
    assert isinstance(features, csr_array)
    assert features.shape == (9000, 1000)


def test_a_date_gives_its_time_weekday_month_and_hour():
    dates = ["2024-01-01T09:30:00", "2024-03-02T17:00:00", "2024-03-05", None]
    featurizer = fit_beside_numbers("date", dates * 3)
    found = active(featurizer, "2024-01-01T09:30:00")
    assert set(found) >= {"x", "x (weekday) = Monday", "x (month) = Jan", "x (hour) = 09"}
    assert list(active(featurizer, None)) == ["x is empty"]


def test_zones_move_the_time_and_days_have_no_hour():
    featurizer = fit("date", ["0001-01-01", "2024-03-02", "9999-12-31"])
    assert not any("hour" in name for name in names(featurizer))
    in_utc = active(featurizer, "2024-06-01T10:00:00", "value")
    assert active(featurizer, "2024-06-01T12:00:00+02:00", "value") == in_utc


@pytest.mark.parametrize("sparse", [False, True])
def test_a_lone_vector_column_passes_through(sparse):
    matrix = random_array((30, 20), density=0.3, rng=0, dtype=np.float32, format="csr")
    vectors = matrix if sparse else matrix.toarray()
    column = Column(name="vector", kind="vector", width=20, sparse=sparse)
    featurizer = fit_featurizer([column], batch_of(vector=vectors))
    assert featurizer.transform(batch_of(vector=vectors)) is vectors
    assert featurizer.name(17) == "vector[17]"
    np.testing.assert_allclose(featurizer.spread, matrix.toarray().std(axis=0), rtol=1e-5)


def test_a_vector_beside_other_columns_keeps_its_numbers_indices_and_zeros():
    vectors = csr_array(np.array([[0, 700, 0], [5, 0, 0], [0, 0, 0]], dtype=np.float32))
    columns = [Column(name="n", kind="number"), Column(name="v", kind="vector", sparse=True)]
    batch = batch_of(n=[0, 0, 9], v=vectors)
    features = fit_featurizer(columns, batch).transform(batch)
    assert (features[:, :3] != vectors).nnz == 0
    assert features.nnz == 3
