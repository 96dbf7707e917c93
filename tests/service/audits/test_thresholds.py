"""Thresholds rest on answers that the model did not learn from, and can be served."""

import csv
import random

import numpy as np
import pytest

from sparseband import load_model
from tests.support.databases import one_database
from tests.support.numbers import CLASSES, ROWS, answer_audit, label_as_a_person, refusal
from tests.support.samples import message_oracle


def noisy_rows(count, seed):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, count))
    return [
        {"x": a, "z": b} for a, b in zip(x.tolist(), z.tolist(), strict=True)
    ], x + noise / 2 > 0.5


@one_database
def test_an_easy_target_is_answered_at_once_with_its_range(session):
    session.run(message_oracle, labels=40)
    session.model()
    for measure in ("precision", "recall"):
        found = session.threshold(**{measure: 0.8})
        bounds = getattr(found, f"{measure}_range")
        assert 0.8 <= bounds.low < getattr(found, measure) < bounds.high
        assert (found.labels, found.audit_answers) == (40, 0)
        assert found.share == pytest.approx(1 / 3, abs=0.03)


@one_database
def test_learning_coin_flips_by_heart_earns_no_promise(client, upload):
    rng = random.Random(0)
    words = [f"w{rng.getrandbits(20):x}" for _ in range(300)]
    rows = [{"id": str(n), "text": " ".join(rng.sample(words, 12))} for n in range(150)]
    session = client.create_session(upload(rows).id, CLASSES)
    session.label({row["id"]: rng.choice(CLASSES) for row in rows})
    session.model()
    assert refusal(lambda: session.threshold(precision=0.9))[0] == 409
    assert refusal(lambda: session.threshold(recall=0.95))[0] == 409


@pytest.mark.parametrize(("measure", "side"), [("precision", "high"), ("recall", "low")])
def test_a_refusal_offers_the_audit_that_settles_it(client, upload, measure, side):
    rows, truth = noisy_rows(1500, seed=0)
    session = client.create_session(upload(rows).id, CLASSES, strategy="random")
    nearest = sorted(range(1500), key=lambda n: abs(rows[n]["x"] - 0.5))[:400:20]
    session.label({str(n): CLASSES[truth[n].item()] for n in nearest})
    model, target = session.model(), {measure: 0.9}
    status, detail = refusal(lambda: session.threshold(**target))
    assert (status, "An audit could" in detail) == (409, True)

    audit = session.start_audit(400, **target)
    assert (getattr(audit, measure), audit.model_id, audit.positive) == (0.9, model.id, "high")
    deciding = [each for each in audit.strata if each.prediction == side]
    chance = sum(each.drawn for each in deciding) / sum(each.rows for each in deciding)
    assert chance > 1.2 * audit.size / 1500
    answer_audit(session, lambda items: [CLASSES[truth[int(item.id)].item()] for item in items])
    session.audit(audit.id)
    found = session.threshold(**target)
    assert (found.model_id, found.audit_answers > 350) == (model.id, True)
    new, truth = noisy_rows(5000, seed=1)
    called = np.array([p.label == "high" for p in session.predict(new, threshold=found.threshold)])
    assert (called & truth).sum() / (called if measure == "precision" else truth).sum() >= 0.9


@one_database
def test_no_audit_is_offered_or_started_for_what_is_out_of_reach(trained):
    for ask in (trained.threshold, trained.start_audit):
        status, detail = refusal(lambda: ask(precision=1))  # noqa: B023
        assert (status, "out of this model's reach" in detail) == (409, True)
    assert refusal(lambda: trained.start_audit(precision=0.9, threshold=0.5))[0] == 422
    assert list(trained.audits()) == []


def test_a_pinned_threshold_is_served_everywhere_and_comes_back(trained, tmp_path):
    def labels(**rule):
        return [prediction.label for prediction in trained.predict(ROWS, **rule)]

    model, threshold = trained.model(), 0.9123456789012345
    usual, strict = labels(), labels(threshold=threshold)
    live = trained.pin(model.id, threshold=threshold)
    assert (live.threshold, live.positive) == (threshold, "high")
    assert labels() == labels(model_id=model.id) == strict != usual
    assert labels(threshold=0) == ["high"] * len(ROWS)
    with trained.export(tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        assert [row["sparseband_prediction"] for row in csv.DictReader(file)] == strict
    offline = load_model(trained.save_model(tmp_path / "model"))
    assert offline.predict(ROWS).tolist() == offline.to_sklearn().predict(ROWS).tolist() == strict
    assert trained.start_audit(20).threshold == threshold

    label_as_a_person(trained, 10)
    assert (trained.promote().threshold, labels(model_id=model.id)) == (None, usual)
    assert (trained.roll_back().threshold, labels()) == (threshold, strict)
    assert (trained.pin(model.id).threshold, labels()) == (None, usual)
    assert refusal(lambda: trained.pin(None, threshold=0.5))[0] == 422
    assert refusal(lambda: trained.pin(model.id, threshold=0.5, positive="eggs"))[0] == 422


@one_database
def test_a_target_that_the_model_is_expected_to_miss_is_called_unlikely(client, upload):
    """A third of the upper half is not of the class, so precision stays near two thirds."""
    rows = [{"x": n / 100} for n in range(600)]
    session = client.create_session(upload(rows).id, CLASSES, strategy="svm")
    session.label({str(n): CLASSES[n >= 300 and n % 3 > 0] for n in range(0, 600, 10)})
    session.model()
    status, detail = refusal(lambda: session.threshold(precision=0.9))
    assert (status, "probably out of" in detail, "An audit could" in detail) == (409, True, False)
    assert session.start_audit(20, precision=0.9).precision == 0.9
