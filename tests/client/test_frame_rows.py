"""A frame's labels and results belong to its own rows, whatever became of its index."""

import pandas as pd
import polars as pl
import pytest

from sparseband import InputError
from sparseband.client import pool_rows

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def day(name, count=12):
    texts = [f"The {name} ferry left pier {n} with some delay" for n in range(count)]
    return pd.DataFrame({"text": texts, "label": ["ab"[n % 3 == 0] for n in range(count)]})


def started(client, frame):
    pool = client.upload(frame)
    return pool.id, client.create_session(pool.id, ["a", "b"])


def by_text(client, session):
    texts = {item.id: item.data["text"] for item in client.items(session.info().pool_id)}
    return {texts[label.item_id]: label.label for label in session.labels()}


def wanted(frame):
    return dict(zip(frame["text"], frame["label"], strict=True))


def test_an_index_that_repeated_is_refused_even_in_a_part_where_it_does_not(client):
    frame = pd.concat([day("early").assign(label=None), day("late")])
    pool_id, session = started(client, frame)
    late = frame.label.dropna()
    for call in (
        lambda: session.label(late),
        lambda: session.skip(late.index),
        lambda: client.remove_rows(pool_id, late.index),
    ):
        with pytest.raises(InputError, match="Give the frame"):
            call()
    session.label(frame)
    assert by_text(client, session) == wanted(day("late"))
    assert list(session.next().items[0].data) == ["text"]


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: frame,
        lambda frame: frame[frame.index % 4 != 1],
        lambda frame: frame.assign(id=frame.index + 1),
        pl.from_pandas,
    ],
    ids=["default", "filtered", "ids", "polars"],
)
def test_rows_that_start_again_are_added_and_found(client, shape):
    first, second = shape(day("early")), shape(day("late"))
    pool_id, session = started(client, first)
    ids = "new" if "id" in second.columns else "auto"
    assert [client.add_rows(pool_id, second, ids).added for _ in "12"] == [len(second), 0]
    with pytest.raises(InputError, match="Give the frame"):
        session.label(second.set_index("id").label if ids == "new" else second["label"])
    session.label(second[::-1])
    assert by_text(client, session) == wanted(second)
    assert list(session.results(second)["sparseband_label"]) == list(second["label"])
    assert not {"a", "b"} & set(session.results(first)["sparseband_label"])


@pytest.mark.parametrize("step", [1, 2])
def test_an_index_that_goes_on_names_rows_in_the_process_that_saw_it(client, step, monkeypatch):
    frame = day("early", 24)[::step]
    pool_id, session = started(client, frame[:8])
    client.add_rows(pool_id, frame[6:])
    client.remove_rows(pool_id, frame.index[:1])
    session.label(frame.label[1:])
    assert by_text(client, session) == wanted(frame[1:])
    monkeypatch.setattr(pool_rows, "_kept_their_index", set())
    with pytest.raises(InputError, match="Rows were added"):
        session.label(frame.label)


def test_row_numbers_are_not_taken_for_ids(client):
    frame = day("early").assign(id=range(1, 13))
    _, session = started(client, frame)
    with pytest.raises(InputError, match="not named 'id'"):
        session.label(frame.label[1:])
    session.label(frame.rename(columns={"label": "mine"}).drop(columns="id")[1:], column="mine")
    assert by_text(client, session) == wanted(frame[1:])


def test_a_frame_with_the_ids_of_other_rows_is_refused(client):
    _, session = started(client, day("early").assign(id=range(12)))
    other = pd.DataFrame({"id": [3, 4], "text": ["Lost luggage", "No seats"], "label": "a"})
    for call in (session.label, session.results):
        with pytest.raises(InputError, match="other texts"):
            call(other)
    assert session.label(other.drop(columns="text")).recorded == 2


