"""The format's page and a file's examples are enough to write a port, and to check it."""

import math

import numpy as np
import pytest

from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.decision import Halfspace, Scorecard
from sparseband.model.classifier import Model
from sparseband.model.pruning import prune
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from tests.features.rows import mixed_records, notes
from tests.model import port
from tests.model.models import make_model, many_class_model
from tests.support.spellings import awkward_texts


def model_of(column, cells):
    featurizer = fit_featurizer([column], batch_from_records([{"x": c} for c in cells], [column]))
    weights = np.random.default_rng(0).normal(size=featurizer.dimension)
    return Model(featurizer, Halfspace.from_weights(weights), ["no", "yes"], {})


def scorecard():
    model = make_model()
    places = np.arange(0, model.featurizer.groups[-4].stop, 2)  # up to the last word
    card = Scorecard(places, np.where(places < 3, -0.1, 0.0), 1.0 + places)
    return Model(*prune(model.featurizer, card), model.classes_, {})


def sparse_vectors():
    cells = [{"indices": [n], "values": [1.0]} for n in range(20)]
    return model_of(Column(name="x", kind="vector", width=100, sparse=True), cells)


MODELS = {
    "linear": make_model,
    "poly": lambda: make_model("poly"),
    "many, rbf": lambda: many_class_model("rbf"),
    "scorecard": scorecard,
    "sparse": sparse_vectors,
}


@pytest.mark.parametrize("name", MODELS)
def test_a_port_gives_the_scores_of_the_files_examples(name):
    manifest = port.read(MODELS[name]().to_bytes())
    scores = [np.ravel(example["score"]).tolist() for example in manifest["examples"]]
    assert len(set(map(tuple, scores))) > 4
    for example, stated in zip(manifest["examples"], scores, strict=True):
        stated = [-math.inf if score is None else score for score in stated]
        assert np.ravel(port.score(manifest, example["row"])) == pytest.approx(stated, 1e-4, 1e-4)


def test_a_port_scores_texts_in_any_script():
    texts = [*notes(100), *awkward_texts(600, seed=1)]
    model = model_of(Column(name="x", kind="text"), texts)
    assert {group.kind for group in model.featurizer.groups} == {"word", "characters", "topic"}
    new = [*awkward_texts(300), " ".join(texts[:30]), "a1" * 80, "e" + "\u0301" * 40 + "t", None]
    manifest = port.read(model.to_bytes())
    ported = [port.score(manifest, {"x": text}) for text in new]
    assert ported == pytest.approx(model.decision_function(new), abs=1e-4)


def test_a_port_that_guesses_the_tokenizer_fails_the_examples(monkeypatch):
    manifest = port.read(make_model(names=["note"]).to_bytes())
    monkeypatch.setattr(port, "fold", str.lower)
    assert (
        max(abs(port.score(manifest, e["row"]) - e["score"]) for e in manifest["examples"]) > 0.01
    )


def test_no_example_has_a_cell_that_only_the_pool_could_give():
    records = mixed_records(120)
    for example in port.read(make_model(records=records).to_bytes())["examples"][:-1]:
        for name in ("note", "price", "seen", "position"):
            assert example["row"][name] not in [record[name] for record in records]
