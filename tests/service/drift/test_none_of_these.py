"""The answer "none of these", and the classes that may come of it."""

import pytest

from sparseband import ApiError, InputError
from tests.support.databases import one_database
from tests.support.numbers import refusal
from tests.support.topics import KNOWN, STRANGE, ticket_label, tickets

NONE = "none of these"
ROWS = tickets(200) + tickets(40, STRANGE)
STRANGERS = [row["id"] for row in ROWS[200:]]


@pytest.fixture(scope="module")
def mixed(upload):
    return upload(ROWS)


def with_strangers_answered(client, pool, classes=KNOWN):
    session = client.create_session(pool.id, classes)
    session.skip(STRANGERS[-1:])
    known = [row["id"] for row in ROWS[:40] if ticket_label(row["id"]) in classes]
    session.label({item: ticket_label(item) for item in known}, annotator="ada")
    assert session.info().classes == classes
    session.label(dict.fromkeys(STRANGERS[:30], NONE), annotator="ada")
    assert session.model().classes == [*classes, NONE]
    return session


def test_it_is_learned_and_a_cluster_of_it_becomes_a_class(client, mixed):
    session = with_strangers_answered(client, mixed)
    new = tickets(5, ["parcel"], "b") + tickets(5, ["garden"], "b")
    assert {each.label for each in session.predict(new)} == {NONE}
    assert {each.label for each in session.predict(new, min_confidence=0.01)} == {None}

    found = {each.item_ids[0].split("-")[0]: each for each in session.suggested_classes()}
    assert sorted(found) == ["garden", "parcel"]
    parcels = found["parcel"].item_ids
    assert len(parcels) >= 8
    assert all(item.startswith("parcel") for item in parcels)
    assert "courier" in found["parcel"].terms

    assert refusal(lambda: session.split_class("parcel", [*parcels, ROWS[0]["id"]]))[0] == 409
    assert session.info().classes == [*KNOWN, NONE]
    session.split_class("parcel", parcels)
    assert refusal(lambda: session.split_class("parcels", parcels))[0] == 409
    session.model()
    assert [each.label for each in session.predict(new)] == ["parcel"] * 5 + [NONE] * 5
    assert len(session.suggested_classes()) == 1


@one_database
def test_two_classes_keep_their_signed_score_and_their_threshold(client, mixed):
    session = with_strangers_answered(client, mixed, KNOWN[:2])
    rows = tickets(3, ["card"], "b") + tickets(3, ["loan"], "b")
    predictions = session.predict(rows, threshold=0.5, explain=True)
    assert [(p.label, p.score > 0) for p in predictions] == [("card", 0)] * 3 + [("loan", 1)] * 3
    for each in predictions:
        parts = sum(part.contribution for part in each.explanation)
        assert (each.intercept + parts, each.toward) == (
            pytest.approx(each.score, abs=1e-4),
            "loan",
        )


@one_database
def test_it_comes_back_from_an_export_and_outlives_a_renaming(client, mixed, tmp_path):
    first = with_strangers_answered(client, mixed)
    again = client.create_session(client.upload(first.export(tmp_path / "all.csv")).id, KNOWN)
    assert (again.info().classes, again.info().labeled) == ([*KNOWN, NONE], first.info().labeled)
    again.rename_class(NONE, "shopping")
    again.label({STRANGERS[35]: NONE})
    assert again.info().classes == [*KNOWN, "shopping", NONE]
    assert [each.item_id for each in again.labels() if each.label == NONE] == [STRANGERS[35]]


@one_database
def test_a_class_of_the_users_own_with_that_name_takes_the_answer(client, mixed):
    session = client.create_session(mixed.id, ["card", "None of These"])
    session.label({STRANGERS[0]: NONE})
    assert [each.label for each in session.labels()] == ["None of These"]


@one_database
def test_a_refused_answer_adds_no_class(client, mixed):
    search = client.create_session(mixed.id, KNOWN[:2], goal="find")
    with pytest.raises((ApiError, InputError), match="takes no"):
        search.label({STRANGERS[0]: NONE})
    session = client.create_session(mixed.id, KNOWN)
    with pytest.raises((ApiError, InputError), match="not a class"):
        session.label({STRANGERS[0]: NONE, STRANGERS[1]: "typo"})
    assert session.info().classes == KNOWN


@one_database
def test_a_class_is_learned_from_answers_that_an_audit_asked_for(client, mixed):
    session = client.create_session(mixed.id, KNOWN)
    session.label({row["id"]: ticket_label(row["id"]) for row in ROWS[:40]}, annotator="ada")
    session.model()
    audit = session.start_audit(len(ROWS))
    asked = [item.id for item in session.next(len(ROWS), audit=True, annotator="ada").items]
    session.label({i: NONE if i in STRANGERS else ticket_label(i) for i in asked}, annotator="ada")
    accuracy = session.audit(audit.id).estimates.accuracy

    parcels = [item for item in STRANGERS if item.startswith("parcel")]
    session.split_class("K7", parcels)
    assert session.model().labels_used == 40 + len(parcels)
    assert {each.label for each in session.predict(tickets(5, ["parcel"], "b"))} == {"K7"}
    assert session.audit(audit.id).estimates.accuracy == accuracy


def test_the_class_goes_with_its_last_answer(client, mixed, tmp_path):
    session = client.create_session(mixed.id, KNOWN)
    session.label({row["id"]: ticket_label(row["id"]) for row in ROWS[:40]})
    session.label(dict.fromkeys(STRANGERS[:2], NONE))
    slipped = session.model()
    session.correct(STRANGERS[0], KNOWN[0])
    assert session.info().classes == slipped.classes == [*KNOWN, NONE]
    session.undo(STRANGERS[1])
    assert session.info().classes == session.model().classes == KNOWN

    assert session.export(tmp_path / "earlier.csv", model_id=slipped.id).exists()
    assert refusal(lambda: session.start_audit(20, model_id=slipped.id))[0] == 409
    session.label({STRANGERS[1]: NONE})
    session.model()
    audit = session.start_audit(20)
    session.undo(STRANGERS[1])
    assert (session.info().classes, session.audit(audit.id).size) == ([*KNOWN, NONE], 20)
