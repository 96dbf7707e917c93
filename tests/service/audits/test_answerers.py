"""An audit measures against people, and against programs only where it asked them."""

import pytest

from tests.support.databases import one_database
from tests.support.numbers import (
    CLASSES,
    ROWS,
    TRUTH,
    answer_audit,
    label_as_a_person,
    oracle,
    true_accuracy,
)

RULE = {str(n): CLASSES[row["x"] > -0.5] for n, row in enumerate(ROWS[:500])}


def rule(items):
    return [CLASSES[item.data["x"] > -0.5] for item in items]


def answerers(session, audit):
    found = session.audit(audit.id).estimates.answered_by
    return {(each.annotator, each.source) for each in found}


@pytest.fixture(scope="module")
def with_column(upload):
    rows = [row | {"label": CLASSES[row["x"] > -0.5]} for row in ROWS]
    return upload(rows, columns={"label": "answer"})


@pytest.fixture
def ruled(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="svm")
    session.label(RULE, annotator="rule", source="automated")
    assert session.model().id
    return session


@pytest.fixture
def imported(client, with_column):
    session = client.create_session(with_column.id, CLASSES, strategy="svm", labels_column="label")
    assert session.model().id
    return session


@pytest.mark.parametrize("teacher", ["ruled", "imported"])
@one_database
def test_the_labels_that_taught_a_model_do_not_grade_it(server, request, teacher):
    session = request.getfixturevalue(teacher)
    before = session.info()
    audit = session.start_audit(150)
    assert (audit.status, audit.estimates) == ("labeling", None)
    assert label_as_a_person(session, 200, audit=True) == audit.remaining > 130

    done = session.audit(audit.id)
    truth = true_accuracy(session, audit.model_id)
    assert done.estimates.accuracy.value == pytest.approx(truth, abs=0.2)
    assert done.estimates.accuracy.high < 0.85
    assert answerers(session, audit) == {("ada", "human")}
    assert (session.info(), session.model().id) == (before, audit.model_id)


@one_database
def test_a_program_that_labels_after_the_draw_answers_nothing_unasked(trained, http):
    audit = trained.start_audit(100)
    trained.next(5, audit=True)
    ids = list(RULE)
    trained.label({i: RULE[i] for i in ids[:250]}, annotator="rule", source="automated")
    trained.skip(ids[250:], annotator="rule", source="automated")
    assert trained.audit(audit.id).remaining == audit.remaining
    http.delete(f"/v1/sessions/{trained.id}/leases")
    assert label_as_a_person(trained, 200, audit=True) == audit.remaining
    assert trained.audit(audit.id).estimates.skipped == 0


@one_database
def test_a_program_s_earlier_abstentions_are_not_skips_of_the_audit(trained):
    trained.run(lambda items: [None] * len(items), batch=500)
    audit = trained.start_audit(50)
    assert label_as_a_person(trained, 200, audit=True) == audit.remaining > 35
    assert trained.audit(audit.id).estimates.skipped == 0
    assert trained.info().labeled == 40


@pytest.mark.parametrize("answering", [rule, oracle], ids=["the same", "other labels"])
@one_database
def test_a_program_that_is_asked_counts_for_that_audit_alone(ruled, answering):
    first = ruled.start_audit(300)
    assert answer_audit(ruled, answering, annotator="rule") == first.remaining
    done = ruled.audit(first.id)
    assert (done.status, answerers(ruled, first)) == ("complete", {("rule", "automated")})
    assert (done.estimates.accuracy.value > 0.9) == (answering is rule)
    assert ruled.info().labeled == 500

    second = ruled.start_audit(60)
    assert second.remaining == len({int(d.item_id) % 500 for d in ruled.audit_draws(second.id)})
    assert ruled.audit(first.id).estimates == done.estimates


@pytest.mark.parametrize(("asks_as", "answers_as"), [("bot", None), (None, "bot")])
@one_database
def test_a_program_need_not_give_its_name_twice(trained, asks_as, answers_as):
    audit = trained.start_audit(40)
    items = trained.next(40, annotator=asks_as, audit=True).items
    labels = dict(zip([item.id for item in items], oracle(items), strict=True))
    trained.label(labels, annotator=answers_as, source="automated")
    assert trained.audit(audit.id).status == "complete"


def test_rows_on_which_the_audit_s_program_abstains_are_offered_to_people(trained):
    audit = trained.start_audit(80)
    answer_audit(trained, lambda items: [None] * 10 + oracle(items)[10:])
    assert trained.audit(audit.id).estimates.skipped >= 10
    assert label_as_a_person(trained, 200, audit=True) == 10
    assert trained.audit(audit.id).estimates.skipped == 0


@one_database
def test_an_undone_answer_comes_back_to_the_audit_and_not_to_training(ruled):
    audit = ruled.start_audit(20)
    item = ruled.next(annotator="ada", audit=True).items[0]
    ruled.label({item.id: "low"}, annotator="ada")
    ruled.undo(item.id, annotator="ada")
    assert ruled.audit(audit.id).remaining == audit.remaining
    ruled.label({item.id: "high"}, annotator="ada")
    assert [event.audit for event in ruled.history() if event.annotator == "ada"] == [True] * 3


@one_database
def test_a_row_left_with_only_its_audit_answer_is_held_out(ruled):
    ruled.start_audit(20)
    item = ruled.next(annotator="ada", audit=True).items[0]
    ruled.label({item.id: "low"}, annotator="ada")
    ruled.undo(item.id, annotator="rule")
    assert (ruled.info().labeled, ruled.info().status) == (499, "finished")
    assert ruled.model().labels_used == 499


def test_with_two_votes_an_audit_leaves_no_row_that_nobody_can_finish(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="svm", votes=2)
    session.label(RULE, annotator="rule", source="automated")
    session.model()
    audit = session.start_audit(40)
    for person in ("ada", "bob"):
        assert label_as_a_person(session, 200, annotator=person, audit=True) == audit.remaining
    assert session.audit(audit.id).status == "complete"
    assert label_as_a_person(session, 1000) == 500 - audit.remaining
    assert session.info().status == "finished"


@one_database
def test_a_person_s_training_label_counts_as_it_stands(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="svm")
    session.label({str(n): TRUTH[n] for n in range(500)}, annotator="ada")
    session.model()
    assert session.start_audit(50).status == "complete"
