import pytest

from tests.support.databases import one_database
from tests.support.numbers import CLASSES, ROWS, answer_audit


def plain(items):
    return [CLASSES[item.data["x"] > 0] for item in items]


def noisy(items):
    """A quarter of its answers go against the rule, and nothing in the row tells which."""
    return [
        CLASSES[(item.data["x"] > 0) != (round(1e6 * item.data["z"]) % 4 == 0)] for item in items
    ]


def label_until_advised(session, answering):
    while not (advice := session.advice()).stop:
        assert session.run(answering, labels=20, batch=20)
        session.model()
    return advice


@one_database
def test_the_advice_draws_on_a_finished_audit(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", epsilon=0.4)
    assert not session.advice().stop
    session.run(plain, labels=40, batch=40)
    session.model()
    audit = session.start_audit(200)
    answer_audit(session, plain, labels=100)
    assert not session.advice().stop
    answer_audit(session, plain)
    advice = session.advice()
    assert (advice.stop, advice.outcome, advice.audit_id) == (True, "met", audit.id)
    assert advice.target == pytest.approx(0.6)
    assert "A program answered" in advice.reason


@one_database
def test_an_audit_of_an_early_model_does_not_speak_for_a_later_one(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", epsilon=0.05)
    # Ten rows on which z looks as if it were the answer.
    alike = [n for n, row in enumerate(ROWS[:500]) if 0 < row["x"] * 8 / row["z"] < 1]
    session.label({str(n): CLASSES[ROWS[n]["x"] > 0] for n in alike[:10]})
    session.model()
    audit = session.start_audit(60)
    answer_audit(session, plain)
    assert session.audit(audit.id).estimates.accuracy.high < 0.95
    assert session.audit(audit.id).current

    advice = label_until_advised(session, plain)
    assert "short of" not in advice.reason
    assert "earlier model" in advice.reason
    assert not session.audit(audit.id).current


def test_an_audit_does_not_speak_for_rows_that_came_later(client, upload, http):
    pool = upload(ROWS[:300])
    session = client.create_session(pool.id, CLASSES, strategy="svm", epsilon=0.3)
    session.run(plain, labels=40, batch=40)
    session.model()
    audit = session.start_audit(100)
    answer_audit(session, plain)
    assert session.advice().outcome == "met"
    http.post(f"/v1/pools/{pool.id}/rows?wait=60", json={"rows": ROWS[300:500]}).raise_for_status()
    grown = session.audit(audit.id)
    assert (grown.status, grown.rows, grown.rows_added) == ("complete", 300, 200)
    assert not grown.current
    assert not session.advice().stop


@one_database
def test_a_poor_audit_is_not_called_good_and_settled_is_not_called_found(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", epsilon=0.15)
    assert "may still be 'high'" in label_until_advised(session, noisy).reason
    session.start_audit(100)
    answer_audit(session, noisy)
    advice = session.advice()
    assert advice.outcome == "short"
    assert "the target of 85.0%" in advice.reason


@one_database
def test_no_target_is_named_or_missed_unless_one_was_set(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random")
    session.label({str(n): CLASSES[row["x"] > 0] for n, row in enumerate(ROWS[:500])})
    session.model()
    assert "Only an audit" in session.advice().reason
    session.start_audit(100)
    advice = session.advice()
    assert (advice.outcome, advice.target, session.info().epsilon) == ("exhausted", None, 0.01)
    assert "target" not in advice.reason


@one_database
def test_many_labels_at_once_are_not_asked_for_a_hundred(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", epsilon=0.02)
    session.label({str(n): CLASSES[ROWS[n]["x"] > 0] for n in range(300)})
    session.model()
    assert "50 more labels" in session.advice().reason


@one_database
def test_a_fixed_schedule_is_told_in_epochs(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="zhang2018", sparsity=1)
    plan = session.info().plan
    session.run(plain, labels=plan.quotas[0], batch=200)
    session.model()
    assert f"{plan.epochs - 1} epochs to go" in session.advice().reason


@one_database
def test_corrections_do_not_make_the_advice_forget_that_the_model_settled(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random", epsilon=0.1)
    label_until_advised(session, plain)
    label = min(session.labels(), key=lambda label: abs(ROWS[int(label.item_id)]["x"]))
    for turn in range(1, 51):
        session.correct(
            label.item_id,
            CLASSES[(CLASSES.index(label.label) + turn) % 2],
            annotator="oracle",
            source="automated",
        )
        session.model()
    assert session.advice().outcome == "settled"
