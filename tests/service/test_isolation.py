"""One frozen server or slow client must not stall the others."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
import sqlalchemy as sa

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.storage.backends import connect
from sparseband.service.storage.faults import UNAVAILABLE, as_storage_error
from sparseband.service.storage.sessions import lock_session
from tests.support.samples import CLASSES, csv_bytes, eventually, messages

SILENCE = "idle_in_transaction_session_timeout"
WAITING_FOR_US = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"


def test_a_server_that_freezes_with_a_session_s_lock_loses_it_and_holds_up_no_other(postgres):
    url = postgres.new_database()
    with local_server(database=url) as server, Client(server.url) as client:
        file = {"file": ("rows.csv", csv_bytes(messages(200)))}
        pool_id = httpx.post(f"{server.url}/v1/pools?wait=60", files=file, timeout=90).json()["id"]
        stuck, other = (client.create_session(pool_id, CLASSES) for _ in range(2))
        frozen = connect(url).write()
        holder = frozen.__enter__()
        assert holder.exec_driver_sql(f"SHOW {SILENCE}").scalar() == "10s"
        holder.exec_driver_sql(f"SET LOCAL {SILENCE} = 0")  # the test says when that is up
        lock_session(holder, stuck.id)
        with ThreadPoolExecutor(50) as threads:  # more than the server has threads or connections
            asked = [threads.submit(stuck.next, annotator=f"a{n}") for n in range(50)]
            try:
                eventually(lambda: holder.exec_driver_sql(WAITING_FOR_US).all())
                for _ in range(5):
                    other.label({other.next().items[0].id: "ham"})
                assert httpx.get(f"{server.url}/healthz", timeout=90).is_success
                assert not any(future.done() for future in asked)
            finally:
                holder.exec_driver_sql(f"SET LOCAL {SILENCE} = 1")
        assert len({future.result().items[0].id for future in asked}) == 50
        with pytest.raises(sa.exc.DBAPIError) as thawed:
            frozen.__exit__(None, None, None)
        assert str(as_storage_error(thawed.value)) == UNAVAILABLE


def test_a_request_that_stalls_is_dropped():
    with local_server(stall_seconds=0.3, worker=False) as server:
        address = urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port), timeout=60) as link:
            link.sendall(
                b"POST /v1/pools HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
                b"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
            )
            assert link.makefile("rb").read().startswith(b"HTTP/1.1 408")
