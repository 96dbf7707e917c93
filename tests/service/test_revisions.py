"""Rows that are edited and removed while their sessions run."""

import json

import pytest

from sparseband import ApiError, InputError
from tests.support.databases import one_database
from tests.support.samples import CLASSES, csv_bytes, message_label, message_oracle, messages

ROWS = messages(60)
OTHER_WORDS = "An entirely different message, about the weather"


@pytest.fixture
def pool(upload):
    return upload(ROWS)


def labels_of(session):
    return {label.item_id: label.label for label in session.labels()}


def exported(session, folder):
    lines = session.export(folder / "rows.jsonl").read_text().splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def with_a_typo(row):
    return row | {"text": f"x{row['text']}"}


def test_an_edited_row_keeps_its_answers_its_note_and_its_place(client, pool, session, tmp_path):
    session.label({"003": "spam"})
    session.skip(["004"])
    session.set_note("003", "odd")
    edits = [with_a_typo(row) for row in ROWS[3:6]]
    assert client.add_rows(pool.id, edits).changed_ids == ["003", "004", "005"]

    rows = exported(session, tmp_path)
    assert list(rows) == [row["id"] for row in ROWS]
    assert (rows["003"]["text"], rows["003"]["sparseband_label"]) == (edits[0]["text"], "spam")
    assert [note.text for note in session.notes()] == ["odd"]
    assert (session.info().labeled, session.info().skipped, session.info().edited) == (1, 1, 0)
    edit = list(session.history())[2]
    assert (edit.kind, edit.item_id) == ("edit", "003")
    assert [(e.column, e.before, e.after) for e in edit.edits] == [
        ("text", ROWS[3]["text"], edits[0]["text"])
    ]
    offered = {item.id: item.data["text"] for item in session.next(100).items}
    assert (len(offered), offered["005"]) == (58, edits[2]["text"])


def test_a_rewritten_row_waits_for_another_look_until_a_person_answers(client, pool, session):
    session.label({"003": "spam", "006": "spam"})
    client.add_rows(
        pool.id, [ROWS[3] | {"text": OTHER_WORDS}, ROWS[4] | {"text": "unlabeled"}, ROWS[5]]
    )
    client.add_rows(pool.id, [ROWS[3] | {"text": f"{OTHER_WORDS}."}])
    [item] = session.edited()
    assert (item.id, item.label, item.before["text"]) == ("003", "spam", ROWS[3]["text"])
    session.label({"003": "spam"}, annotator="rules", source="automated")
    assert session.info().edited == 1
    session.label({"003": "spam"})
    assert (session.info().edited, list(session.edited())) == (0, [])


def test_a_rewrite_that_is_undone_needs_no_other_look(client, pool, session):
    session.label({"003": "spam", "006": "spam"})
    client.add_rows(pool.id, [ROWS[3] | {"text": OTHER_WORDS}, ROWS[6] | {"text": "Not the same"}])
    assert session.info().edited == 2
    client.add_rows(pool.id, [ROWS[3]])
    assert [item.id for item in session.edited()] == ["006"]
    assert labels_of(session) == {"003": "spam", "006": "spam"}


def test_a_removed_row_leaves_everything_and_comes_back_whole(client, pool, session, tmp_path):
    session.run(message_oracle, labels=20)
    gone = [*list(labels_of(session))[:2], session.next().items[0].id]
    session.set_note(gone[0], "odd")
    before = labels_of(session)

    assert client.remove_rows(pool.id, gone).removed == 3
    assert client.remove_rows(pool.id, gone).removed == 0
    assert (client.pool(pool.id).rows, session.info().distinct_rows, session.info().labeled) == (
        57,
        57,
        18,
    )
    assert (session.model().labels_used, session.model().pool_revision) == (18, 1)
    shown = [
        exported(session, tmp_path),
        labels_of(session),
        *({i.id for i in each} for each in (session.next(100).items, client.items(pool.id))),
    ]
    assert [set(gone) & set(each) for each in shown] == [set()] * 4
    assert list(session.notes()) == []
    assert {item.id for item in client.items(pool.id, removed=True)} == set(gone)

    session.rename_class("spam", "junk")
    session.rename_class("ham", "fine")
    assert client.restore_rows(pool.id, gone[:1]).restored == 1
    assert client.add_rows(pool.id, ROWS).restored == 2
    assert labels_of(session) == {
        i: {"spam": "junk", "ham": "fine"}[was] for i, was in before.items()
    }
    assert [note.text for note in session.notes()] == ["odd"]
    assert list(exported(session, tmp_path)) == [row["id"] for row in ROWS]
    assert [e.kind for e in session.history() if e.item_id == gone[0]] == [
        "label",
        "removal",
        "return",
    ]


