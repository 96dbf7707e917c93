from typing import get_args

import numpy as np
import pytest
from scipy.sparse import csc_matrix

from sparseband import InputError, Learner
from sparseband.learner.strategies import StrategyName
from sparseband.planted import plant
from tests.support.databases import one_database
from tests.support.samples import npy_bytes

WORLD = plant(rows=800, dimension=20, sparsity=3, held_out=500, seed=1)
TRUTH = np.where(WORLD.is_positive(WORLD.pool), "yes", "no")


@one_database
@pytest.mark.parametrize("strategy", get_args(StrategyName))
def test_it_asks_and_learns_what_a_session_does(client, upload, strategy):
    own = {"c1": 0.005} if strategy == "zhang2018" else {}
    settings = {"strategy": strategy, "sparsity": 3, "seed": 4, **own}
    pool = upload(npy_bytes(WORLD.pool), "pool.npy")
    session = client.create_session(pool.id, ["no", "yes"], **settings)
    learner = Learner(WORLD.pool, ["no", "yes"], **settings)
    for turn in range(15):
        rows = learner.ask(4)
        assert [int(item.id) for item in session.next(4, wait=30).items] == rows.tolist()
        if turn == 3:
            learner.tell(rows, [None] * len(rows))
            session.skip(rows)
        else:
            learner.tell(rows, TRUTH[rows])
            session.label(dict(zip(rows, TRUTH[rows], strict=True)))
    model, (weights, intercepts) = session.model(), learner.weights()
    assert {weight.index: weight.value for weight in model.weights} == pytest.approx(
        {index: weights[0, index] for index in np.flatnonzero(weights[0])}
    )
    assert intercepts == pytest.approx([model.intercept])


def test_many_classes_on_a_sparse_matrix_until_it_is_used_up():
    classes = np.arange(63) % 3 * 10
    features = np.eye(3)[classes // 10] + np.random.default_rng(0).normal(0, 0.1, (63, 3))
    learner = Learner(csc_matrix(features), [20, 0, 10], strategy="svm")
    while len(rows := learner.ask(20)):
        learner.tell(rows, classes[rows])
    assert learner.labels == dict(enumerate(classes))
    assert learner.predict(features).tolist() == classes.tolist()
    likeliest = learner.classes_[learner.predict_proba(features).argmax(axis=1)]
    assert likeliest.tolist() == classes.tolist()
    weights, intercepts = learner.weights()
    scores = features @ weights.T + intercepts
    assert learner.decision_function(features) == pytest.approx(scores, abs=1e-5)


def test_corrections_are_fitted_at_once_and_stragglers_on_request():
    learner = Learner(WORLD.pool, ["no", "yes"], strategy="svm")
    learner.tell(range(9), TRUTH[:9])
    assert not learner.fitted
    learner.refit()
    scores = learner.decision_function(WORLD.held_out)
    learner.tell(range(9), np.where(TRUTH[:9] == "yes", "no", "yes"))
    assert np.corrcoef(scores, learner.decision_function(WORLD.held_out))[0, 1] < -0.99


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda _: Learner([[np.nan]], [0, 1]), "finite"),
        (lambda _: Learner([["text"]], [0, 1]), "numbers"),
        (lambda _: Learner([1, 2], [0, 1]), "shape"),
        (lambda _: Learner([[1]], [0, 0]), "different classes"),
        (lambda _: Learner([[1]], [0, 1], kernel="rbf"), "svm"),
        (lambda _: Learner([[1]], [0, 1], budget=5), "budget"),
        (lambda learner: learner.tell([0, -1], ["no", "no"]), "from 0 to 799"),
        (lambda learner: learner.tell([True, False], ["no", "no"]), "their numbers"),
        (lambda learner: learner.tell([0, 1], ["no", "maybe"]), "maybe"),
        (lambda learner: learner.tell([0, 1], ["no"]), "2 rows"),
        (lambda learner: learner.predict(WORLD.pool), "no model yet"),
        (lambda learner: learner.predict(WORLD.pool[:, :5]), "5 features"),
    ],
)
def test_misuse_is_explained_and_changes_nothing(misuse, cause):
    learner = Learner(WORLD.pool, ["no", "yes"])
    with pytest.raises(InputError, match=cause):
        misuse(learner)
    assert learner.labels == {}
