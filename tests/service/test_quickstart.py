"""Which session `sparseband label` opens."""

import io
import uuid

import pytest

from sparseband import Client, InputError
from sparseband.local import local_server
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pools.uploads import ImportOptions
from sparseband.service.quickstart.local_file import LocalFile, copy_of
from sparseband.service.quickstart.sessions import explain, open_session, take_guesses
from sparseband.service.storage.migrations import open_database
from tests.support.samples import CLASSES, csv_bytes, messages
from tests.support.servers import OFTEN_NEEDED


@pytest.fixture(scope="module")
def server(new_database):
    """A file is compared with every session's rows, and a shared server has hundreds."""
    with local_server(database=new_database(), preload=OFTEN_NEEDED) as running:
        yield running


@pytest.fixture
def client(server):
    with Client(server.url) as connection:
        yield connection
        for session in list(connection.sessions()):
            connection.session(session.id).delete()


@pytest.fixture
def rows():
    """Without ids, and unlike each other and those of any other test."""
    return [{"text": f"{row['text']} {uuid.uuid4()} {uuid.uuid4()}"} for row in messages(30)]


@pytest.fixture
def label(server, client):
    context = Context.create(Config(), open_database(server.settings["database"]))
    mark = uuid.uuid4().hex

    def label(
        *files,
        classes=CLASSES,
        names=None,
        ids="auto",
        encoding=None,
        descriptions=None,
        **settings,
    ):
        names = [f"{mark}-{name}.csv" for name in names or "ab"]
        contents = [io.BytesIO(csv_bytes(rows)) for rows in files]
        with copy_of(list(zip(names, contents, strict=False))) as (name, path):
            source = LocalFile(context, name, path, ImportOptions(encoding=encoding), ids)
            session_id, label.notes = open_session(source, classes, **settings)
        explain(context, session_id, descriptions or {}, None)
        label.notes += take_guesses(context, session_id, settings.get("guess_columns", []))
        return client.session(session_id)

    yield label
    context.database.close()


def labels_of(session):
    return {label.item_id: label.label for label in session.labels()}


def test_the_spelling_of_the_command_does_not_matter(label, rows, client):
    first = label(rows)
    first.label({0: "spam"})
    pools = len(list(client.pools()))
    assert label(rows, classes=["Spam", "HAM"], encoding="utf-8").id == first.id
    assert len(list(client.pools())) == pools
    first.rename_class("ham", "fine")
    first.add_class("odd")
    for classes in (CLASSES, ["fine", "spam"], ["odd", "spam", "fine"]):
        assert label(rows, classes=classes).id == first.id


def test_descriptions_find_their_class_in_any_case_and_by_an_earlier_name(label, rows):
    label(rows).rename_class("ham", "fine")
    resumed = label(rows, classes=["Ham", "Spam"], descriptions={"Ham": "Chat", "Spam": "Offers"})
    assert resumed.info().descriptions == {"fine": "Chat", "spam": "Offers"}


def test_a_file_that_has_gained_a_column_of_guesses_starts_anew_and_then_resumes(label, rows):
    first = label(rows)
    first.label({0: "spam"})
    guessed = [row | {"llm": ["spam", "ham", "dunno"][n % 3]} for n, row in enumerate(rows)]
    second = label(guessed, guess_columns=["LLM"])
    assert (second.id != first.id, second.info().guess_columns) == (True, ["llm"])
    assert f"--labels-session {first.id}" in label.notes[-2]
    assert label.notes[-1] == "In 'llm', 10 values are no class, and so no guess: 'dunno' (10)."
    assert label(guessed).id == second.id


@pytest.fixture(params=["no ids", "ids"])
def either(request, rows):
    """Their ids are their places at first, whether or not the file has them."""
    return [{"id": str(n)} | row if request.param == "ids" else row for n, row in enumerate(rows)]


def texts_of(client, session):
    return {item.id: item.data["text"] for item in client.items(session.info().pool_id)}


def test_a_fixed_letter_and_its_undoing_keep_the_label_and_the_skips(label, either, client):
    first = label(either)
    first.label({3: "spam"})
    first.skip([4])
    fixed = [*either[:3], either[3] | {"text": f"X{either[3]['text'][1:]}"}, *either[4:]]
    for version in (fixed, either):
        assert label(version).id == first.id
        assert label.notes == ["The file has changed. Rows: 1 edited."]
        assert (labels_of(first), first.info().skipped) == ({"3": "spam"}, 1)
        assert texts_of(client, first)["3"] == version[3]["text"]