def test_an_answer_that_arrives_after_its_row_was_removed_is_kept(client, pool, session):
    client.remove_rows(pool.id, ["001", "002"])
    receipt = session.label({"001": "ham", "002": "ham", "003": "spam"})
    assert (receipt.recorded, receipt.labeled) == (3, 1)
    session.correct("001", "spam")
    session.undo("002")
    client.restore_rows(pool.id, ["001", "002"])
    assert labels_of(session) == {"001": "spam", "003": "spam"}


def test_withdrawals_reach_the_answers_on_removed_rows(client, pool, session, http):
    path, whose = f"/v1/sessions/{session.id}/withdrawals", {"annotator": "ada"}
    session.label({"001": "ham", "002": "ham", "003": "spam"}, **whose)
    client.remove_rows(pool.id, ["001", "002"])
    assert http.post(path, json=whose).json()["recorded"] == 3
    client.restore_rows(pool.id, ["001"])
    assert labels_of(session) == {}
    assert http.delete(path, params=whose).json()["labeled"] == 2
    client.restore_rows(pool.id, ["002"])
    assert len(labels_of(session)) == 3


def test_another_row_under_a_removed_one_s_id_gets_none_of_its_answers(client, pool, session):
    session.label({"059": "ham"})
    client.remove_rows(pool.id, ["059"])
    assert client.add_rows(pool.id, [ROWS[59] | {"text": OTHER_WORDS}]).added == 1
    assert (labels_of(session), list(client.items(pool.id, removed=True))) == ({}, [])


@pytest.mark.parametrize("answered", ["000", "copy"])
@pytest.mark.parametrize("changed", ["000", "copy"])
@pytest.mark.parametrize("removing", [False, True], ids=["edited", "removed"])
def test_duplicates_that_part_both_keep_their_label(
    client, upload, tmp_path, answered, changed, removing
):
    rows = [*ROWS[:9], ROWS[0] | {"id": "copy"}, ROWS[0] | {"id": "third"}]
    pool = upload(rows)
    session = client.create_session(pool.id, CLASSES)
    session.label({answered: "spam"})
    if removing:
        client.remove_rows(pool.id, [changed])
    else:
        client.add_rows(pool.id, [with_a_typo(ROWS[0] | {"id": changed})])
    labeled = {i for i, row in exported(session, tmp_path).items() if row["sparseband_label"]}
    assert labeled == {"000", "copy", "third"} - ({changed} if removing else set())
    assert (session.info().distinct_rows, len(session.next(100).items)) == (10 - removing, 8)


def test_a_label_for_a_row_that_was_rewritten_on_screen_gets_another_look(client, pool, session):
    [shown] = session.next().items
    client.add_rows(pool.id, [{"id": shown.id, "text": OTHER_WORDS}])
    assert session.info().edited == 0
    session.label({shown.id: "spam"})
    assert [(item.id, item.before["text"]) for item in session.edited()] == [
        (shown.id, shown.data["text"])
    ]
    session.correct(shown.id, "spam")
    assert session.info().edited == 0


def test_a_row_that_is_edited_into_a_duplicate_is_asked_once(client, pool, session):
    session.label({"000": "spam"})
    client.add_rows(pool.id, [ROWS[0] | {"id": "001"}])
    assert (client.pool(pool.id).duplicates, len(session.next(100).items)) == (1, 58)


@pytest.mark.parametrize("count", [3, 40])
def test_ids_that_start_again_are_refused_and_can_be_added_as_new(
    client, pool, session, http, count
):
    session.label({"000": "spam"})
    client.add_rows(pool.id, [with_a_typo(ROWS[1])])
    tuesday = [{"id": f"{n:03}", "text": f"Tuesday's note number {n}"} for n in range(count)]
    assert http.post(f"/v1/pools/{pool.id}/rows", json={"rows": tuesday}).status_code == 409
    assert client.pool(pool.id).addition.misleading_ids
    assert [client.add_rows(pool.id, tuesday, ids="new").added for _ in "12"] == [count, 0]
    texts = {item.id: item.data["text"] for item in client.items(pool.id)}
    assert (len(texts), texts["000"], client.pool(pool.id).renumbered) == (
        60 + count,
        ROWS[0]["text"],
        True,
    )
    assert client.add_rows(pool.id, tuesday, ids="edit").changed == count


