"""Several votes on a row: what each screener owes, sees and exports."""

import json
import re

import pytest

from sparseband import ApiError
from tests.support.databases import one_database
from tests.support.samples import CLASSES, message_label, message_oracle, messages

OTHER = {"ham": "spam", "spam": "ham"}


@pytest.fixture
def settings():
    return {"goal": "find", "votes": 2, "recall": 0.7}


@pytest.fixture
def rows():
    return messages(90)


def screen(person, count):
    items = person.next(count, wait=60).items
    person.label({item.id: message_label(item.id) for item in items})
    return [item.id for item in items]


def exported(http, **query):
    lines = http.get("export", params={"format": "jsonl", **query}).text.splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def test_nobody_is_told_to_stop_while_they_owe_votes(session, join):
    ada, bob, read = join("Ada"), join("Bob"), 0
    while not ada.advice().stop:
        read += len(screen(ada, 10))
    screen(bob, 5)
    due = read - 5
    assert (ada.finding().stop, ada.finding().owed) == (True, 0)
    assert (bob.advice().stop, bob.finding().owed, bob.finding().read) == (False, due, 5)
    assert f"due on {due} rows" in bob.advice().reason
    assert session.finding(annotator="Bob") == bob.finding(annotator="Ada")
    team = session.finding()
    assert (team.stop, team.owed, team.owed_by) == (False, due, {"Bob": due})
    assert "You can stop" not in team.reason
    screen(bob, due)
    assert [each.advice().stop for each in (ada, bob, session)] == [True] * 3


@one_database
@pytest.mark.parametrize("settings", [{"votes": 2, "budget": 12}])
def test_the_advice_on_a_classifier_counts_votes_too(session, join):
    ada, bob = join("Ada"), join("Bob")
    screen(ada, 12)
    assert (bob.advice().stop, "due on 12 rows" in bob.advice().reason) == (False, True)
    assert "due on" not in ada.advice().reason


@pytest.mark.parametrize("settings", [{"goal": "find", "votes": 2}, {"goal": "find", "votes": 3}])
def test_a_screener_sees_the_same_whatever_the_other_voted(admin, session, join, settings):
    ada, bob = join("Ada"), join("Bob")
    first, *_ = screen(ada, 6)
    seen = []
    for adas in CLASSES:
        ada.correct(first, adas)
        before = bob.finding()
        receipt = bob.label({first: "spam"})
        info = bob.info()
        seen.append((before, receipt, bob.finding(), bob.advice(), info.labeled, info.tied))
        seen[-1] += (bob.reopen_skips(), bob.undo(first))
    assert seen[0] == seen[1]
    assert (seen[0][2].read, seen[0][2].found) == (1, 1)


@one_database
def test_a_third_screener_counts_what_the_others_have_settled(join):
    ada, bob, cy = map(join, ["Ada", "Bob", "Cy"])
    first, *_ = screen(ada, 6)
    screen(bob, 6)
    before = cy.finding()
    cy.label({first: OTHER[message_label(first)]})
    assert (before.read, before.owed, cy.finding()) == (6, 0, before)


@one_database
def test_a_screeners_own_program_shows_them_no_vote_either(join):
    join("Ada").label({"000": "spam"})
    bob = join("Bob")
    bob.label({"000": "ham"}, annotator="bot", source="automated")
    for own in (bob.finding(), bob.finding(annotator="bot")):
        assert (own.read, own.found, own.owed) == (1, 0, 0)


@one_database
def test_the_model_and_the_report_would_tell_and_so_are_withheld(session, join, rows, tmp_path):
    ada, bob = join("Ada"), join("Bob")
    ada.label({row["id"]: message_label(row["id"]) for row in rows[:12]})
    session.model()
    guesses = [guess.label for guess in session.predict(rows[:12])]
    assert guesses == [message_label(row["id"]) for row in rows[:12]]
    for look in (bob.model, lambda: bob.predict(rows), lambda: bob.save_report(tmp_path / "r")):
        with pytest.raises(ApiError, match="votes"):
            look()


