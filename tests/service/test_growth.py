"""Pools that grow while their sessions run."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sqlalchemy as sa

from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages, npy_bytes

ROWS = messages(90)


@pytest.fixture
def add(http):
    def post(pool, rows, name="more.csv", headers=None):
        content = rows if isinstance(rows, bytes) else csv_bytes(rows)
        path = f"/v1/pools/{pool.id}/rows?wait=60"
        return http.post(path, files={"file": (name, content)}, headers=headers)

    return post


def counts(response):
    pool = response.raise_for_status().json()
    return pool["rows"], *(pool["addition"][count] for count in ("added", "known", "changed"))


def test_new_rows_are_added_and_a_changed_one_is_edited(upload, add, http):
    pool = upload(ROWS[:40])
    more = [ROWS[0] | {"text": "edited"}, ROWS[1] | {"label": "spam"}, *ROWS[2:60]]
    first = add(pool, more)
    assert counts(first) == (60, 20, 38, 2)
    assert first.json()["status"] == "ready"
    assert first.json()["addition"]["changed_ids"] == ["000", "001"]
    assert counts(add(pool, more)) == (60, 0, 60, 0)
    [item] = http.get(f"/v1/pools/{pool.id}/items", params={"id": "000"}).json()["items"]
    assert item["data"]["text"] == "edited"
    listed = http.get(f"/v1/pools/{pool.id}/additions").json()["additions"]
    assert [addition["added"] for addition in listed] == [0, 20]


def test_without_ids_rows_are_known_by_their_content(client, upload, add):
    texts = [{"text": row["text"]} for row in ROWS]
    pool = upload(texts[:30])
    grown = [*texts[30:35], *texts[:30], texts[0]]
    assert counts(add(pool, grown)) == (36, 6, 30, 0)
    assert counts(add(pool, grown)) == (36, 0, 36, 0)
    session = client.create_session(pool.id, CLASSES)
    assert {item.id for item in session.next(99).items} == set(map(str, range(35)))


def test_rows_come_as_json_in_any_order_of_columns(upload, http):
    pool = upload(ROWS[:30])
    rows = [{"source": "web", "text": row["text"], "id": row["id"]} for row in ROWS[29:32]]
    answer = http.post(f"/v1/pools/{pool.id}/rows", json={"rows": rows})
    assert counts(answer) == (32, 2, 1, 0)
    assert "'source'" in answer.json()["addition"]["warnings"][-1]
    assert counts(http.post(f"/v1/pools/{pool.id}/rows", json={"rows": [ROWS[40]]}))[0] == 33


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"text": "no id here"}, {"text": "nor here"}], "id column"),
        ([{"id": "900", "body": "another name"}], "'text'"),
        ([ROWS[50], ROWS[51], ROWS[50]], "050"),
    ],
)
def test_a_bad_file_adds_nothing(upload, add, rows, cause):
    pool = upload(ROWS[:30])
    refusal = add(pool, rows)
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (422, True)
    assert counts(add(pool, ROWS[50:52])) == (32, 2, 0, 0)


def test_a_retry_gets_its_first_answer_and_files_sent_at_once_all_arrive(upload, add):
    pool, key = upload(ROWS[:30]), {"Idempotency-Key": "monday"}
    assert [counts(add(pool, ROWS[30:40], headers=key)) for _ in "12"] == [(40, 10, 0, 0)] * 2
    assert add(pool, ROWS[40:50], headers=key).status_code == 422
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(lambda n: counts(add(pool, ROWS[n : n + 20])), (40, 50, 60)))
    assert sum(added for _, added, _, _ in results) == 40


def test_a_finished_session_goes_on_and_a_duplicate_shares_its_label(client, upload, add):
    pool = upload(ROWS[:20])
    session = client.create_session(pool.id, CLASSES)
    assert session.run(message_oracle) == 20
    assert session.info().status == "finished"
    assert add(pool, [*ROWS[20:25], ROWS[0] | {"id": "copy"}]).json()["duplicates"] == 1
    assert (session.info().status, session.info().distinct_rows) == ("labeling", 25)
    assert session.run(message_oracle) == 5
    assert session.correct("copy", "ham", annotator="ada").in_force == {"copy": "ham"}


def test_new_words_and_categories_are_learned_and_old_models_keep_their_scores(client, upload, add):
    rows = [row | {"channel": ["sms", "mail"][n % 2]} for n, row in enumerate(ROWS)]
    pool = upload(rows)
    session = client.create_session(pool.id, CLASSES)
    session.run(message_oracle, labels=30)
    old = session.model()
    fresh = [
        rows[3 * n + 1]
        | {"id": f"new{n}", "text": f"{rows[3 * n + 1]['text']} bitcoin", "channel": "chat"}
        for n in range(20)
    ]
    before = session.predict(fresh, model_id=old.id)
    assert add(pool, fresh).json()["addition"]["new_features"]
    session.label({row["id"]: "spam" for row in fresh[:15]})
    assert {"bitcoin", "channel = chat"} & {weight.name for weight in session.model().weights}
    assert {p.label for p in session.predict(fresh[15:])} == {"spam"} != {p.label for p in before}
    assert session.predict(fresh, model_id=old.id) == before
    assert session.model(model_id=old.id).weights == old.weights


def test_quota_epochs_go_on_in_a_grown_matrix(client, add, tmp_path):
    matrix = np.random.default_rng(0).normal(size=(400, 5))
    (tmp_path / "first.npy").write_bytes(npy_bytes(matrix[:200]))
    pool = client.upload(tmp_path / "first.npy")
    session = client.create_session(pool.id, CLASSES, strategy="zhang2018", sparsity=2, c1=0.005)
    assert counts(add(pool, npy_bytes(matrix[150:]), "more.npy")) == (400, 200, 50, 0)
    session.run(lambda items: [CLASSES[int(matrix[int(item.id), 0] > 0)] for item in items])
    assert max(int(label.item_id) for label in session.labels()) >= 200


def test_a_reference_from_another_database_is_not_asked_twice(client, add, tmp_path):
    def ris(*records):
        return "".join(
            f"TY  - JOUR\nTI  - {title}\nAB  - {text}\nPY  - 2020\nDO  - 10.1000/{doi}\nER  - \n"
            for title, text, doi in records
        ).encode()

    first = [(f"Study {n} of sleep", ROWS[n]["text"], n) for n in range(6)]
    (tmp_path / "first.ris").write_bytes(ris(*first))
    pool = client.upload(tmp_path / "first.ris")
    more = ris(("STUDY 1 OF SLEEP.", ROWS[1]["text"], 1), ("On naps", "A new one", 9))
    grown = add(pool, more, "second.ris").raise_for_status().json()
    assert (grown["rows"], grown["duplicates"]) == (8, 1)


def test_a_pool_without_stored_fingerprints_grows_too(server, upload, add):
    pool = upload([{"text": row["text"]} for row in ROWS[:30]])
    key = sa.select(schema.pools.c.key).where(schema.pools.c.id == pool.id).scalar_subquery()
    with connect(server.settings["database"]).write() as db:
        db.execute(schema.fingerprints.delete().where(schema.fingerprints.c.pool_key == key))
    for added in (5, 0):
        assert counts(add(pool, [{"text": row["text"]} for row in ROWS[25:35]]))[1] == added
