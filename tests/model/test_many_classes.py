import json
import zipfile
from io import BytesIO

import numpy as np
import pytest

from sparseband.model.classifier import Model
from tests.features.rows import mixed_records
from tests.model.models import make_model, many_class_model

RECORDS = mixed_records(40, seed=5)
KINDS = ["linear", "poly", "rbf"]


def manifest(model):
    return json.loads(zipfile.ZipFile(BytesIO(model.to_bytes())).read("manifest.json"))


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_score_is_the_class_and_the_likeliest(kind):
    model = many_class_model(kind)
    scores, probabilities = model.decision_function(RECORDS), model.predict_proba(RECORDS)
    assert set(model.predict(RECORDS)) == {"town", "garden", "harbour"}
    assert model.predict(RECORDS).tolist() == model.classes_[scores.argmax(axis=1)].tolist()
    assert probabilities.argmax(axis=1).tolist() == scores.argmax(axis=1).tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities[:, 1] == pytest.approx(0.05)
    assert model.predict_proba([]).shape == (0, 4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_says_the_same(kind):
    model = many_class_model(kind)
    loaded = Model.from_bytes(model.to_bytes())
    assert loaded.classes_.tolist() == model.classes_.tolist()
    assert loaded.predict_proba(RECORDS).tolist() == model.predict_proba(RECORDS).tolist()


def test_every_model_is_written_in_the_current_version():
    assert [manifest(model)["version"] for model in (make_model(), many_class_model())] == [2, 2]


@pytest.mark.parametrize("kind", KINDS)
def test_an_explanation_adds_up_to_the_lead_over_the_runner_up(kind):
    model = many_class_model(kind)
    for explained, row in zip(
        model.explain(RECORDS, 3), model.decision_function(RECORDS), strict=True
    ):
        second, best = np.argsort(row)[-2:]
        assert (explained.label, explained.against) == tuple(model.classes_[[best, second]])
        total = explained.intercept + sum(part.contribution for part in explained.contributions)
        assert explained.score == pytest.approx(row[best] - row[second])
        assert total == pytest.approx(explained.score, abs=1e-6)


def test_each_weight_names_its_class():
    model = many_class_model(names=["position"])
    row = np.array(RECORDS[0]["position"])
    by_hand = sum(w.value * row[w.index] for w in model.weights if w.label == "garden")
    score = model.decision_function(RECORDS)[0, 2]
    assert by_hand + model.decision.scorers[2].intercept == pytest.approx(score, abs=1e-5)
