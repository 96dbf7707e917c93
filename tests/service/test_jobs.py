"""The job table's guarantees."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.jobs import queue
from sparseband.service.jobs.runner import run_job
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import open_database
from sparseband.service.storage.tables import jobs


@pytest.fixture
def url(new_database):
    return new_database()


@pytest.fixture
def database(url):
    opened = open_database(url)
    yield opened
    opened.close()


def ask(database, *targets):
    with database.write() as db:
        for target in targets:
            queue.enqueue(db, "fit", target)


def test_racing_workers_claim_each_job_once(database, url, monkeypatch):
    monkeypatch.setattr(queue, "LEASE_SECONDS", 3600)
    ask(database, *range(200))

    def drain(_):
        own = Database(url)
        claimed = [claim.target for claim in iter(lambda: queue.claim_next(own, ["fit"]), None)]
        own.close()
        return claimed

    with ThreadPoolExecutor(4) as threads:
        claimed = [target for part in threads.map(drain, range(4)) for target in part]
    assert sorted(claimed) == list(range(200))


def test_a_backlog_becomes_one_more_run(database):
    ask(database, 1)
    for asked_meanwhile in ([1, 1, 1], []):
        claim = queue.claim_next(database, ["fit"])
        ask(database, *asked_meanwhile)
        with database.write() as db:
            queue.finish(db, claim)
    assert queue.claim_next(database, ["fit"]) is None


def test_a_worker_that_lost_its_lease_writes_nothing(database):
    ask(database, 1)
    stalled = queue.claim_next(database, ["fit"])
    with database.write() as db:
        db.execute(jobs.update().values(due_at=0))
    assert queue.claim_next(database, ["fit"]).attempts == 2

    def publish():
        with database.write() as db:
            queue.enqueue(db, "audit", 1)
            queue.finish(db, stalled)

    with pytest.raises(queue.ClaimLostError):
        publish()
    assert queue.claim_next(database, ["audit"]) is None


def test_a_job_that_keeps_killing_its_worker_rests_and_says_why(database):
    ask(database, 1)
    for _ in range(queue.SUSPICIOUS_DEATHS):
        assert queue.claim_next(database, ["fit"])
        with database.write() as db:
            db.execute(jobs.update().values(due_at=0))
    context, ran = Context.create(Config(), database), []
    run_job(context, lambda *_: ran.append(True), queue.claim_next(database, ["fit"]))
    assert (ran, queue.claim_next(database, ["fit"])) == ([], None)
    with database.read() as db:
        assert "memory" in queue.pending(db, "fit", 1).error
