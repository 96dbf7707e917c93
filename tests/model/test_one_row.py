"""A row alone must get what it gets among others."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sparseband.arrays import dense
from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.decision import Scorecard
from sparseband.model.pruning import prune
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from tests.features.rows import FILLER, GARDEN, MIXED_COLUMNS, mixed_records
from tests.model.models import make_model, many_class_model

ODD_TOKENS = ["£42", "ROSE,", "ﬁn", "玫瑰花园", "don’t", "\u200b", "´", "٤٢", "🇳🇴", "a" * 150]
COLUMNS = [*MIXED_COLUMNS, Column(name="counts", kind="vector", width=40, sparse=True)]

tokens = st.sampled_from(GARDEN + FILLER + ODD_TOKENS) | st.text(max_size=6)
records = st.fixed_dictionaries(
    {
        "note": st.none() | st.lists(tokens, max_size=80).map(" ".join),
        "price": st.none() | st.floats() | st.floats(0, 500) | st.integers() | st.just(10**400),
        "town": st.sampled_from([None, "Aston", " Brill ", "Nowhere", 7]),
        "seen": st.none() | st.datetimes(),
        "position": st.lists(st.floats(-9, 9), min_size=3, max_size=3),
        "counts": st.integers(0, 39).map(lambda place: {"indices": [place], "values": [2]}),
    }
)


def record(**cells):
    return mixed_records(1)[0] | {"counts": {"indices": [3], "values": [1]}} | cells


@cache
def featurizer_of_every_kind():
    sample = mixed_records(120)
    for row, each in enumerate(sample):
        each["note"] += " " + ODD_TOKENS[row % len(ODD_TOKENS)]
        each["counts"] = {"indices": [row % 40], "values": [1]}
    return fit_featurizer(COLUMNS, batch_from_records(sample, COLUMNS))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(records)
@example(record(note="rose " * 60 + "tulip"))  # n-grams come from the leading tokens alone
@example(record(note=" " * 50_000 + "rose"))
@example(record(note="a"))
def test_a_row_has_the_same_cells_and_features_alone_as_among_others(row):
    featurizer = featurizer_of_every_kind()
    alone, among = batch_from_records([row], COLUMNS), batch_from_records([row, record()], COLUMNS)
    assert alone.cells == among.take([0]).cells
    expected = dense(featurizer.transform(among))[:1]
    np.testing.assert_allclose(dense(featurizer.transform(alone)), expected, rtol=1e-5, atol=1e-6)


def plain_model():
    model = make_model()
    tests = np.flatnonzero(
        [
            model.featurizer.feature(index).kind in ("word", "value", "category")
            for index in range(model.featurizer.dimension)
        ]
    )
    rng = np.random.default_rng(0)
    card = Scorecard(tests, rng.choice([-0.1, 0, 0], len(tests)), rng.normal(size=len(tests)))
    model.featurizer, model.decision = prune(model.featurizer, card)
    return model


@pytest.mark.parametrize(
    "make", [make_model, lambda: make_model("rbf"), many_class_model, plain_model]
)
def test_every_kind_of_model_gives_a_row_the_same_probabilities_alone(make):
    model, rows = make(), mixed_records(20, seed=1)
    alone = np.vstack([model.predict_proba([row]) for row in rows])
    np.testing.assert_allclose(alone, model.predict_proba(rows), atol=1e-5)
