"""One frozen server, long job or slow client must not stall the others."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import anyio
import httpx
import pytest
import sqlalchemy as sa

from sparseband import Client
from sparseband.local import local_server
from sparseband.service import jobs, pacing
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.storage.database import Database, expect_long_work
from sparseband.service.storage.faults import UNAVAILABLE, storage_fault
from sparseband.service.storage.migrating import open_database
from sparseband.service.storage.sessions import lock_session
from sparseband.service.web import quick
from sparseband.service.worker.runner import Runner
from tests.support.samples import CLASSES, csv_bytes, eventually, messages


def test_a_server_that_freezes_with_a_session_s_lock_loses_it_and_holds_up_no_other(postgres):
    url = postgres.new_database()
    with local_server(database=url) as server, Client(server.url) as client:
        file = {"file": ("rows.csv", csv_bytes(messages(200)))}
        pool_id = httpx.post(f"{server.url}/v1/pools?wait=60", files=file, timeout=90).json()["id"]
        stuck, other = (client.create_session(pool_id, CLASSES) for _ in range(2))
        frozen = Database(url).write()
        lock_session(holder := frozen.__enter__(), stuck.id)
        with ThreadPoolExecutor(50) as threads:  # more than the server has threads or connections
            asked = [threads.submit(stuck.next, annotator=f"a{n}") for n in range(50)]
            for _ in range(5):
                other.label({other.next().items[0].id: "ham"})
                holder.execute(sa.select(1))  # its silence begins only after this loop
            assert httpx.get(f"{server.url}/healthz", timeout=90).is_success
            assert not any(future.done() for future in asked)
        assert len({future.result().items[0].id for future in asked}) == 50
        with pytest.raises(sa.exc.DBAPIError) as thawed:
            frozen.__exit__(None, None, None)
        assert storage_fault(thawed.value) == UNAVAILABLE


def test_short_predictions_take_turns_and_long_ones_hold_up_none_of_them():
    database, all_long = SimpleNamespace(is_sqlite=False), threading.Barrier(5, timeout=60)
    running, most = set(), []

    def short():
        running.add(threading.get_ident())
        time.sleep(0.01)
        most.append(len(running))
        running.remove(threading.get_ident())

    def long():
        expect_long_work()
        all_long.wait()

    async def predict_all():
        async with anyio.create_task_group() as tasks:
            for work in [long] * 5 + [short] * 20:
                tasks.start_soon(quick.run_prediction, database, work)

    anyio.run(predict_all)
    assert len(most) == 20
    assert max(most) <= quick.SHORT_PREDICTIONS


def test_short_jobs_pass_long_ones_and_a_cancelled_job_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "SHORT_SECONDS", 0.05)
    context = Context.create(Config(), open_database(f"sqlite:///{tmp_path}/jobs.db"))
    started, ended, stop = set(), set(), threading.Event()

    def work(context, claim):
        started.add(claim.target)
        try:
            while claim.target != 3 and not stop.wait(0.01):
                pacing.checkpoint(0.25)
            with context.database.write() as db:
                jobs.finish(db, claim)
        finally:
            ended.add(claim.target)

    def write(action, target):
        with context.database.write() as db:
            return action(db, "fit", target)

    runner = threading.Thread(target=Runner(context, {"fit": work}, 1).run_until, args=[stop])
    runner.start()
    try:
        for target in (1, 2, 3):
            write(jobs.request, target)
        eventually(lambda: ended == {3})
        eventually(lambda: write(jobs.pending, 1).progress == 0.25)
        write(jobs.cancel, 1)
        write(jobs.cancel, 2)
        eventually(lambda: ended == started == {1, 2, 3})
    finally:
        stop.set()
        runner.join()


def test_a_request_that_stalls_is_dropped():
    with local_server(stall_seconds=0.3, worker=False) as server:
        address = urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port), timeout=60) as link:
            link.sendall(
                b"POST /v1/pools HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n"
                b"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n"
            )
            assert link.makefile("rb").read().startswith(b"HTTP/1.1 408")
        for unfinished in (b"", b"POST /v1/pools HTTP/1.1\r\nHost: loc"):
            with socket.create_connection((address.hostname, address.port), timeout=60) as link:
                link.sendall(unfinished)
                assert link.recv(1) == b""
