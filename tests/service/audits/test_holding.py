"""Rows and leases stay an audit's for just as long as it needs them."""

import pytest

from tests.support.samples import CLASSES, message_label, messages

ROWS = 40


@pytest.fixture(scope="module")
def pool(upload):
    return upload(messages(ROWS))


def labeled(client, pool, count, annotator, source="human", wrong=(), **settings):
    session = client.create_session(pool.id, CLASSES, **settings)
    labels = {f"{n:03}": "ham" if n in wrong else message_label(n) for n in range(count)}
    session.label(labels, annotator=annotator, source=source)
    session.model()
    return session


def answer_the_audit(session, annotator):
    items = session.next(ROWS, annotator=annotator, audit=True, wait=60).items
    session.label({item.id: message_label(item.id) for item in items}, annotator=annotator)


def test_one_answer_leaves_another_s_lease_on_the_row_to_the_audit(client, pool):
    session = labeled(client, pool, ROWS, "rules", "automated", votes=2)
    session.start_audit(20)
    [row], [same] = (session.next(annotator=n, audit=True, wait=60).items for n in ("ada", "bob"))
    for name in ("ada", "bob"):
        session.label({row.id: "ham"}, annotator=name)
    assert row.id == same.id
    assert [event.audit for event in session.history() if event.source == "human"] == [True, True]


def test_rows_go_back_to_training_once_an_ended_audit_s_answers_are_withdrawn(client, pool, http):
    session = labeled(client, pool, 10, "ada")
    audit = session.start_audit(ROWS)
    answer_the_audit(session, "bob")
    session.cancel_audit(audit.id)
    assert session.info().status == "finished"
    http.post(f"/v1/sessions/{session.id}/withdrawals", json={"annotator": "bob"})
    assert len(session.next(ROWS).items) == ROWS - 10


def test_training_on_an_audit_refits_though_no_count_changes(client, pool):
    session = labeled(client, pool, ROWS, "rules", "automated", wrong={3, 6})
    before, audit = session.model().id, session.start_audit(ROWS)
    answer_the_audit(session, "bob")
    session.cancel_audit(audit.id, train=True)
    assert session.model().id != before
