"""The job table's guarantees."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from sparseband.service import jobs
from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from sparseband.service.storage.migrations import open_database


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
            jobs.request(db, "fit", target)


def test_racing_workers_claim_each_job_once(database, url, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 3600)
    ask(database, *range(200))

    def drain(_):
        own = connect(url)
        claimed = [claim.target for claim in iter(lambda: jobs.claim_next(own, ["fit"]), None)]
        own.close()
        return claimed

    with ThreadPoolExecutor(4) as threads:
        claimed = [target for part in threads.map(drain, range(4)) for target in part]
    assert sorted(claimed) == list(range(200))


def test_a_backlog_becomes_one_more_run(database):
    ask(database, 1)
    for asked_meanwhile in ([1, 1, 1], []):
        claim = jobs.claim_next(database, ["fit"])
        ask(database, *asked_meanwhile)
        with database.write() as db:
            jobs.finish(db, claim)
    assert jobs.claim_next(database, ["fit"]) is None


def test_a_worker_that_lost_its_lease_writes_nothing(database):
    ask(database, 1)
    stalled = jobs.claim_next(database, ["fit"])
    with database.write() as db:
        db.execute(schema.jobs.update().values(due_at=0))
    assert jobs.claim_next(database, ["fit"]).attempts == 2

    def publish():
        with database.write() as db:
            jobs.request(db, "audit", 1)
            jobs.finish(db, stalled)

    with pytest.raises(jobs.ClaimLostError):
        publish()
    assert jobs.claim_next(database, ["audit"]) is None
