import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_matrix

from sparseband.errors import InputError
from sparseband.learner.decision import Halfspace
from sparseband.model.classifier import Model
from tests.features.rows import GARDEN, HARBOUR, fit, mixed_records, names, notes, thrice
from tests.model.models import make_model

RECORDS = mixed_records(20, seed=5)


def cells(name):
    return [record[name] for record in RECORDS]


def test_the_sign_of_the_score_gives_the_class():
    model = make_model()
    scores = model.decision_function(RECORDS)
    assert scores.min() < 0 < scores.max()
    assert model.predict(RECORDS).tolist() == ["harbour" if s > 0 else "garden" for s in scores]
    assert model.predict([]).shape == (0,)


def test_frames_and_strings_score_as_dicts_do():
    import pandas as pd

    model = make_model()
    as_typed = [
        {f" {k.upper()}": "" if v is None else str(v) for k, v in r.items()} for r in RECORDS
    ]
    with_dates = pd.DataFrame(RECORDS).astype({"seen": "datetime64[ns]", "town": "category"})
    frames = pd.DataFrame(RECORDS), pd.DataFrame(RECORDS).convert_dtypes(), pl.DataFrame(RECORDS)
    for rows in (*frames, with_dates, as_typed, iter(RECORDS)):
        np.testing.assert_array_equal(
            model.decision_function(rows), model.decision_function(RECORDS)
        )


def test_a_model_of_one_text_column_takes_strings():
    import pandas as pd

    model, texts = make_model(names=["note"]), cells("note")
    for rows in (texts, np.array(texts), pd.Series(texts), pl.Series(texts)):
        np.testing.assert_array_equal(
            model.decision_function(rows), model.decision_function(RECORDS)
        )


def test_a_model_of_vectors_takes_matrices():
    model, matrix = make_model(names=["position"]), np.array(cells("position"))
    expected = matrix @ model.decision.values + 0.25
    for rows in (matrix, matrix.tolist(), coo_matrix(matrix), pl.DataFrame(matrix), RECORDS):
        np.testing.assert_allclose(model.decision_function(rows), expected)


def test_an_array_gives_a_tables_columns_in_order():
    model = make_model(names=["price", "town"])
    rows = np.array([cells("price"), cells("town")], dtype=object).T
    np.testing.assert_array_equal(model.decision_function(rows), model.decision_function(RECORDS))


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        (["note"], "one text", r"\[row\]"),
        (["note"], {"note": "one row"}, r"\[row\]"),
        (["note"], [("two", "cells")], "Row 1"),
        (["note", "price"], ["text alone"], "Row 1 must be an object"),
        (["note", "price"], [{"note": "a"}], "no column 'price'"),
        (["price"], [1, "dear"], "Row 2, column 'price'"),
        (["price", "town"], np.zeros((2, 3)), "has 3 columns, but the model reads 2"),
        (["position"], np.zeros((2, 4)), "width 4"),
        (["position"], np.zeros(3), "matrix of rows × 3"),
        (["position"], np.array([[0, 0, 0], [0, np.nan, 0]]), "Row 2.*NaN"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(columns, rows, message):
    with pytest.raises(InputError, match=message):
        make_model(names=columns).predict(rows)


@pytest.mark.parametrize("top", [0, 3, 10_000])
@pytest.mark.parametrize("columns", [["note", "price"], ["price", "position"]])
@pytest.mark.parametrize("kind", ["linear", "poly", "rbf"])
def test_contributions_and_the_intercept_sum_to_the_score(kind, columns, top):
    model = make_model(kind, columns)
    rows = [*RECORDS, {"note": "", "price": 1e9, "position": [0, 0, 0]}]
    for explained, score in zip(
        model.explain(rows, top), model.decision_function(rows), strict=True
    ):
        total = explained.intercept + sum(part.contribution for part in explained.contributions)
        assert explained.score == score == pytest.approx(total, rel=1e-7, abs=1e-7)
        sizes = [abs(part.contribution) for part in explained.contributions if part.column]
        assert sizes == sorted(sizes, reverse=True)
        assert len(sizes) <= top


def test_a_kernel_model_credits_only_the_features_that_a_row_has():
    (explained,) = make_model("rbf", ["note"]).explain(["ferry"], top=1000)
    words = [part.name for part in explained.contributions if part.name == part.text]
    assert words == ["ferry"]


def test_a_topic_is_explained_from_the_end_at_which_the_row_lies():
    featurizer = fit("text", notes(400))
    first_topic = Halfspace(np.array([featurizer.groups[-1].start]), np.array([1.0]))
    explained = Model(featurizer, first_topic, ["a", "b"], {}).explain(["rose hedge", "tide pier"])
    garden, harbour = (row.contributions[0].name.split()[1].strip(",") for row in explained)
    assert (garden in GARDEN, harbour in HARBOUR) == (True, True)


def test_an_explanation_shows_what_matched():
    featurizer = fit("text", thrice("free 0800123", "lunch at noon", "call me"))
    indices = [names(featurizer).index(name) for name in ("free", "“###…”")]
    decision = Halfspace(np.array(indices), np.array([9.0, 1.0]))
    (explained,) = Model(featurizer, decision, ["ham", "spam"], {}).explain(["FREE x123 5551"])
    matches = [(part.name, part.column, part.text) for part in explained.contributions]
    assert matches == [("free", "x", "free"), ("“###…”", "x", "555")]
    assert explained.label == "spam"


@pytest.mark.parametrize(
    ("kind", "pool", "one_unit_apart"),
    [
        ("number", [20_000, 50_000, 80_000], [31_000, 31_001]),
        ("date", ["2024-01-01", "2024-02-05", "2024-03-04"], ["2024-01-09", "2024-01-10"]),
    ],
)
def test_weights_come_in_the_columns_own_units(kind, pool, one_unit_apart):
    model = Model(fit(kind, pool), Halfspace(np.array([0]), np.array([-3.0])), ["no", "yes"], {})
    (weight,) = model.weights
    assert (weight.name, weight.kind, weight.value) == ("x", "value", -3.0)
    (rise,) = np.diff(model.decision_function(one_unit_apart))
    assert weight.per_unit == pytest.approx(rise, rel=1e-2)


def test_weights_are_ranked_by_value_times_spread():
    vectors = np.array([[0, 0], [0.2, 200]], dtype=np.float32)
    model = Model(fit("vector", vectors), Halfspace(np.arange(2), np.array([5, 0.1])), "ab", {})
    assert [weight.name for weight in model.weights] == ["x[1]", "x[0]"]
    assert [weight.importance for weight in model.weights] == pytest.approx([10, 0.5])
    assert make_model("rbf", ["price"]).weights == []


def test_scoring_loads_no_heavy_library(tmp_path):
    make_model(names=["note"]).save(tmp_path / "model")
    script = (
        "import sys; from sparseband.model.files import load_model;"
        "load_model(sys.argv[1]).explain(['ferry']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    heavy = {"sklearn", "polars", "pyarrow", "pandas", "onnxruntime", "fastapi", "sqlalchemy"}
    assert heavy.isdisjoint(loaded.split())
