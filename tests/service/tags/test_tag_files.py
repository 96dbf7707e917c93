"""Starting from the tags that a file has, and writing them out."""

import json

import pytest

from sparseband import ApiError
from tests.support.tags import TAGS, tagged_rows, tagged_text, tags_in, tags_of

ANSWERED = {str(n): tags_of(n) for n in range(30)}


def as_lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def label_studio():
    def annotations(n):
        result = [{"from_name": "topic", "value": {"choices": tags_of(n)}}] * bool(tags_of(n))
        return [{"id": n, "result": result, "was_cancelled": False}] * (n < 30)

    tasks = [
        {"id": n, "data": {"text": tagged_text(n)}, "annotations": annotations(n)}
        for n in range(50)
    ]
    return json.dumps(tasks).encode(), "tasks.json", "annotations", ANSWERED


def prodigy():
    answers = {"accept": tags_of, "answer": lambda n: "accept" if n < 30 else "ignore"}
    return as_lines(tagged_rows(50, **answers)), "prodigy.jsonl", "accept", ANSWERED


def doccano():
    rows = tagged_rows(50, label=lambda n: tags_of(n) * (n < 30), Comments=lambda n: [])
    return as_lines(rows), "all.jsonl", "label", {n: own for n, own in ANSWERED.items() if own}


def joined():
    rows = tagged_rows(50, Topics=lambda n: (" | ".join(tags_of(n)) or "[]") * (n < 30))
    return rows, "rows.csv", "topics", ANSWERED


@pytest.mark.parametrize("export", [label_studio, prodigy, doccano, joined])
def test_tags_as_other_tools_keep_them(client, upload, export):
    content, name, column, expected = export()
    session = client.create_session(upload(content, name).id, tags=TAGS, labels_column=column)
    assert tags_in(session) == expected
    assert [each.name.removeprefix("data.") for each in session.model().columns] == ["text"]


def test_a_column_for_each_tag_gives_answers_and_no_features(client, http, upload):
    def cell(tag, yes, no):
        return lambda n: "" if 30 <= n < 50 else yes if tag in tags_of(n) else no

    spellings = [(1, 0), ("TRUE", "FALSE"), ("x", ""), ("yes", "no")]
    columns = {tag.title(): cell(tag, *pair) for tag, pair in zip(TAGS, spellings, strict=True)}
    pool = upload(tagged_rows(50, **columns))
    assert http.get(f"/v1/pools/{pool.id}/tags").json()["flags"] == list(columns)
    session = client.create_session(pool.id, tags=TAGS)
    assert tags_in(session) == ANSWERED
    assert list(session.next().items[0].data) == ["text"]
    with pytest.raises(ApiError, match="must stay dropped"):
        session.set_dropped_columns([])

    client.add_rows(pool.id, tagged_rows(5, start=50, **columns))
    assert tags_in(session) == ANSWERED | {str(n): tags_of(n) for n in range(50, 55)}


def test_an_odd_cell_leaves_its_tag_unknown_and_an_amount_is_no_tag(client, upload):
    card = ["x", "", "?", "x", ""].__getitem__
    pool = upload(tagged_rows(5, card=card, lost=[1, 0, 0, 2, 1].__getitem__))
    session = client.create_session(pool.id, tags=["card", "lost"])
    assert [each.unknown for each in session.labels()] == [[], [], ["card"], ["lost"], []]
    assert session.info().dropped_columns == ["card", "lost"]
    assert "'?'" in session.info().seeding.summary

    pool = upload(tagged_rows(5, fee=[0, 0, 0, 1, 12.5].__getitem__))
    info = client.create_session(pool.id, tags=TAGS).info()
    assert (info.labeled, info.dropped_columns) == (0, [])


def test_a_column_of_tags_is_no_feature_though_it_is_not_read(client, upload, tmp_path):
    rows, _, column, _ = joined()
    pool = upload(rows)
    assert client.create_session(pool.id, tags=TAGS).info().dropped_columns == ["Topics"]
    first = client.create_session(pool.id, tags=TAGS, labels_column=column)
    again = client.create_session(client.upload(first.export(tmp_path / "x.csv")).id, tags=TAGS)
    assert tags_in(again) == ANSWERED
    assert [each.name for each in again.model().columns] == ["text"]

    client.add_rows(pool.id, [rows[1] | {"Topics": "lost | refund"}, rows[2] | {"text": "Hm"}])
    assert tags_in(first)["1"] == ["refund", "lost"]
    assert [each.id for each in first.edited()] == ["2"]


def test_what_a_file_leaves_open_is_told_and_never_absent(client, upload):
    cells = ["a;b", "a; c; weather", "c"]
    pool = upload(tagged_rows(3, labels=cells.__getitem__))
    session = client.create_session(pool.id, tags=["a", "b", "a;b", "c"], labels_column="labels")
    assert [(each.tags, each.unknown) for each in session.labels()] == [
        (["a", "c"], ["b", "a;b"]),
        (["c"], ["b", "a;b"]),
    ]
    summary = session.info().seeding.summary
    assert all(part in summary for part in ("more than one way", "'weather'", "No cell gives"))


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_an_export_comes_back_unchanged(client, tag_pool, tmp_path, format):
    tags = ["a;b", '=say "hi", all', "1", "never"]
    session = client.create_session(tag_pool.id, tags=tags)
    session.label({"0": tags[:2], "1": [], "2": ["1"]}, annotator="ada")
    session.add_tag("late")
    session.label({"3": ["late"]}, annotator="bob")

    pool = client.upload(session.export(tmp_path / f"all.{format}"))
    again = client.create_session(pool.id, tags=[*tags, "late"])
    before, after = (
        [(each.item_id, each.tags, each.unknown, each.annotator) for each in one.labels()]
        for one in (session, again)
    )
    assert after == before


def test_a_new_session_knows_only_the_tags_that_the_earlier_had(client, taught, tag_pool):
    again = client.create_session(tag_pool.id, tags=["fee", "urgent"], labels_session=taught.id)
    assert tags_in(again) == {str(n): ["fee"] * ("fee" in tags_of(n)) for n in range(100)}
    assert again.unknown(limit=0).counts == {"urgent": 100}
    with pytest.raises(ApiError, match="has tags, not classes"):
        client.create_session(tag_pool.id, ["fee", "card"], labels_session=taught.id)


def test_frames_take_and_give_lists(client):
    import pandas as pd

    frame = pd.DataFrame(tagged_rows(80)).set_index("id")
    session = client.create_session(client.upload(frame).id, tags=TAGS)
    session.label(pd.Series(ANSWERED))
    results = session.results(frame)
    assert results["sparseband_label"].dropna().map(list).to_dict() == ANSWERED
    predicted = session.predict(frame, explain=True)["sparseband_prediction"]
    assert predicted.map(list).equals(results["sparseband_prediction"].map(list))
