"""Which session `sparseband label` opens."""

import io
import uuid

import pytest

from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pools.uploads import ImportOptions
from sparseband.service.quickstart.local_file import LocalFile
from sparseband.service.quickstart.sessions import explain, open_session
from sparseband.service.storage.migrations import open_database
from tests.support.samples import CLASSES, csv_bytes, messages


@pytest.fixture
def rows():
    """Without ids, and unlike those of any other test."""
    mark = uuid.uuid4().hex
    return [{"text": f"{row['text']} {mark}"} for row in messages(30)]


@pytest.fixture
def label(server, client):
    context = Context.create(Config(), open_database(server.settings["database"]))
    name = f"{uuid.uuid4().hex}.csv"

    def label(rows, classes=CLASSES, *, encoding=None, descriptions=None, **settings):
        file = io.BytesIO(csv_bytes(rows))
        source = LocalFile(context, name, file, ImportOptions(encoding=encoding))
        session_id, label.notes = open_session(source, classes, **settings)
        explain(context, session_id, descriptions or {}, None)
        return client.session(session_id)

    yield label
    context.database.close()


def labels_of(session):
    return {label.item_id: label.label for label in session.labels()}


def test_the_spelling_of_the_command_does_not_matter(label, rows, client):
    first = label(rows)
    first.label({0: "spam"})
    pools = len(list(client.pools()))
    assert label(rows, ["Spam", "HAM"], encoding="utf-8").id == first.id
    assert len(list(client.pools())) == pools
    first.rename_class("ham", "fine")
    first.add_class("odd")
    for classes in (CLASSES, ["fine", "spam"], ["odd", "spam", "fine"]):
        assert label(rows, classes).id == first.id


def test_descriptions_find_their_class_in_any_case_and_by_an_earlier_name(label, rows):
    label(rows).rename_class("ham", "fine")
    resumed = label(rows, ["Ham", "Spam"], descriptions={"Ham": "Chat", "Spam": "Offers"})
    assert resumed.info().descriptions == {"fine": "Chat", "spam": "Offers"}


def test_labels_and_settings_follow_an_edit_and_its_undoing(label, rows):
    rows = [row | {"size": n % 7} for n, row in enumerate(rows)]
    first = label(rows, budget=25)
    first.set_dropped_columns("size")
    first.label({0: "spam", 1: "ham"})
    edited = label([rows[-1], *rows[:-1]])
    assert (labels_of(edited), edited.info().budget) == ({"1": "spam", "2": "ham"}, 25)
    assert edited.info().dropped_columns == ["size"]
    edited.label({0: "ham"})
    assert label([rows[-1], *rows[:-1]]).id == edited.id
    assert labels_of(label(rows)) == {"0": "spam", "1": "ham", "29": "ham"}


def test_another_file_of_the_same_name_has_a_session_of_its_own(label, rows):
    first = label(rows[:15])
    first.label({0: "spam", 1: "ham", 14: "ham"})
    other = label(rows[14:])
    assert labels_of(other) == {}
    other.label({5: "ham"})
    assert (label(rows[:15]).id, label(rows[14:]).id) == (first.id, other.id)


def test_the_remedy_for_other_classes_works_after_a_label_and_only_once(label, rows):
    first = label(rows)
    first.label({0: "spam", 1: "ham"})
    more = [*CLASSES, "odd"]
    started = label(rows, more)
    assert f"--labels-session {first.id}" in label.notes[0]
    started.label({7: "odd"})
    seeded = label(rows, more, labels_session=first.id)
    assert labels_of(seeded) == {"0": "spam", "1": "ham"}
    assert label(rows, more, labels_session=first.id).id == label(rows, more).id == seeded.id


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
        (25, ["5 new rows were added."]),
        (25, []),
        (30, ["5 new rows were added."]),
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
    assert told == [False, goal == "find", goal == "find"]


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
