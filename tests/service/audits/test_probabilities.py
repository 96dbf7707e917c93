import pytest

from tests.support.databases import one_database
from tests.support.numbers import CLASSES, ROWS, TRUTH, answer_audit, census, oracle


@pytest.fixture
def start(http, trained):
    return lambda **body: http.post(f"/v1/sessions/{trained.id}/audits", json=body)


@one_database
def test_an_audit_sets_the_probabilities_against_its_answers(trained):
    audit = trained.start_audit(600)
    answer_audit(trained)
    found = trained.audit(audit.id).estimates.calibration
    confidences = [p.probabilities[p.label] for p in trained.predict(ROWS, model_id=audit.model_id)]
    # The 40 rows that it learned are judged by stand-ins.
    assert found.claimed == pytest.approx(sum(confidences) / len(ROWS), abs=0.02)
    assert sum(each.share for each in found.bins) == pytest.approx(1)


@one_database
def test_an_audit_shows_that_a_model_is_too_sure(trained):
    audit = trained.start_audit(60)
    answer_audit(trained, lambda items: [CLASSES[label == "low"] for label in oracle(items)])
    assert trained.audit(audit.id).estimates.calibration.verdict == "overconfident"


@one_database
def test_a_threshold_is_audited_as_it_predicts(trained, start):
    audit = trained.audit(start(size=600, threshold=0.9).json()["id"])
    answer_audit(trained)
    predicted = census(trained, audit.id, trained.predict(ROWS, threshold=0.9))
    called = [t for p, t in zip(predicted, TRUTH, strict=True) if p == "high"]
    done = trained.audit(audit.id)
    assert (done.threshold, done.positive) == (0.9, "high")
    assert done.estimates.recall.value == pytest.approx(called.count("high") / TRUTH.count("high"))
    assert len(called) < sum(each.label == "high" for each in trained.predict(ROWS))
    assert trained.advice().audit_id is None


@pytest.mark.parametrize("body", [{"positive": "high"}, {"threshold": 0.5, "positive": "eggs"}])
@one_database
def test_a_threshold_that_cannot_be_applied_is_refused(trained, start, body):
    assert start(**body).status_code == 422
    assert list(trained.audits()) == []


def confidence(predictions):
    return sum(each.probabilities[each.label] for each in predictions) / len(predictions)


def careless(items):
    """So the model is right far less often than it thinks."""
    truth = zip(items, oracle(items), strict=True)
    return [label if int(item.id) % 5 > 1 else CLASSES[label == "low"] for item, label in truth]


def test_an_audit_corrects_the_probabilities_of_this_model_and_of_later_ones(trained):
    audit, before = trained.start_audit(300), trained.predict(ROWS)
    offered = trained.next(5, annotator="ada").items
    answer_audit(trained, careless)
    done, corrected, after = trained.audit(audit.id), trained.model(), trained.predict(ROWS)
    assert (corrected.sharpened, done.current) == (True, True)
    assert trained.sharpen(audit.id).id == corrected.id
    assert [(each.label, each.score) for each in after] == [(p.label, p.score) for p in before]
    assert confidence(after) == pytest.approx(done.estimates.accuracy.value, abs=0.08)
    assert confidence(before) > confidence(after) + 0.1
    assert trained.predict(ROWS, model_id=audit.model_id) == before
    assert trained.next(10, annotator="ada").items[:5] == offered

    trained.run(oracle, labels=10)
    assert (trained.model().epoch, trained.model().sharpened) == (corrected.epoch + 1, False)
    assert confidence(trained.predict(ROWS)) == pytest.approx(confidence(after), abs=0.03)


@one_database
def test_a_cancelled_audit_counts_as_far_as_it_went(trained):
    audit, before = trained.start_audit(300), trained.predict(ROWS)
    answer_audit(trained, careless, labels=150)
    trained.audit(trained.cancel_audit(audit.id).id)
    assert confidence(before) > confidence(trained.predict(ROWS)) + 0.1
