"""Real processes are killed and starved while people work. Nothing acknowledged may be lost."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import numpy as np
import psutil
import pytest
import sqlalchemy as sa

from sparseband import ApiError, Client
from sparseband.local import LocalServer, local_server
from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from tests.service.work import is_gone
from tests.support.databases import one_database
from tests.support.postgres import Cluster
from tests.support.samples import eventually, npy_bytes

ROWS = np.random.default_rng(0).standard_normal((20_000, 30)).astype("f4")
CLASSES = ["no", "yes"]


def oracle(items):
    return [CLASSES[item.data["vector"][0] > 0] for item in items]


def upload(server, rows, wait):
    file = {"file": ("rows.npy", npy_bytes(rows))}
    return httpx.post(f"{server.url}/v1/pools?wait={wait}", files=file, timeout=90).json()["id"]


def new_session(server, pool_id):
    return Client(server.url, patience=120).create_session(pool_id, CLASSES)


def value(server, query):
    database = connect(server.settings["database"])
    with database.read() as db:
        found = db.scalar(sa.text(query))
    database.close()
    return found


def kill_api(server):
    children = psutil.Process(server.process.pid).children(recursive=True)
    server.kill()
    eventually(lambda: all(map(is_gone, children)))  # no orphan stays


def kill_worker(server):
    for child in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def revive(server):
    if server.process.poll() is not None:
        server.start()


@contextmanager
def people_labeling(*sessions):
    """Four annotators label until the block ends. Then what is stored is checked."""
    stop, acknowledged = threading.Event(), []

    def label(number):
        session, name = sessions[number % len(sessions)], f"annotator {number}"
        while not stop.wait(0.05):
            [item] = session.next(annotator=name).items
            session.label({item.id: oracle([item])[0]}, annotator=name)
            acknowledged.append(item.id)

    def make_progress():
        target = len(acknowledged) + 25
        eventually(lambda: len(acknowledged) >= target or any(job.done() for job in jobs))

    with ThreadPoolExecutor(4) as threads:
        jobs = [threads.submit(label, number) for number in range(4)]
        try:
            make_progress()
            yield
            make_progress()
        finally:
            stop.set()
    assert [job.exception() for job in jobs] == [None] * 4
    session = sessions[0]
    assert sorted(event.item_id for event in session.history()) == sorted(set(acknowledged))
    assert len(acknowledged) == len(set(acknowledged))
    eventually(lambda: session.model().labels_used > len(acknowledged) - 10)
    epochs = [model.epoch for model in session.models()]
    assert epochs == list(range(len(epochs)))


@pytest.fixture(scope="module")
def server(new_database):
    with local_server(database=new_database()) as running:
        yield running


@pytest.fixture(scope="module")
def pool_id(server):
    return upload(server, ROWS, wait=60)


@pytest.mark.parametrize("kill", [kill_api, kill_worker])
def test_a_kill_during_an_import(server, kill):
    rows = np.arange(200_000, dtype="f4").reshape(-1, 4)
    pool_id = upload(server, rows, wait=0)
    stored = f"SELECT count(*) FROM items JOIN pools ON key = pool_key WHERE id = '{pool_id}'"

    def kill_once_rows_are_stored():
        with database.write() as db:
            db.execute(sa.text("UPDATE jobs SET done = done WHERE kind = 'import'"))  # holds it up
            if count := db.scalar(sa.text(stored)):
                kill(server)
        return count

    with closing(connect(server.settings["database"])) as database:
        assert eventually(kill_once_rows_are_stored) < len(rows)
    revive(server)
    client = Client(server.url)
    eventually(lambda: client.pool(pool_id).status == "ready")
    assert client.pool(pool_id).rows == value(server, stored) == len(rows)


@pytest.mark.parametrize("kill", [kill_api, kill_worker])
def test_a_kill_during_labeling_and_a_fit(server, pool_id, kill):
    session = new_session(server, pool_id)
    leased = session.next(annotator="away").items
    with people_labeling(session):
        eventually(lambda: value(server, "SELECT token FROM jobs WHERE kind = 'fit'"))
        kill(server)
        revive(server)
    assert session.next(annotator="away").items == leased


def test_a_fit_that_keeps_failing_is_shown_blocks_nobody_and_resumes(server, pool_id):
    broken = new_session(server, pool_id)
    broken.run(oracle, labels=20)
    broken.model()
    key = value(server, f"SELECT key FROM sessions WHERE id = '{broken.id}'")
    state = schema.learner_states.update().where(schema.learner_states.c.session_key == key)
    good = value(server, f"SELECT content FROM learner_states WHERE session_key = {key}")
    database = connect(server.settings["database"])
    with database.write() as db:
        db.execute(state.values(content=b"damaged"))

    assert broken.run(oracle, labels=20) == 20
    assert eventually(lambda: broken.info().fit_error)
    assert broken.model().labels_used == 20
    other = new_session(server, pool_id)
    other.run(oracle, labels=20)
    assert other.model().labels_used == 20

    with database.write() as db:
        db.execute(state.values(content=good))
    eventually(lambda: broken.model().labels_used == 40)
    assert broken.info().fit_error is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit a running process")
@one_database
def test_a_write_that_the_disk_refuses_changes_nothing(server, pool_id):
    session = new_session(server, pool_id)
    session.run(oracle, labels=19)
    api = psutil.Process(server.process.pid)

    def limit_files(size):
        for process in (api, *api.children(recursive=True)):
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    impatient = Client(server.url, patience=0).session(session.id)
    [item] = session.next().items
    limit_files(1)
    with pytest.raises(ApiError) as refusal:
        impatient.label({item.id: "no"})
    assert refusal.value.status in (503, 507)
    assert impatient.info().labeled == 19
    limit_files(psutil.RLIM_INFINITY)
    assert impatient.label({item.id: "no"}).recorded == 1
    eventually(lambda: session.model().labels_used == 20)


@pytest.mark.usefixtures("postgres")
def test_two_replicas_and_two_workers_start_at_once_and_outlive_a_database_crash(tmp_path):
    with Cluster() as cluster, ExitStack() as running:
        url = cluster.new_database()
        processes = [LocalServer(tmp_path, database=url, worker=False) for _ in range(4)]
        for process, command in zip(processes, ["serve", "serve", "worker", "worker"], strict=True):
            process.launch(command)
            running.callback(process.stop)
        first, second, worker, _ = processes
        first.wait_until_ready()
        second.wait_until_ready()
        assert psutil.Process(first.process.pid).children() == []
        session = new_session(first, upload(first, ROWS, wait=60))
        with people_labeling(session, Client(second.url, patience=120).session(session.id)):
            cluster.crash()
            assert httpx.get(f"{first.url}/healthz", timeout=60).status_code == 503
            assert httpx.get(f"{first.url}/livez").status_code == 200
            cluster.start()
            assert [process.process.poll() for process in processes] == [None] * 4
            children = psutil.Process(worker.process.pid).children(recursive=True)
            worker.kill()
            eventually(lambda: all(map(is_gone, children)))
