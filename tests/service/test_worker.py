"""Which jobs a worker starts, and what becomes of those that do not end by themselves."""

from contextlib import closing

import psutil
import pytest

from sparseband.service import jobs
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.errors import OUT_OF_MEMORY, OutOfMemoryError
from sparseband.service.processes.forking import prepare_to_fork
from sparseband.service.processes.pool import Processes
from sparseband.service.storage import schema
from sparseband.service.storage.migrations import open_database
from sparseband.service.worker import JobType, running_worker
from tests.service import work
from tests.support.samples import eventually

TYPES = {"audit": JobType(work.job, starting=1, most=2), "import": JobType(work.job)}


@pytest.fixture
def context(tmp_path):
    config = Config(database=f"sqlite:///{tmp_path}/jobs.db", process_mb=400)
    prepare_to_fork(config)
    with closing(open_database(config.database)) as database:
        yield Context.create(config, database)


def write(context, action, *arguments):
    with context.database.write() as db:
        return action(db, *arguments)


def process_of(folder, job):
    return psutil.Process(
        int(eventually(lambda: (folder / job).exists() and (folder / job).read_text()))
    )


def test_a_short_job_passes_a_long_one_and_cancelling_ends_its_process(context, tmp_path):
    write(context, jobs.request, "audit", work.LONG)
    with running_worker(context, TYPES):
        long = process_of(tmp_path, f"audit-{work.LONG}")
        write(context, jobs.request, "audit", 1)
        eventually(lambda: write(context, jobs.pending, "audit", 1) is None)
        assert long.is_running()
        write(context, jobs.cancel, "audit", work.LONG)
        eventually(lambda: not long.is_running())


def test_a_flood_of_one_kind_keeps_no_other_waiting_and_stopping_gives_it_back(context, tmp_path):
    flood = range(work.LONG, work.LONG + 5)
    for target in flood:
        write(context, jobs.request, "audit", target)
    with running_worker(context, TYPES):
        running = [process_of(tmp_path, f"audit-{target}") for target in flood[:2]]
        write(context, jobs.request, "import", 1)
        eventually(lambda: write(context, jobs.pending, "import", 1) is None)
        assert len(list(tmp_path.glob("audit-*"))) == 2
    assert not any(process.is_running() for process in running)
    assert [jobs.claim_next(context.database, ["audit"]).deaths for _ in flood] == [0] * 5


def test_a_job_whose_process_is_frozen_starts_again(context, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 1)
    write(context, jobs.request, "import", work.LONG)
    with running_worker(context, TYPES):
        frozen = process_of(tmp_path, f"import-{work.LONG}")
        frozen.suspend()
        eventually(lambda: process_of(tmp_path, f"import-{work.LONG}") != frozen)
        frozen.resume()
        eventually(lambda: not frozen.is_running())


def test_a_job_that_passes_the_cap_rests_and_says_why(context):
    write(context, jobs.request, "audit", 1)
    with running_worker(context, {"audit": JobType(work.hog)}):
        eventually(lambda: write(context, jobs.pending, "audit", 1).error == OUT_OF_MEMORY)


def test_a_worker_whose_first_process_passes_the_cap_still_works(context, monkeypatch):
    run = Processes.run

    def fail_once(*_):
        monkeypatch.setattr(Processes, "run", run)
        raise OutOfMemoryError(OUT_OF_MEMORY)

    monkeypatch.setattr(Processes, "run", fail_once)
    write(context, jobs.request, "audit", 1)
    with running_worker(context, TYPES):
        eventually(lambda: write(context, jobs.pending, "audit", 1) is None)


def test_a_job_that_keeps_killing_its_worker_rests_and_says_why(context, tmp_path):
    write(context, jobs.request, "audit", 1)
    for _ in range(jobs.SUSPICIOUS_DEATHS):
        assert jobs.claim_next(context.database, ["audit"])
        write(context, lambda db: db.execute(schema.jobs.update().values(due_at=0)))
    with running_worker(context, TYPES):
        eventually(lambda: write(context, jobs.pending, "audit", 1).error == jobs.KILLS_WORKERS)
    assert not (tmp_path / "audit-1").exists()
    assert jobs.claim_next(context.database, ["audit"]) is None
