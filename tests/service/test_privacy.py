"""What is dropped or deleted reaches nobody."""

import stat
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.access import tokens
from sparseband.service.storage.backends import connect
from tests.support.guesses import guessed_messages
from tests.support.samples import CLASSES, csv_bytes, eventually, messages
from tests.support.servers import ADMIN_TOKEN

SECRET = "Zürichberg"
ROWS = [row | {"ward": SECRET if n % 2 else "Altstetten"} for n, row in enumerate(messages(40))]
ROWS += [ROWS[1] | {"id": "copy"}, {"id": "told", "text": f"See you at {SECRET}", "ward": SECRET}]


@pytest.fixture(scope="module")
def server(guarded_server):
    return guarded_server


@pytest.fixture(scope="module")
def admin(server):
    with Client(server.url, token=ADMIN_TOKEN) as client:
        yield client


def signed_in(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{server.url}/v1", headers=headers, timeout=60, trust_env=False)


def as_labeler(server, session_id):
    database = connect(server.settings["database"])
    return signed_in(server, tokens.create_token(database, "ada", "labeler", [session_id]))


def test_a_dropped_column_is_neither_shown_to_a_labeler_nor_searched(server, admin):
    pool = admin.upload(ROWS)
    session = admin.create_session(pool.id, CLASSES, dropped_columns=["ward"])
    with as_labeler(server, session.id) as ada:
        here, labels = f"/sessions/{session.id}", [{"item_id": "001", "label": "ham"}]
        labels.append({"item_id": "told", "label": "ham"})
        ada.post(f"{here}/labels", json={"labels": labels}).raise_for_status()
        for item_id in ("001", "told"):
            ada.put(f"{here}/notes/{item_id}", json={"text": "odd"}).raise_for_status()
        for route in ("", "/items", "/duplicates"):
            assert "Altstetten" not in ada.get(f"/pools/{pool.id}{route}").raise_for_status().text
        assert SECRET not in ada.get(f"/pools/{pool.id}/duplicates").text
        for route, entries, key in (
            (f"/pools/{pool.id}/items", "items", "id"),
            (f"{here}/items", "items", "id"),
            (f"{here}/history", "events", "item_id"),
            (f"{here}/notes", "notes", "item_id"),
        ):
            page = ada.get(route, params={"q": SECRET.upper(), "limit": 1}).json()
            assert ([entry[key] for entry in page[entries]], page["next_cursor"]) == (
                ["told"],
                None,
            )
    assert len(list(admin.items(pool.id, search=SECRET))) == 22


def test_a_labeler_sees_guesses_only_once_shown_and_never_in_an_audit(server, admin):
    rows = guessed_messages(60)
    pool = admin.upload([*rows, rows[3] | {"id": "903"}], columns={"guess": "category"})
    session = admin.create_session(pool.id, CLASSES, guess_columns=["guess"])
    with as_labeler(server, session.id) as ada:
        here = f"/sessions/{session.id}"
        ada.put(f"{here}/labels/003", json={"label": "spam"}).raise_for_status()
        for route in (f"/pools/{pool.id}/items", f"{here}/items", f"{here}/history"):
            assert "unsure" not in ada.get(route).raise_for_status().text
            assert '"003"' not in ada.get(route, params={"q": "unsure"}).text
        assert "unsure" not in ada.get(f"/pools/{pool.id}/duplicates").text
        for ask in ({}, {"review": True}):
            [item] = ada.post(f"{here}/next", json=ask | {"wait": 50}).json()["items"]
            assert (list(item["data"]), item["guesses"]) == (["text"], {})

    session.show_guesses()
    assert any(item.guesses.get("guess") in CLASSES for item in session.next(9).items)
    session.audit(session.start_audit(size=20).id)
    audited = session.next(20, audit=True).items
    assert {(*item.data, *item.guesses) for item in audited} == {("text",)}
    assert not {item.id for item in audited} & {item.id for item in session.suspects()}


def test_a_labeler_does_not_see_a_dropped_column_in_an_earlier_model(server, admin):
    session = admin.create_session(admin.upload(ROWS).id, CLASSES)
    session.label({row["id"]: row["label"] for row in ROWS[:20]})
    route = f"/sessions/{session.id}/model?model_id={session.model().id}"
    with as_labeler(server, session.id) as ada:
        assert "Altstetten" in ada.get(route).text
        session.set_dropped_columns(["ward"])
        assert "altstetten" not in ada.get(route).raise_for_status().text.lower()


def test_only_an_admin_sees_the_stray_values_of_a_label_column(server, admin):
    pool = admin.upload([*ROWS[:20], ROWS[20] | {"label": "ask Dr Keller"}])
    session = admin.create_session(pool.id, CLASSES, labels_column="label")
    assert session.info().seeding.odd_values == {"ask Dr Keller": 1}
    with as_labeler(server, session.id) as ada:
        for route in ("/sessions", f"/sessions/{session.id}", f"/pools/{pool.id}"):
            assert "Keller" not in ada.get(route).raise_for_status().text


def test_a_deleted_session_s_key_and_tokens_do_not_open_a_new_one(server, admin):
    request = {"pool_id": admin.upload(ROWS).id, "classes": CLASSES}
    with signed_in(server, ADMIN_TOKEN) as http:

        def start():
            return http.post("/sessions", json=request, headers={"Idempotency-Key": "k"}).json()[
                "id"
            ]

        first = start()
        with as_labeler(server, first) as ada:
            http.delete(f"/sessions/{first}").raise_for_status()
            second = start()
            assert first != second == start()
            assert ada.get(f"/sessions/{second}").status_code == 403
            assert ada.get(f"/pools/{request['pool_id']}/items").status_code == 403


def test_sqlite_s_files_are_private_and_keep_nothing_that_was_deleted(tmp_path):
    def on_disk(word):
        return any(word.encode() in file.read_bytes() for file in files)

    url = sa.URL.create("sqlite", database=str(tmp_path / "labels.db")).render_as_string()
    files = [Path(f"{tmp_path}/labels.db{suffix}") for suffix in ("", "-wal", "-shm", "-lock")]
    files[0].touch(0o644)
    (tmp_path / "rows.csv").write_bytes(csv_bytes(ROWS[:40]))
    with local_server(database=url) as server, Client(server.url) as client:
        pool = client.upload(tmp_path / "rows.csv")
        session = client.create_session(pool.id, CLASSES, instructions="Mind the Limmatquai")
        session.label({row["id"]: row["label"] for row in ROWS[:12]})
        session.model()
        assert {stat.S_IMODE(file.stat().st_mode) & 0o077 for file in files} == {0}
        assert on_disk("Altstetten")
        session.delete()
        client.delete_pool(pool.id)
        eventually(lambda: not (on_disk("Altstetten") or on_disk("Limmatquai")))
