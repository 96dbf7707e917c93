"""What a reader, who may not read rows, gets of them through models."""

import gzip
import io
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.access.tokens import create_token
from sparseband.service.storage.backends import connect
from sparseband.service.storage.backup import restore
from tests.support.databases import one_database
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages
from tests.support.servers import ADMIN_TOKEN


@contextmanager
def admin_and_reader(server):
    token = create_token(connect(server.settings["database"]), "rae", "reader")
    headers, base_url = {"Authorization": f"Bearer {token}"}, f"{server.url}/v1/sessions"
    with (
        Client(server.url, token=ADMIN_TOKEN) as admin,
        httpx.Client(base_url=base_url, headers=headers, timeout=120, trust_env=False) as reader,
    ):
        yield admin, reader


@pytest.fixture(scope="module")
def people(guarded_server):
    with admin_and_reader(guarded_server) as both:
        yield both


def trained(admin, tmp_path, rows, **settings):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(rows))
    session = admin.create_session(admin.upload(tmp_path / "rows.csv").id, CLASSES, **settings)
    session.run(message_oracle, labels=20)
    session.model()
    return session


def all_seen(reader, session):
    file = reader.get(f"/{session.id}/model/file").raise_for_status()
    manifest = zipfile.ZipFile(io.BytesIO(file.content)).read("manifest.json").decode()
    return manifest + reader.get(f"/{session.id}/model").raise_for_status().text


@pytest.mark.parametrize("plain", [False, True])
def test_a_reader_gets_no_rare_word_address_or_id(people, tmp_path, plain):
    admin, reader = people
    rows = [row | {"mail": f"zyx{n % 9}@example.org"} for n, row in enumerate(messages(90))]
    rows[80]["text"] = "Quentin Voxley has jaundice, call 07946095831"
    rows += [rows[80] | {"id": f"90{n}"} for n in range(3)]
    session = trained(admin, tmp_path, rows, plain=plain)
    seen = all_seen(reader, session)
    assert '"levels"' in seen
    assert not [part for part in ("quen", "voxl", "jaun", "07946095831", "zyx") if part in seen]
    shown = reader.get(f"/{session.id}/model").json()
    assert not any(shown[part] for part in ("typical_rows", "support_vectors", "doubts"))


def test_a_word_is_forgotten_once_removals_make_it_rare(people, tmp_path):
    admin, reader = people
    rows = messages(60)
    for row, word in zip(rows[50:56], ["jaundice", "walrus"] * 3, strict=True):
        row["text"] += f" {word}"
    session = trained(admin, tmp_path, rows)
    for item_id, word in [("050", "jaundice"), ("051", "walrus")]:
        assert word in all_seen(reader, session)
        admin.remove_rows(session.info().pool_id, [item_id])
        assert word not in all_seen(reader, session)


def test_only_an_admin_gets_the_file_of_a_kernel_model(people, tmp_path):
    admin, reader = people
    session = trained(admin, tmp_path, messages(60), strategy="svm", kernel="rbf")
    assert reader.get(f"/{session.id}/model/file").status_code == 403
    assert not reader.get(f"/{session.id}/model").json()["support_vectors"]
    assert session.save_model(tmp_path / "kernel.sparseband").exists()


@one_database  # test_storage.py opens these on both
@pytest.mark.parametrize("release", ["0001", "0016"])
def test_earlier_models_stay_with_admins_and_later_ones_do_not(new_database, tmp_path, release):
    packed = Path(__file__).with_name("released") / f"{release}.db.gz"
    (tmp_path / "old.db").write_bytes(gzip.decompress(packed.read_bytes()))
    restore(tmp_path / "old.db", url := new_database())
    with (
        local_server(database=url, admin_token=ADMIN_TOKEN) as server,
        admin_and_reader(server) as (admin, reader),
    ):
        sessions = (admin.session(info.id) for info in admin.sessions())
        session = next(s for s in sessions if s.model().columns[0].kind != "vector")
        old = session.model()
        rows = [{"text": "free prize ref7", "words": 3, "channel": "a"}]
        request = {"rows": rows, "model_id": old.id}
        scores = reader.post(f"/{session.id}/predict", json=request).raise_for_status().json()

        new = admin.create_session(session.info().pool_id, CLASSES)
        for each in (new, session):
            each.run(message_oracle, labels=15)
            each.model()
            assert '"ref7"' not in all_seen(reader, each)

        named = {"model_id": old.id}
        assert reader.get(f"/{session.id}/model/file", params=named).status_code == 403
        shown = reader.get(f"/{session.id}/model", params=named).json()
        assert shown["weights"] == shown["effects"] == []
        assert not any(column["categories"] for column in shown["columns"])
        assert reader.post(f"/{session.id}/predict", json=request).json() == scores
        with zipfile.ZipFile(session.save_model(tmp_path / "old.zip", model_id=old.id)) as file:
            assert b'"ref7"' in file.read("manifest.json")
