"""Audits of small pools, and giving their rows back."""

import pytest

from tests.support.databases import one_database
from tests.support.numbers import CLASSES, ROWS, answer_audit, label_as_a_person, refusal


@pytest.fixture(scope="module")
def sixty(upload):
    return upload(ROWS[:60])


@pytest.fixture
def small(client, sixty):
    session = client.create_session(sixty.id, CLASSES, strategy="random")
    label_as_a_person(session, 20)
    assert session.model().id
    return session


def cancel(http, session, audit, **body):
    reply = http.post(f"/v1/sessions/{session.id}/audits/{audit.id}/cancel", json=body)
    return reply.raise_for_status().json()


@one_database
def test_the_default_size_leaves_a_small_pool_rows_to_train_on(small, http):
    path = f"/v1/sessions/{small.id}/audits"
    assert http.get(path).json()["suggested_size"] == 20
    audit = small.audit(http.post(path).json()["id"])
    assert (audit.size, audit.warning) == (20, None)
    assert small.info().status == "labeling"


@one_database
def test_an_audit_that_takes_every_row_says_so_and_can_be_cancelled(small, http):
    audit = small.start_audit(100)
    assert "40 of the 40 rows" in audit.warning
    assert small.info().status == "finished"
    assert not small.advice().stop
    assert "Cancel" in small.advice().reason
    label_as_a_person(small, 15, audit=True)
    small.next(5, audit=True, annotator="bob")

    for _ in range(2):
        cancelled = cancel(http, small, audit)
        assert (cancelled["status"], cancelled["ended"]) == ("replaced", "cancelled")
    assert cancelled["warning"] is None
    small.model()
    assert small.next(audit=True, wait=60).status == "finished"
    assert len(small.next(60).items) == 25
    assert refusal(lambda: small.enlarge_audit(audit.id, 200))[0] == 409


@one_database
def test_a_cancelled_audit_keeps_its_figures(trained, http):
    audit = trained.start_audit(200)
    answer_audit(trained, labels=50)
    before = trained.audit(audit.id).estimates
    cancel(http, trained, audit)
    assert before.answered >= 50
    assert trained.audit(audit.id).estimates == before


def test_an_audit_can_be_cancelled_before_it_is_drawn(trained, http, damaged_model):
    with damaged_model(trained):
        audit = trained.start_audit(20)
        assert audit.status == "drawing"
        cancel(http, trained, audit)
    assert trained.audit(audit.id).status == "replaced"
    assert trained.next(audit=True, wait=30).status == "finished"
    assert trained.start_audit(20).status == "labeling"


def test_a_cancelled_audit_can_hand_its_labels_to_training(small, http):
    audit = small.start_audit(100)
    label_as_a_person(small, 30, audit=True)
    figures = small.audit(audit.id).estimates
    for _ in range(2):
        cancel(http, small, audit, train=True)
        assert small.info().labeled == small.model().labels_used == 50
    assert label_as_a_person(small, 60) == 10
    assert small.info().status == "finished"
    assert small.audit(audit.id).estimates.answered >= figures.answered
    assert http.get(f"/v1/sessions/{small.id}/audits/{audit.id}/comparison").status_code == 409