def test_labels_in_added_rows_are_taken_in_as_the_first_were(client, upload):
    pool = upload(ROWS[:10])
    session = client.create_session(pool.id, CLASSES, labels_column="label")
    other = client.create_session(pool.id, CLASSES)
    session.undo("001")
    session.rename_class("spam", "junk")
    more = [
        with_a_typo(ROWS[1]),
        ROWS[2] | {"label": "Spam"},
        ROWS[3] | {"label": ""},
        ROWS[12],
        ROWS[13] | {"label": "eggs"},
    ]
    addition = client.add_rows(pool.id, more)
    found = labels_of(session)
    assert [found.get(row["id"]) for row in more] == [None, "junk", "junk", "junk", None]
    assert (addition.labeled, "'eggs' (1)" in addition.warnings[-1]) == (2, True)
    assert other.info().labeled == 0


@one_database
@pytest.mark.parametrize("content", [b"", b"id,text,label\n"])
def test_a_day_with_no_rows_is_no_error(pool, http, content):
    path = f"/v1/pools/{pool.id}/rows"
    for reply in (
        http.post(path, files={"file": ("day.csv", content)}),
        http.post(path, json={"rows": []}),
    ):
        assert (reply.status_code, reply.json()["addition"]["added"], reply.json()["revision"]) == (
            200,
            0,
            0,
        )


def test_a_change_that_is_refused_leaves_nothing_behind(client, pool):
    with pytest.raises(InputError, match="no rows"):
        client.remove_rows(pool.id, [row["id"] for row in ROWS])
    with pytest.raises(InputError, match="no item 'x'"):
        client.remove_rows(pool.id, ["000", "x"])
    assert client.remove_rows(pool.id, "001").rows == len(list(client.items(pool.id))) == 59


def test_an_audit_keeps_speaking_of_the_rows_that_it_drew(client, pool, session):
    session.label({row["id"]: row["label"] for row in ROWS[:12]})
    session.model()
    audit = session.start_audit(60)
    items = session.next(100, audit=True, wait=60).items
    session.label({item.id: message_label(item.id) for item in items[:-2]})
    first, second, *_, open_, last = (ROWS[int(item.id)] for item in items)
    draws = [draw.label for draw in session.audit_draws(audit.id)]

    client.remove_rows(pool.id, [first["id"], last["id"]])
    client.add_rows(
        pool.id, [second | {"text": OTHER_WORDS}, with_a_typo(open_), *messages(62)[60:]]
    )
    session.correct(second["id"], CLASSES[second["label"] == "ham"])

    after = session.audit(audit.id)
    assert [draw.label for draw in session.audit_draws(audit.id)] == draws
    assert (after.status, after.estimates.skipped, after.current) == ("complete", 2, False)
    assert (after.rows, after.rows_added, after.rows_changed) == (60, 2, 4)
    assert session.model().labels_used == 12
    assert {item.id for item in session.next(100).items} == {open_["id"], "060", "061"}
    session.cancel_audit(audit.id, train=True)
    assert session.info().labeled == 57
    again = session.start_audit(60)
    assert {draw.item_id for draw in session.audit_draws(again.id)} == {
        i.id for i in client.items(pool.id)
    }


def test_an_audit_counts_rows_as_they_are_now_whatever_lay_between(client, pool, session):
    client.add_rows(pool.id, [with_a_typo(ROWS[20])])
    client.remove_rows(pool.id, ["021"])
    session.label({row["id"]: row["label"] for row in ROWS[:12]})
    session.model()
    audit = session.start_audit(20)

    def since():
        now = session.audit(audit.id)
        return now.rows_added, now.rows_changed

    client.add_rows(pool.id, [ROWS[20], with_a_typo(ROWS[22]), ROWS[23] | {"label": "other"}])
    client.remove_rows(pool.id, ["024"])
    assert since() == (0, 3)
    client.add_rows(pool.id, [with_a_typo(ROWS[20]), ROWS[22]])
    client.restore_rows(pool.id, ["024"])
    assert since() == (0, 0)
    client.add_rows(pool.id, [with_a_typo(ROWS[23])])
    assert since() == (0, 1)
    client.remove_rows(pool.id, ["022"])
    client.add_rows(pool.id, messages(61)[60:])
    client.restore_rows(pool.id, ["021"])
    assert since() == (2, 2)


