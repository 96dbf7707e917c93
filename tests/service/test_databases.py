"""Databases as operators really set them up."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest
import sqlalchemy as sa

from sparseband import Client, SparsebandError
from sparseband.local import local_server
from sparseband.service.storage.backends import connect
from sparseband.service.storage.migrations import open_database
from tests.support.samples import CLASSES, csv_bytes, eventually, message_oracle, messages


def administer(url, *statements):
    with psycopg.connect(url.rpartition("/")[0] + "/postgres", autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def test_several_can_turn_a_new_sqlite_file_to_its_log_at_once(tmp_path):
    together = threading.Barrier(4)

    def start(url):
        database = connect(url)
        together.wait()
        database.set_up()
        with database.write() as db:
            return db.exec_driver_sql("PRAGMA journal_mode").scalar()

    with ThreadPoolExecutor(4) as threads:
        for attempt in range(20):
            assert set(threads.map(start, [f"sqlite:///{tmp_path}/{attempt}.db"] * 4)) == {"wal"}


def test_no_writer_begins_until_the_last_has_checkpointed(tmp_path):
    """SQLite itself would let it, and that race can corrupt the file."""
    url, seen = f"sqlite:///{tmp_path}/test.db", []

    def try_the_lock(*_):
        with closing(sqlite3.connect(tmp_path / "test.db-lock", timeout=0)) as other:
            try:
                other.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                seen.append("taken")
            else:
                seen.append("free")

    with closing(open_database(url)) as database:
        with database.write() as db:
            db.exec_driver_sql("CREATE TABLE t (x)")
            sa.event.listen(db.engine, "checkin", try_the_lock)  # which comes after COMMIT
        try_the_lock()
    assert seen == ["taken", "free"]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_in_another_encoding_is_refused_by_name(postgres, encoding):
    url, name = postgres.new_database(), encoding.lower()
    administer(url, f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(SparsebandError, match=f"encoding is {encoding}"):
        open_database(f"{url.rpartition('/')[0]}/{name}")


def test_a_database_that_turns_read_only_is_unhealthy_and_says_so(postgres):
    url = postgres.new_database()
    name = sa.make_url(url).database
    with local_server(database=url, worker=False) as server:
        assert httpx.head(f"{server.url}/healthz", timeout=90).status_code == 200
        administer(
            url,
            f"ALTER DATABASE {name} SET default_transaction_read_only = on",
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname='{name}'",
        )
        upload = httpx.post(
            f"{server.url}/v1/pools", files={"file": ("a.txt", b"one\ntwo\n")}, timeout=90
        )
        for answer in (upload, httpx.get(f"{server.url}/healthz", timeout=90)):
            assert (answer.status_code, "read-only" in answer.json()["detail"]) == (503, True)


@contextmanager
def pgbouncer(url):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed")
    target = sa.make_url(url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_up():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host=127.0.0.1 port={target.port} user={target.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        with subprocess.Popen([program, "--quiet", settings], user=user) as process:
            try:
                eventually(is_up)
                yield str(target.set(port=port))
            finally:
                process.kill()


def test_it_works_behind_pgbouncer_in_transaction_mode(postgres, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(100)))
    with pgbouncer(postgres.new_database()) as url, local_server(database=url) as server:
        client = Client(server.url, patience=0)
        session = client.create_session(client.upload(tmp_path / "rows.csv").id, CLASSES)
        assert session.run(message_oracle, labels=30, batch=2) == session.model().labels_used == 30
