import numpy as np
import pytest
from scipy.sparse import csr_array, vstack

from sparseband.arrays import dense
from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer, fit_featurizer
from sparseband.learner.pool import is_straight
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from tests.features.rows import MIXED_COLUMNS, batch_of, fit, mixed_records, names

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture(scope="module")
def sample():
    return batch_from_records(mixed_records(300), MIXED_COLUMNS)


@pytest.fixture(scope="module")
def featurizer(sample):
    return fit_featurizer(MIXED_COLUMNS, sample)


def test_groups_tile_the_features_and_each_has_its_own_name(featurizer, sample):
    features = featurizer.transform(sample)
    assert (features.dtype, features.indices.dtype) == (np.float32, np.int32)
    assert features.shape == (300, featurizer.dimension)
    assert features.has_canonical_format
    kinds = {group.kind for group in featurizer.groups}
    assert kinds == {
        "landmark",
        "vector",
        "value",
        "rank",
        "missing",
        "category",
        "word",
        "characters",
        "topic",
    }
    assert len(set(map(featurizer.name, range(featurizer.dimension)))) == featurizer.dimension


def test_spread_is_the_standard_deviation_and_never_zero(featurizer, sample):
    expected = featurizer.transform(sample).toarray().std(axis=0, dtype=np.float64)
    np.testing.assert_allclose(featurizer.spread, expected, rtol=1e-5)
    assert featurizer.spread.min() > 0


@pytest.mark.parametrize("rows", [1, 7])
def test_a_row_has_the_same_bits_in_any_batch(featurizer, rows):
    batch = batch_from_records(mixed_records(40, seed=1), MIXED_COLUMNS)
    apart = vstack([featurizer.transform(part) for part in batch.split(rows)])
    np.testing.assert_array_equal(apart.toarray(), featurizer.transform(batch).toarray())


def test_no_rows_give_no_features(featurizer):
    nothing = batch_from_records([], MIXED_COLUMNS)
    assert featurizer.transform(nothing).shape == (0, featurizer.dimension)


def test_stored_bytes_give_the_same_features(featurizer, sample):
    restored = Featurizer.from_bytes(featurizer.to_bytes())
    assert (restored.transform(sample) != featurizer.transform(sample)).nnz == 0
    assert names(restored) == names(featurizer)


def test_fitting_again_gives_the_same_bytes(featurizer, sample):
    assert fit_featurizer(MIXED_COLUMNS, sample).to_bytes() == featurizer.to_bytes()


@pytest.mark.parametrize("rows", [2, 3, 25])
def test_tiny_pools_tell_their_rows_apart(rows):
    for column in MIXED_COLUMNS:
        batch = batch_from_records(mixed_records(rows, seed=2), [column])
        features = csr_array(fit_featurizer([column], batch).transform(batch)).toarray()
        assert np.ptp(features, axis=0).max() > 0, column.name


def test_constant_columns_are_left_out_with_a_warning():
    kinds = {"size": "number", "shop": "category", "year": "number", "label": "answer"}
    columns = [Column(name=name, kind=kind) for name, kind in kinds.items()]
    batch = batch_of(size=[1, 2], shop=["a", "a"], year=[2020, 2020], label=["yes", "no"])
    featurizer = fit_featurizer(columns, batch)
    assert [column.name for column in featurizer.columns] == names(featurizer) == ["size"]
    assert "'shop', 'year'" in featurizer.warnings[0]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", [3, 3.0]),
        ("number", [None, None]),
        ("number", []),
        ("number", [0, 5e-324]),
        ("category", ["a", "a"]),
        ("category", [f"unique {row}" for row in range(500)]),
        ("date", ["2024-01-01", "2024-01-01"]),
        ("text", ["Same", "same "]),
        ("text", ["only one row"]),
        ("text", [None, " "]),
        ("vector", np.ones((2, 3), np.float32)),
        ("vector", csr_array((2, 3), dtype=np.float32)),
        ("ignored", [1, 2]),
    ],
)
def test_a_pool_without_a_usable_feature_is_refused(kind, cells):
    with pytest.raises(InputError, match=r"nothing to learn from.*'x'"):
        fit(kind, cells)


@pytest.mark.parametrize("dropped", [{"note"}, {"price"}, {"seen", "town"}, {"price", "seen"}])
def test_without_some_columns_the_other_features_are_unchanged(dropped):
    sample = batch_from_records(mixed_records(120), MIXED_COLUMNS)
    whole = fit_featurizer(MIXED_COLUMNS, sample)
    rest = Featurizer.from_bytes(whole.without(dropped).to_bytes())
    straight = np.flatnonzero(is_straight(whole.groups))  # landmarks lie in several columns
    kept = [n for n in straight if whole.feature(n).column not in dropped]
    assert list(map(rest.name, range(is_straight(rest.groups).sum()))) == list(
        map(whole.name, kept)
    )
    np.testing.assert_array_equal(rest.spread[: len(kept)], whole.spread[kept])
    brought = batch_from_records(mixed_records(120), rest.columns)
    assert dropped.isdisjoint(brought.cells)
    expected = dense(whole.transform(sample))[:, kept]
    np.testing.assert_array_equal(dense(rest.transform(brought))[:, : len(kept)], expected)