def test_a_frame_of_numbers_with_the_ids_of_other_rows_is_refused(client):
    frame = pd.DataFrame({"id": range(12), "age": range(20, 32), "deck": ["upper", "lower"] * 6})
    _, session = started(client, frame)
    for call in (session.label, session.results):
        with pytest.raises(InputError, match=r"other cells.*'age'"):
            call(frame.assign(age=frame.age + 40, label="a"))
    assert session.label(frame[::-1].assign(label="a")).recorded == 12


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["plain", "shuffled"])
def test_a_series_whose_index_may_have_been_reset_must_agree_with_the_pool(client, order):
    frame = day("early")[order]
    _, session = started(client, frame)
    moved = frame.sort_values("label").reset_index(drop=True)
    for series in (moved.label, moved.label.head(5), moved.label.rename("verdict")):
        with pytest.raises(InputError, match=r"reset_index.*Give the frame"):
            session.label(series)
    session.label(frame.label.head(5))
    assert by_text(client, session) == wanted(frame.head(5))


def test_an_index_names_no_rows_of_a_pool_that_did_not_record_whether_it_repeated(client):
    frame = pd.concat([day("early").assign(label=None), day("late")])
    pool = client.upload(frame.reset_index(drop=True), name="frame.parquet")  # as it was then
    session = client.create_session(pool.id, ["a", "b"])
    late = frame.label.dropna()[1:]
    for call in (lambda: session.label(late), lambda: session.skip(late.index)):
        with pytest.raises(InputError, match=r"earlier release.*Give the frame"):
            call()
    session.label(frame)
    assert by_text(client, session) == wanted(day("late"))


def test_ids_that_the_pool_did_not_take_name_no_rows(client):
    pool_id, session = started(client, day("early"))
    late = day("late").assign(id=range(12))
    client.add_rows(pool_id, late)
    with pytest.raises(InputError, match="Give the frame"):
        session.label(late.set_index("id").label)
    with pytest.raises(InputError, match="Give the frame"):
        client.remove_rows(pool_id, late.id)
    session.label(late)
    assert by_text(client, session) == wanted(late)


def test_blanks_are_no_label(client):
    frame = day("early", 5)
    _, session = started(client, frame)
    frame["mine"] = [None, "a", " ", pd.NA, float("nan")]
    assert session.label(frame.mine).recorded == 1
    frame["mine"] = ["", None, " ", "b", None]
    assert session.label(frame, column="mine").recorded == 1
    assert session.label(pd.Series([None, None])).labeled == 2


def test_removed_rows_have_no_results_and_edited_ones_are_found_as_they_are_now(client):
    frame = day("early")
    pool_id, session = started(client, frame)
    session.label(frame.label)
    assert client.remove_rows(pool_id, frame[2:4].reset_index(drop=True)).removed == 2
    edited = frame.assign(text=frame.text.str.replace("pier 6", "quay 6"))
    assert client.add_rows(pool_id, edited[6:7], ids="edit").changed_ids == ["6"]
    with pytest.raises(InputError, match=r"\[6:7\]"):
        session.results(frame)
    labels = session.results(edited).sparseband_label
    assert labels.dropna().to_dict() == frame.label.drop([2, 3]).to_dict()
    assert client.restore_rows(pool_id, pl.from_pandas(frame[2:4])).restored == 2


def test_rows_that_only_a_missing_column_tells_apart_are_refused(client):
    frame = day("early").assign(deck=["upper", "lower"] * 6)
    _, session = started(client, frame)
    with pytest.raises(InputError, match="several"):
        session.label(frame[["deck", "label"]][1:].reset_index(drop=True))


def test_nothing_to_add_or_remove_is_no_error(client):
    pool_id, _ = started(client, day("early"))
    for nothing in ([], day("late")[:0], pd.DataFrame(), pl.DataFrame()):
        assert client.add_rows(pool_id, nothing).added == 0
    assert client.remove_rows(pool_id, []).removed == 0


def test_more_ids_than_a_request_holds_are_removed_and_restored(client, monkeypatch):
    monkeypatch.setattr("sparseband.client.client.MOST_BATCH", 3)
    pool_id, _ = started(client, day("early"))
    removal = client.remove_rows(pool_id, range(8))
    assert (removal.removed, removal.rows, client.pool(pool_id).revision) == (8, 4, 3)
    assert client.restore_rows(pool_id, range(8)).restored == 8
