"""Notes on items."""

import csv

import pytest

from sparseband.service.access.tokens import create_token
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, messages


@pytest.fixture
def note(http):
    def put(session, item_id, text, annotator="ada"):
        body = {"text": text, "annotator": annotator}
        http.put(f"/v1/sessions/{session.id}/notes/{item_id}", json=body).raise_for_status()

    return put


def notes_of(http, session, **request):
    found = http.get(f"/v1/sessions/{session.id}/notes", **request).json()["notes"]
    return [(note["item_id"], note["annotator"], note["text"]) for note in found]


def exported_notes(session, file):
    with session.export(file).open(encoding="utf-8-sig", newline="") as content:
        return {row["id"]: row["sparseband_notes"] for row in csv.DictReader(content)}


def test_a_note_can_be_replaced_and_removed_and_is_no_answer(http, session, note):
    for text in ("first thought", "second thought"):
        note(session, "002", text)
    note(session, "001", "unsure", "bob")
    assert notes_of(http, session) == [("001", "bob", "unsure"), ("002", "ada", "second thought")]
    assert notes_of(http, session, params={"id": "001"}) == [("001", "bob", "unsure")]
    note(session, "001", " ", "bob")
    assert len(notes_of(http, session)) == 1
    assert (session.info().labeled, list(session.history())) == (0, [])


def test_a_labeler_sees_only_their_own_notes(server, http, session, note):
    note(session, "001", "clearly spam")
    note(session, "001", "unsure", "bob")
    token = create_token(connect(server.settings["database"]), "bob", "labeler", [session.id])
    as_bob = {"headers": {"Authorization": f"Bearer {token}"}, "params": {"id": "001"}}
    assert notes_of(http, session, **as_bob) == [("001", "bob", "unsure")]
    [item] = http.get(f"/v1/sessions/{session.id}/items", **as_bob).json()["items"]
    assert [note["text"] for note in item["notes"]] == ["unsure"]


def test_notes_survive_an_export_and_a_reuse(client, http, session, note, upload, tmp_path):
    session.label({"003": "spam"})
    note(session, "001", "two\nlines")
    assert exported_notes(session, tmp_path / "out.csv")["001"] == "ada: two\nlines"
    reimported = client.create_session(client.upload(tmp_path / "out.csv").id, CLASSES)
    note(reimported, "001", "agreed", "bob")
    both = exported_notes(reimported, tmp_path / "again.csv")["001"]
    assert both == "ada: two\nlines\nbob: agreed"
    later = client.create_session(upload(messages(9)).id, CLASSES, labels_session=session.id)
    assert notes_of(http, later) == notes_of(http, session)
    assert later.info().seeding.reuse.matched == 1