def test_a_tie_is_no_label_and_a_ruling_is_no_opinion(session, join, http, tmp_path):
    ada, bob = join("Ada"), join("Bob")
    agreed, tied, ruled, pending, overruled, skipped = (i.id for i in ada.next(6).items)
    ada.label(dict.fromkeys([agreed, tied, ruled, pending, overruled], "spam"))
    ada.skip(skipped)
    bob.label({agreed: "spam", tied: "ham", ruled: "ham"})
    assert (session.info().labeled, session.info().tied) == (3, 2)
    before = session.agreement()
    session.correct(ruled, "ham", final=True)
    receipt = session.correct(overruled, "ham", final=True)
    assert (receipt.labeled, receipt.tied) == (4, 1)

    *people, judge = session.agreement().annotators
    assert people == before.annotators
    assert (judge.labels, judge.rulings, judge.compared) == (0, 2, 0)
    report = re.sub(r"\s+", " ", session.save_report(tmp_path / "r").read_text(encoding="utf-8"))
    assert "2 people, 0 programs" in report
    assert "A ruling settled 2 records" in report
    status = {i: row["sparseband_status"] for i, row in exported(http).items()}
    assert {i: each for i, each in status.items() if each} == {
        agreed: "voted",
        tied: "tied",
        ruled: "ruled",
        pending: "pending",
        overruled: "ruled",
        skipped: "skipped",
    }


@pytest.mark.parametrize("settings", [{"votes": 2}])
def test_merging_classes_ends_the_ties_between_them(session, join):
    session.add_class("scam")
    join("Ada").label({"000": "spam", "001": "spam"})
    assert join("Bob").label({"000": "scam", "001": "ham"}).labeled == 2
    assert (session.info().labeled, session.info().tied) == (0, 2)
    merged = session.merge_class("scam", "spam")
    assert (merged.labeled, merged.tied) == (1, 1)


@one_database
@pytest.mark.parametrize("rows", [[*messages(60), messages(1)[0] | {"id": "copy"}]])
def test_an_export_of_one_class_and_no_prediction_beside_a_decision(admin, session, http, tmp_path):
    assert exported(http, label="spam") == {}
    session.label({"000": "spam", "001": "spam"})  # the second against the model's grain
    session.run(message_oracle, labels=30)
    everything = exported(http)
    for row in everything.values():
        assert (row["sparseband_label"] is None) != (row["sparseband_prediction"] is None)
        assert row["sparseband_score"] is not None
    included = [i for i, row in everything.items() if row["sparseband_label"] == "spam"]
    assert [*exported(http, label="spam"), "copy"] == included
    assert http.get("export", params={"label": "spma"}).status_code == 422

    for kind in ("csv", "jsonl", "parquet"):
        for label, count in [(None, session.info().labeled), ("spam", session.finding().found)]:
            pool = admin.upload(session.export(tmp_path / f"export.{kind}", label=label))
            assert admin.create_session(pool.id, CLASSES, goal="find").info().labeled == count


@one_database
@pytest.mark.parametrize("rows", [[{"id": r["id"], "title": r["text"]} for r in messages(20)]])
def test_ris_tells_a_tie_from_no_label_and_comes_back_whole(admin, session, join, tmp_path):
    join("Ada").label({"000": "spam", "001": "spam"})
    join("Bob").label({"000": "ham", "001": "ham"})
    session.correct("001", "spam", final=True)
    text = (path := session.export(tmp_path / "all.ris")).read_text(encoding="utf-8")
    assert re.findall(r"sparseband_status: (\w+)", text) == ["tied", "ruled"]
    again = admin.create_session(admin.upload(path).id, CLASSES, goal="find")
    text = again.export(tmp_path / "again.ris").read_text(encoding="utf-8")
    assert re.findall(r"N1  - sparseband_(?:label|status): (\w+)", text) == ["spam", "ruled"]
    only = session.export(tmp_path / "included.ris", label="spam").read_text(encoding="utf-8")
    assert only.count("TY  - ") == 1