def test_a_deleted_row_leaves_and_comes_back_with_its_label(label, either):
    first = label(either)
    first.label({1: "ham", 2: "spam"})
    assert label([either[0], *either[2:]]).id == first.id
    assert "1 removed" in label.notes[0]
    first.label({5: "ham"})
    assert labels_of(label([either[0], *either[2:]])) == {"2": "spam", "5": "ham"}
    assert labels_of(label(either)) == {"1": "ham", "2": "spam", "5": "ham"}


def test_a_row_in_the_place_of_a_deleted_one_does_not_get_its_label(label, rows):
    label(rows[:20]).label({19: "spam", 0: "ham"})
    assert labels_of(label([*rows[:19], rows[25]])) == {"0": "ham"}


def test_rows_that_were_sent_stay_when_the_file_changes(label, either, client):
    first = label(either[:15])
    client.add_rows(first.info().pool_id, either[25:])
    sent = next(i for i, text in texts_of(client, first).items() if text == either[25]["text"])
    first.label({sent: "spam"})
    assert label(either[1:20]).id == first.id
    assert label.notes[0] == "The file has changed. Rows: 5 added, 1 removed."
    assert (first.info().distinct_rows, labels_of(first)) == (24, {sent: "spam"})


def test_what_was_changed_elsewhere_stays_until_the_file_changes_it_too(label, either, client):
    first = label(either[:20])
    pool_id, mended = first.info().pool_id, f"{either[1]['text']}!"
    client.remove_rows(pool_id, [0])
    client.add_rows(pool_id, [{"id": "1", "text": mended}], ids="edit")
    label(either[:21])
    assert label.notes == ["The file has changed. Rows: 1 added."]
    assert ("0" in texts_of(client, first), texts_of(client, first)["1"]) == (False, mended)
    label([either[0], either[1] | {"text": f"{mended}?"}, *either[2:21]])
    assert texts_of(client, first)["1"] == f"{mended}?"


def test_a_renamed_file_is_known_and_can_then_lose_many_rows(label, either):
    first = label(either[:20])
    first.label({0: "spam"})
    for count in (25, 10):
        assert label(either[:count], names="c").id == first.id
        assert (labels_of(first), first.info().distinct_rows) == ({"0": "spam"}, count)


def test_files_are_known_in_any_order_and_one_removes_only_its_own_rows(label, either):
    one, two = either[:15], either[15:]
    first = label(one, two)
    first.label({0: "spam", 20: "ham"})
    assert (label(two, one, names="ba").id, label.notes) == (first.id, [])
    assert label(one[1:]).id == first.id
    assert (labels_of(first), first.info().distinct_rows) == ({"20": "ham"}, 29)


def test_a_file_that_only_overlaps_names_the_session_that_it_might_be(label, rows):
    first = label(rows[:20])
    first.label({12: "spam"})
    assert label(rows[10:], names="c").id != first.id
    assert f"--session {first.id}" in label.notes[0]
    assert label(rows[10:], names="c", session=first.id).id == first.id
    assert (labels_of(first), first.info().distinct_rows) == ({"12": "spam"}, 30)


def test_ids_that_were_dealt_again_move_no_label(label, rows, client):
    def numbered(some):
        return [{"id": str(n)} | row for n, row in enumerate(some)]

    first = label(numbered(rows))
    first.label({28: "spam"})
    with pytest.raises(InputError, match="--ids new"):
        label(numbered(rows[:24] + rows[25:]))
    assert label(numbered(rows[:24] + rows[25:]), ids="new").id == first.id
    assert (labels_of(first), texts_of(client, first)["28"]) == ({"28": "spam"}, rows[28]["text"])


def test_another_file_of_the_same_name_has_a_session_of_its_own(label, rows):
    first = label(rows[:15])
    first.label({0: "spam", 1: "ham", 14: "ham"})
    other = label(rows[14:])
    assert (labels_of(other), f"--session {first.id}" in label.notes[0]) == ({}, True)
    other.label({5: "ham"})
    assert (label(rows[:15]).id, label(rows[14:]).id) == (first.id, other.id)


def test_the_remedy_for_other_classes_works_after_a_label_and_only_once(label, rows):
    first = label(rows)
    first.label({0: "spam", 1: "ham"})
    more = [*CLASSES, "odd"]
    started = label(rows, classes=more)
    assert f"--labels-session {first.id}" in label.notes[0]
    started.label({7: "odd"})
    seeded = label(rows, classes=more, labels_session=first.id)
    assert labels_of(seeded) == {"0": "spam", "1": "ham"}
    assert (
        label(rows, classes=more, labels_session=first.id).id
        == label(rows, classes=more).id
        == seeded.id
    )