def test_screening_evidence_survives_a_small_change_and_never_gains_from_one(client, upload):
    rows = [row for row in messages(450) if row["label"] == "ham" or int(row["id"]) < 30]
    pool = upload(rows)
    session = client.create_session(pool.id, CLASSES, goal="find", recall=0.8)
    session.label({"000": "spam", "001": "ham"})
    session.run(message_oracle, labels=200, batch=50)
    read, before = labels_of(session), session.finding()
    unread = [row for row in rows if row["id"] not in read]
    assert before.p_value < 0.5

    client.add_rows(pool.id, [with_a_typo(row) for row in rows[:3] + unread[-5:]])
    assert session.finding().p_value == before.p_value
    client.remove_rows(pool.id, [row["id"] for row in unread[10:60]])
    assert session.finding().p_value == before.p_value
    client.add_rows(pool.id, [unread[70] | {"text": OTHER_WORDS}])
    assert session.finding().p_value == 1


def test_a_check_ends_though_a_sampled_row_is_gone_and_counts_it_as_unknown(client, pool):
    session = client.create_session(pool.id, CLASSES, goal="find")
    session.start_check(10)
    gone, edited, *rest = (item.id for item in session.next(10).items)
    client.remove_rows(pool.id, [gone])
    client.add_rows(pool.id, [with_a_typo(ROWS[int(edited)])])
    assert [item.id for item in session.next(9).items] == [edited, *rest]
    session.label(dict.fromkeys([edited, *rest], "ham"))
    check = session.finding().check
    assert (check.status, check.found, check.missed.high > 1) == ("done", 0, True)


def test_a_quota_is_filled_though_its_rows_change(client, pool):
    session = client.create_session(pool.id, CLASSES, strategy="zhang2018", sparsity=2, c1=0.001)
    labeled, removed, edited = (item.id for item in session.next(3).items)
    session.label({labeled: message_label(labeled)})
    client.remove_rows(pool.id, [removed])
    client.add_rows(pool.id, [with_a_typo(ROWS[int(n)]) for n in (labeled, edited)])
    assert session.next().items[0].id == edited
    session.run(message_oracle, annotator="anonymous")
    assert (session.info().status, removed in labels_of(session)) == ("finished", False)


@one_database
@pytest.mark.parametrize("name", ["ham ", "Ham", "h\u200bam"])
def test_a_class_that_only_looks_new_is_refused(session, name):
    for change in (lambda: session.add_class(name), lambda: session.rename_class("spam", name)):
        with pytest.raises(ApiError, match="'ham' already"):
            change()
    assert session.rename_class("ham", "HAM").classes == ["HAM", "spam"]


@one_database
def test_codes_that_are_one_number_stay_two_classes(client, upload):
    rows = [row | {"label": ["1.1", "1.10", "7", "007"][n % 4]} for n, row in enumerate(ROWS[:8])]
    session = client.create_session(upload(csv_bytes(rows)).id, ["1.1", "7"], labels_column="label")
    assert session.info().seeding.odd_values == {"1.10": 2, "007": 2}


def test_a_row_that_comes_back_is_not_new_to_an_audit(client, pool, session):
    session.run(message_oracle, labels=12)
    session.model()
    audit = session.start_audit(20)
    client.remove_rows(pool.id, ["030"])
    client.restore_rows(pool.id, ["030"])
    assert session.audit(audit.id).rows_added == 0


@one_database
def test_a_drawn_row_that_comes_back_is_asked_by_its_audit(client, pool, session):
    session.label({row["id"]: row["label"] for row in ROWS[:12]})
    session.model()
    audit = session.start_audit(60)
    *items, last = session.next(100, audit=True, wait=60).items
    session.label({item.id: message_label(item.id) for item in items})
    client.remove_rows(pool.id, [last.id])
    assert session.audit(audit.id).estimates.skipped == 1

    client.restore_rows(pool.id, [last.id])
    assert [item.id for item in session.next(100, audit=True).items] == [last.id]
    session.label({last.id: message_label(last.id)})
    found = session.audit(audit.id).estimates
    assert (found.answered, found.skipped, session.info().labeled) == (60, 0, 12)
