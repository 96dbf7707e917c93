"""Novelty tells strangers in texts, tables and vectors, and keeps none of the pool's rows."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from sparseband import InputError
from sparseband.arrays import dense
from sparseband.features.encoded import encode
from sparseband.features.featurizer import fit_featurizer
from sparseband.learner.decision import Halfspace
from sparseband.model.classifier import Model
from sparseband.model.novelty.detector import Detector, fit_reference, fit_scale
from sparseband.tables.batch import Batch
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from tests.support.topics import STRANGE, tickets

TEXT = [Column(name="text", kind="text")]
TABLE = [
    Column(name="amount", kind="number"),
    Column(name="fee", kind="number"),
    Column(name="country", kind="category"),
    Column(name="day", kind="date"),
]


def model_of(columns, batch):
    featurizer, cut = fit_featurizer(columns, batch), len(batch) // 3
    rows, held_out = (
        encode(featurizer, batch.take(part)) for part in (range(cut, len(batch)), range(cut))
    )
    reference = fit_reference(rows, held_out)
    detector = Detector(reference=reference, scale=fit_scale(reference.surprise(held_out)))
    decision = Halfspace(np.array([0]), np.array([1.0]))
    made = Model(featurizer, decision, ["no", "yes"], {}, detector=detector)
    return Model.from_bytes(made.to_bytes())


def payments(count, seed, **changes):
    random = np.random.default_rng(seed)
    return [
        {
            "amount": (amount := random.normal(100, 20)),
            "fee": amount / 10 + random.normal(0, 0.2),
            "country": random.choice(["fr", "de", "es"]).item(),
            "day": f"2020-03-{random.integers(10, 29)}",
        }
        | changes
        for _ in range(count)
    ]


def vectors(count, seed, kinds, sparse):
    centres = np.repeat(np.eye(6), 5, axis=1)
    random = np.random.default_rng(seed)
    rows = centres[random.choice(kinds, count)] * random.uniform(0.5, 1.5, (count, 30))
    return csr_array(rows.astype("f4")) if sparse else (rows + 1e4).astype("f4")


def assert_tells(model, usual, *strangers):
    novelty = model.novelty(usual)
    assert 0.02 < np.mean(novelty > 0.95) < 0.08
    assert 0.44 < novelty.mean() < 0.56
    for rows in strangers:
        assert np.mean(model.novelty(rows) > 0.95) > 0.9
    np.testing.assert_allclose(model.novelty(usual[:1]), novelty[:1], atol=1e-4)


def test_texts_with_unknown_words_stand_out():
    model = model_of(TEXT, batch_from_records(tickets(1500), TEXT))
    half_known = [{"text": f"{row['text']} lorem ipsum dolor sit amet"} for row in tickets(50)]
    assert_tells(model, tickets(2000, batch="b"), tickets(100, STRANGE), half_known, [""])


def test_new_values_far_numbers_and_odd_pairs_stand_out_but_new_dates_do_not():
    model = model_of(TABLE, batch_from_records(payments(1500, 0), TABLE))
    changes = {"country": "it"}, {"amount": 1e300}, {"amount": 70, "fee": 13}
    usual = payments(2000, 1, day="2031-12-01")
    assert_tells(model, usual, *(payments(50, 2, **change) for change in changes))


@pytest.mark.parametrize("sparse", [False, True])
def test_vectors_of_another_cluster_stand_out(sparse):
    columns = [Column(name="v", kind="vector", width=30, sparse=sparse)]
    pool = Batch([""] * 1500, {}, {"v": vectors(1500, 0, [0, 1, 2], sparse)})
    huge = vectors(5, 3, [4], sparse) * np.float32(1e30)
    usual, strangers = vectors(2000, 1, [0, 1, 2], sparse), vectors(50, 2, [4], sparse)
    assert_tells(model_of(columns, pool), usual, strangers, huge)


@pytest.mark.parametrize("count", [3, 9, 300])
def test_no_prototype_is_a_row_even_one_that_lies_apart(count):
    rows = np.random.default_rng(0).normal(size=(count, 8)).astype("f4")
    rows[count // 3] += 50  # the first that a cluster starts from
    columns = [Column(name="v", kind="vector", width=8)]
    [view] = model_of(columns, Batch([""] * count, {}, {"v": rows})).detector.reference.views
    kept = np.vstack([view.prototypes * view.unit + view.origin, view.origin])
    assert np.linalg.norm(kept[:, None] - rows, axis=2).min() > 0.1


def test_a_prototype_has_only_words_that_three_of_its_rows_share():
    rows = tickets(600)
    for topic in ("card", "loan", "login"):  # a known word, but in one row of each topic
        next(row for row in rows[200:] if topic in row["id"])["text"] += " jaundice"
    [view] = model_of(TEXT, batch_from_records(rows, TEXT)).detector.reference.views
    assert not dense(view.prototypes)[:, view.terms.index("jaundice")].any()


def test_a_file_whose_novelty_does_not_fit_its_features_is_refused():
    model = model_of(TEXT, batch_from_records(tickets(100), TEXT))
    model.detector = model_of(TEXT, batch_from_records(tickets(100, STRANGE), TEXT)).detector
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(model.to_bytes())


def test_a_model_without_novelty_says_so():
    model = model_of(TEXT, batch_from_records(tickets(100), TEXT))
    model.detector = None
    for ask in (model.novelty, lambda rows: model.predict(rows, max_novelty=0.9)):
        with pytest.raises(InputError, match="no novelty"):
            ask(["lost card"])
