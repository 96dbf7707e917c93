"""Migrations, backups, and databases from other releases."""

import gzip
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from sparseband import Client, InputError, SparsebandError
from sparseband.local import local_server
from sparseband.migrations import VERSION_TABLE
from sparseband.service.storage.backends import connect
from sparseband.service.storage.backup import back_up, restore
from sparseband.service.storage.migrations import open_database, revision_of
from sparseband.service.storage.schema import metadata
from tests.support.contents import read_everything
from tests.support.samples import CLASSES, eventually, message_oracle, messages

RELEASED = Path(__file__).with_name("released")


def assert_holds(found, recorded, where=""):
    """Later releases may add fields, but must keep all that were there."""
    if where.endswith(" doubts"):  # one that a person had settled is no longer shown
        by_item = {doubt["item_id"]: doubt for doubt in recorded}
        assert all(by_item[each["item_id"]].items() <= each.items() for each in found), where
    elif isinstance(recorded, dict):
        for name, value in recorded.items():
            if name == "positive_share":  # it is one of the `class_shares`
                shares = list(found["class_shares"].values())
                assert_holds(shares[1] if len(shares) == 2 else None, value, where)
            else:
                assert_holds(found[name], value, f"{where} {name}")
    elif isinstance(recorded, list):
        for part, value in zip(found, recorded, strict=True):
            assert_holds(part, value, where)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-4, abs=1e-5), where
    else:
        assert found == recorded, where


def as_shown_now(contents):
    """Rulings are tallied apart from votes."""
    for info in contents["/v1/sessions"]["sessions"]:
        base = f"/v1/sessions/{info['id']}"
        tallies = contents[f"{base}/agreement"]["annotators"]
        if any(tally["annotator"] == "ada" and "rulings" not in tally for tally in tallies):
            for tally in tallies:  # all that ada labeled is one ruling
                tally |= {"compared": 0, "agreement": None}
                tally |= {"labels": 0, "rulings": 1} if tally["annotator"] == "ada" else {}
    return contents


def test_the_migrations_give_the_schema_that_the_code_expects(new_database):
    with open_database(new_database()).read() as db:
        context = MigrationContext.configure(db, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_sqlite_commits_are_durable(tmp_path):
    with open_database(f"sqlite:///{tmp_path}/test.db").write() as db:
        assert db.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert db.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_a_database_from_a_newer_release_is_refused(new_database):
    url = new_database()
    with open_database(url).write() as db:
        db.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(SparsebandError, match="newer sparseband"):
        open_database(url)
    with connect(url).read() as db:
        assert revision_of(db) == "9999"


def test_a_newer_sqlite_file_keeps_every_byte(tmp_path):
    file = tmp_path / "newer.db"
    with closing(sqlite3.connect(file)) as db:
        db.executescript(f"CREATE TABLE {VERSION_TABLE} AS SELECT '9999' AS version_num")
    before = file.read_bytes()
    with pytest.raises(SparsebandError, match="newer sparseband"):
        open_database(f"sqlite:///{file}")
    assert file.read_bytes() == before


def test_the_search_text_of_the_first_release_is_folded(new_database, tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        edit = "UPDATE items SET search_text = ? WHERE row = 7"
        edited = old.execute(edit, ["ｆｒｅｅ cafe\u0301"]).rowcount
    restore(tmp_path / "old.db", url := new_database())
    with open_database(url).read() as db:
        found = db.scalar(sa.text("SELECT count(*) FROM items WHERE search_text = 'free café'"))
    assert found == edited > 0


@pytest.mark.parametrize("release", sorted(RELEASED.glob("*.db.gz")), ids=lambda path: path.name)
def test_a_database_of_each_release_opens_whole_and_carries_on(new_database, release, tmp_path):
    recorded = json.loads(
        gzip.decompress(Path(str(release).replace(".db.", ".json.")).read_bytes())
    )
    (tmp_path / "old.db").write_bytes(gzip.decompress(release.read_bytes()))
    restore(tmp_path / "old.db", url := new_database())
    with local_server(database=url) as server, Client(server.url) as client:
        assert_holds(read_everything(server.url), as_shown_now(recorded["contents"]))
        bearer = {"Authorization": f"Bearer {recorded['token']}"}
        assert httpx.get(f"{server.url}/v1/me", headers=bearer).json()["name"] == "ada"
        for info in client.sessions():
            session = client.session(info.id)
            before = session.model().epoch
            session.run(message_oracle, labels=30)
            assert session.model().epoch > before
        assert client.create_session(info.pool_id, info.classes).next().items


def test_a_backup_taken_while_people_label_is_consistent(new_database, tmp_path):
    with local_server(database=new_database()) as server, ThreadPoolExecutor(1) as threads:
        client = Client(server.url)
        session = client.create_session(client.upload(messages()).id, CLASSES)
        labeling = threads.submit(session.run, message_oracle, labels=80, batch=1)
        acknowledged = eventually(lambda: (count := session.info().labeled) >= 20 and count)
        back_up(server.settings["database"], tmp_path / "backup.db")
        assert labeling.result() == 80
        whole_history = list(session.history())
    restore(tmp_path / "backup.db", url := new_database())
    with local_server(database=url) as restored, Client(restored.url) as client:
        copy = client.session(session.id)
        history = list(copy.history())
        assert history == whole_history[: len(history)]
        assert copy.info().labeled == len(list(copy.labels())) == len(history) >= acknowledged
        assert copy.model().labels_used > len(history) - 10


def test_neither_backup_nor_restore_overwrites_anything(new_database, tmp_path):
    url, file = new_database(), tmp_path / "backup.db"
    open_database(url).close()
    back_up(url, file)
    with pytest.raises(InputError, match="exists"):
        back_up(url, file)
    with pytest.raises(InputError, match="not empty"):
        restore(file, url)
    with pytest.raises(InputError, match="no database at"):
        back_up(f"sqlite:///{tmp_path}/misspelt.db", tmp_path / "other.db")
    assert [path.name for path in tmp_path.iterdir()] == ["backup.db"]


def test_an_upgrade_counts_ties_and_knows_the_tokens_of_programs(new_database, tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress((RELEASED / "0016.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.executescript("""
            INSERT INTO tokens (id, digest, name, role, created_at)
            VALUES ('1', x'01', 'oracle', 'labeler', 0), ('2', x'02', 'ada', 'labeler', 0);
            CREATE TEMP TABLE rivals AS SELECT * FROM votes
            WHERE annotator = 'oracle' AND NOT audit AND session_key = 3 LIMIT 4;
            UPDATE rivals SET annotator = 'other', label = iif(label = 'ham', 'spam', 'ham');
            UPDATE rivals SET source = 'human' WHERE rowid = 1;
            INSERT INTO votes SELECT * FROM rivals;
        """)
    restore(tmp_path / "old.db", url := new_database())
    with open_database(url).read() as db:
        assert db.execute(sa.text("SELECT key, tied FROM sessions WHERE tied > 0")).all() == [
            (3, 3)
        ]
        assert db.scalars(sa.text("SELECT name FROM tokens WHERE program")).all() == ["oracle"]
