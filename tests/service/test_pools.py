import json

import numpy as np
import pytest
import sqlalchemy as sa

from sparseband import ApiError
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, csv_bytes, eventually, messages, npy_bytes


def test_a_pool_shows_how_its_columns_were_read(pool):
    assert (pool.status, pool.rows, pool.progress) == ("ready", 300, 1)
    kinds = [(column.name, column.kind) for column in pool.columns]
    assert kinds == [("id", "id"), ("text", "text"), ("label", "answer")]
    assert pool.answers == {"label": ["ham", "spam"]}


def test_kinds_can_be_overridden(upload):
    pool = upload(messages(30), columns={"label": "category"})
    assert pool.columns[2].kind == "category"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("rows.csv", b"", "empty"),
        ("rows.csv", b"id,text\n1,one thing\n1,another thing\n", "'1'"),
        ("rows.npy", npy_bytes(np.array([[1.0, np.nan], [2.0, 3.0]])), "NaN"),
    ],
    ids=["empty", "duplicate id", "NaN"],
)
def test_a_bad_file_is_refused_by_cause_and_leaves_no_pool(client, http, name, content, cause):
    before = [pool.id for pool in client.pools()]
    reply = http.post("/v1/pools", files={"file": (name, content)}, params={"wait": 60})
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert cause in reply.json()["detail"]
    assert [pool.id for pool in client.pools()] == before


def test_a_repeated_upload_finds_its_own_pool(http):
    form = {"files": {"file": ("rows.csv", csv_bytes(messages(20)))}}
    first, again = (http.post("/v1/pools", headers={"Idempotency-Key": "k"}, **form) for _ in "12")
    assert first.json()["id"] == again.json()["id"]


def test_items_are_paged_in_file_order(http, pool):
    path = f"/v1/pools/{pool.id}/items"
    first = http.get(path, params={"limit": 200}).json()
    last = http.get(path, params={"limit": 200, "cursor": first["next_cursor"]}).json()
    assert [item["id"] for item in first["items"] + last["items"]] == [r["id"] for r in messages()]
    assert last["next_cursor"] is None


def test_search_takes_words_literally_in_any_case_and_never_sees_answers(client, upload):
    texts = ["Große ÄPFEL im Angebot", "100% off for you", "100 percent off", "snake_case it is"]
    pool = upload([{"text": text, "label": "secret"} for text in texts])

    def found(words):
        return [item.id for item in client.items(pool.id, words)]

    assert found("äpfel GROSSE") == ["0"]
    assert found("100%") == ["1"]
    assert found("_") == ["3"]
    assert found("secret") == found("' OR 1=1 --") == []


def test_search_folds_as_the_features_do(client, upload):
    pool = upload([{"text": "A cafe\u0301 by the sea"}, {"text": "ＦＲＥＥ of\xadﬁce space"}])
    for words, ids in {"café": ["0"], "free office": ["1"], "ＳＥＡ": ["0"]}.items():
        assert [item.id for item in client.items(pool.id, words)] == ids


def test_records_with_no_text_are_counted_and_each_has_its_own_label(client, upload, tmp_path):
    empty = [{"id": f"empty-{n}", "text": "", "label": ""} for n in range(3)]
    pool = upload([*messages(20), *empty])
    assert "have no text: 3" in pool.warnings[-1]
    session = client.create_session(pool.id, CLASSES)
    session.label({"empty-0": "ham"})
    session.export(tmp_path / "rows.jsonl")
    rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    assert [row["id"] for row in rows if row["sparseband_label"]] == ["empty-0"]


def test_a_pool_lists_the_labels_that_its_answers_state(upload):
    rows = [row | {"label": f'["class {n % 30}"]'} for n, row in enumerate(messages(60))]
    assert upload(rows).answers == {"label": [f"class {n}" for n in range(30)]}


def test_spellings_of_one_answer_are_listed_as_one(upload):
    spellings = ["garde\u0301", "gardé", "Gardé", "non"]
    rows = [row | {"label": spellings[n % 4]} for n, row in enumerate(messages(20))]
    assert upload(rows).answers == {"label": ["gardé", "non"]}


def test_a_column_that_gives_the_answers_away_is_named_at_import(upload):
    rows = [row | {"folder": row["label"][0], "size": n % 7} for n, row in enumerate(messages(100))]
    (warning,) = upload(rows).warnings
    assert "read off 'folder'." in warning


def test_deleting_is_refused_while_sessions_remain_and_then_frees_the_rows(client, server, upload):
    pool = upload([{"id": f"doomed-{row['id']}", "text": row["text"]} for row in messages(20)])
    session = client.create_session(pool.id, CLASSES)
    session.label({"doomed-001": "ham"})
    with pytest.raises(ApiError, match=session.id):
        client.delete_pool(pool.id)
    session.delete()
    client.delete_pool(pool.id)
    for gone in (session.info, lambda: client.pool(pool.id)):
        with pytest.raises(ApiError, match="There is no"):
            gone()
    with connect(server.settings["database"]).read() as db:
        for table in ("items", "events"):
            left = sa.text(f"SELECT count(*) FROM {table} WHERE item_id LIKE 'doomed-%'")
            eventually(lambda left=left: db.scalar(left) == 0)
