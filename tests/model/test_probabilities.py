"""Probabilities, thresholds, and the scikit-learn classifier."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sparseband import InputError, load_model
from sparseband.learner.calibration import Calibration
from sparseband.model.decision_rule import Rule, judge
from tests.features.rows import mixed_records
from tests.model.models import make_model, many_class_model

RECORDS = mixed_records(60, seed=5)
VECTORS = np.array([record["position"] for record in RECORDS])


def test_a_threshold_is_on_the_probability_of_the_class_named():
    model = make_model()
    garden, harbour = model.predict_proba(RECORDS).T
    assert (model.predict(RECORDS, threshold=0.9) == "harbour").tolist() == list(harbour >= 0.9)
    called = model.predict(RECORDS, threshold=0.2, positive="garden")
    assert (called == "garden").tolist() == list(garden >= 0.2)


def test_below_its_threshold_a_class_gives_way_to_the_next_best():
    scores, names = np.array([[2.0, 1.0, 0.0], [9.0, 0.0, 1.0], [0.0, 0.0, 0.1]]), ["a", "b", "c"]
    assert judge(scores, names, Calibration(1), Rule(0.9, "a")).labels == ["b", "a", "c"]
    assert judge(scores, names, Calibration(1), Rule(0.3, "a")).labels == ["a", "a", "a"]


def test_unsure_rows_are_left_without_a_class():
    model = many_class_model()
    sure = model.predict_proba(RECORDS).max(axis=1) >= 0.8
    assert 0 < sure.mean() < 1
    expected = np.where(sure, model.predict(RECORDS), None)
    assert model.predict(RECORDS, min_confidence=0.8).tolist() == expected.tolist()


def test_merged_classes_add_their_probabilities():
    judged = judge(np.log([[0.3, 0.4, 0.3]]), ["a", "b", "a"], Calibration(1), Rule())
    assert (judged.labels, judged.probabilities["a"]) == (["a"], pytest.approx([0.6]))


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"threshold": 0.5}, "Name the class"),
        ({"threshold": 0.5, "positive": "sea"}, "no class 'sea'"),
        ({"positive": "town"}, "Give both"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"threshold": np.nan}, "from 0 to 1"),
    ],
)
def test_an_unusable_rule_is_refused(rule, cause):
    with pytest.raises(InputError, match=cause):
        many_class_model().predict(RECORDS, **rule)


def test_a_file_of_the_first_release_says_that_it_has_no_probabilities():
    model = load_model(Path(__file__).parent / "released" / "v1-linear.sparseband")
    for ask in (model.predict_proba, lambda rows: model.predict(rows, threshold=0.5)):
        with pytest.raises(InputError, match="no probabilities"):
            ask([])
    assert not hasattr(model.to_sklearn(), "predict_proba")


@pytest.mark.parametrize("classes", [["ham", "spam"], ["spam", "ham"]])
@pytest.mark.parametrize("scoring", ["roc_auc", "accuracy", "neg_log_loss"])
def test_scorers_see_a_perfect_model_as_perfect_in_either_order_of_classes(classes, scoring):
    model = make_model(names=["position"])
    model.classes_[:], model.calibration = classes, Calibration(1e6)
    score = get_scorer(scoring)(model.to_sklearn(), VECTORS, model.predict(VECTORS))
    assert score == pytest.approx(0 if scoring == "neg_log_loss" else 1, abs=1e-6)


@pytest.mark.parametrize("make", [make_model, many_class_model])
def test_it_works_wherever_a_fitted_classifier_does(make):
    model = make(names=["position"])
    classifier, y = model.to_sklearn(), model.predict(VECTORS)
    assert classifier.classes_.tolist() == sorted(model.classes_)
    pipeline = make_pipeline(FunctionTransformer(), classifier).fit(VECTORS, y)
    assert cross_val_score(pipeline, VECTORS, y, cv=2).tolist() == [1, 1]
    assert pickle.loads(pickle.dumps(classifier)).score(VECTORS, y) == 1
    for place, name in enumerate(model.classes_):
        column = classifier.predict_proba(VECTORS)[:, sorted(model.classes_).index(name)]
        assert column.tolist() == model.predict_proba(VECTORS)[:, place].tolist()


def test_it_can_be_calibrated_again():
    model = make_model(names=["position"])
    model.classes_[:] = "spam", "ham"
    y = model.predict(VECTORS)
    assert CalibratedClassifierCV(model.to_sklearn(), cv=2).fit(VECTORS, y).score(VECTORS, y) > 0.8


def test_permutation_importance_finds_the_columns_in_use():
    pandas = pytest.importorskip("pandas")
    model, frame = make_model(names=["price"]), pandas.DataFrame(RECORDS)[["price", "town"]]
    model.decision = replace(model.decision, intercept=0.0)
    found = permutation_importance(model.to_sklearn(), frame, model.predict(frame), random_state=0)
    assert found.importances_mean[0] > 0 == found.importances_mean[1]


def test_classes_can_be_the_numbers_that_y_holds():
    model, frame = make_model(), pl.DataFrame(RECORDS)
    y = (model.predict(frame) == "garden").astype(int)
    assert get_scorer("roc_auc")(model.to_sklearn({"garden": 1, "harbour": 0}), frame, y) == 1
    with pytest.raises(InputError, match="Give to_sklearn the `classes`"):
        model.to_sklearn().fit(frame, y)
    with pytest.raises(InputError, match="different value for each"):
        model.to_sklearn({"garden": 1})