def test_a_column_seeds_a_session_that_was_opened_without_it(label, rows):
    rows = [row | {"label": "ham" if n < 3 else ""} for n, row in enumerate(rows)]
    label(rows)
    seeded = label(rows, labels_column="label")
    assert seeded.info().labeled == 3
    assert label(rows, labels_column="label").id == seeded.id


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_file_that_grows_keeps_its_session(label, rows, client, with_ids):
    rows = [{"id": str(n)} | row if with_ids else row for n, row in enumerate(rows)]
    first = label(rows[:20])
    first.label({0: "spam"})
    pools = len(list(client.pools()))
    for count, notes in [
        (25, ["The file has changed. Rows: 5 added."]),
        (25, []),
        (30, ["The file has changed. Rows: 5 added."]),
    ]:
        assert label(rows[:count][:: -1 if with_ids else 1]).id == first.id
        assert (first.info().distinct_rows, label.notes) == (count, notes)
    assert (labels_of(first), len(list(client.pools()))) == ({"0": "spam"}, pools)


@pytest.mark.parametrize("goal", ["find", "classify"])
def test_a_screener_is_told_when_a_changed_file_restarts_the_evidence(label, rows, goal):
    label(rows[:20], goal=goal).label({0: "spam"})
    told = []
    for version in (rows[:20], rows, rows[::-1]):
        label(version)
        told.append("afresh" in " ".join(label.notes))
    assert told == [False, goal == "find", False]


def test_new_rows_that_repeat_old_ones_are_kept(label, rows, client):
    label(rows).label({0: "spam"})
    for _ in range(2):
        grown = label([*rows, rows[3], {"text": "something new"}])
        assert (client.pool(grown.info().pool_id).rows, labels_of(grown)) == (32, {"0": "spam"})


def test_another_goal_is_another_question(label, rows):
    first = label(rows)
    finding = label(rows, goal="find", recall=0.8)
    assert (finding.id != first.id, label(rows).id) == (True, finding.id)
    assert label(rows, goal="find", recall=0.9).id == finding.id
    assert "0.8" in label.notes[0]


def test_a_label_corrected_in_the_file_replaces_the_one_imported_before(label, rows):
    rows = [row | {"label": "ham" if n < 3 else ""} for n, row in enumerate(rows)]
    label(rows, labels_column="label").correct(1, "spam", annotator="ada")
    rows[0]["label"] = "spam"
    assert labels_of(label(rows, labels_column="label")) == {"0": "spam", "1": "spam", "2": "ham"}


def test_an_appended_row_does_not_replace_one_that_took_its_id_elsewhere(label, rows, client):
    rows = [{"id": str(n)} | row for n, row in enumerate(rows)]
    session = label(rows[:20])
    pool_id, elsewhere = session.info().pool_id, {"id": "20", "text": "WINNER claim your prize"}
    client.add_rows(pool_id, [elsewhere])
    session.label({"20": "spam"})

    def texts():
        return {item.id: item.data["text"] for item in client.items(pool_id)}

    def labeled():
        return {texts()[item_id]: name for item_id, name in labels_of(session).items()}

    assert label(rows[:23]).id == session.id
    appended = next(item_id for item_id, text in texts().items() if text == rows[21]["text"])
    session.label({appended: "ham"})
    for file in (rows[:24], rows[:20] + rows[21:]):
        assert label(file).id == session.id
        assert labeled() == {elsewhere["text"]: "spam", rows[21]["text"]: "ham"}
        assert client.pool(pool_id).rows == len(file) + 1


def test_another_column_of_labels_is_another_session(label, rows):
    rows = [row | {"label": "ham", "answer": "spam"} for row in rows]
    first = label(rows, labels_column="label")
    second = label(rows, labels_column="answer")
    assert [set(labels_of(each).values()) for each in (first, second)] == [{"ham"}, {"spam"}]
    assert label(rows, labels_column="LABEL").id == first.id


def test_of_two_sessions_with_its_rows_a_file_goes_on_with_its_own(label, rows, client, tmp_path):
    own = label(rows)
    own.label({0: "spam"})
    (copy := tmp_path / "copy.csv").write_bytes(csv_bytes(rows[1:]))
    client.create_session(client.upload(copy).id, CLASSES).label({0: "ham"})
    assert label(rows[:-1]).id == own.id
