"""An import commits its rows in small parts, and shows its progress."""

import io
import itertools

import pytest
import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pools import job, new_items
from sparseband.service.pools.records import show_pool
from sparseband.service.pools.uploads import ImportOptions, receive_upload
from sparseband.service.storage.migrations import open_database
from sparseband.tables.formats import source
from sparseband.tables.packing import PackedRow
from tests.support.samples import csv_bytes, messages

ROWS, CHUNK_ROWS = 100, 10


@pytest.fixture
def context(tmp_path):
    return Context.create(Config(), open_database(f"sqlite:///{tmp_path}/pools.db"))


@pytest.fixture
def pool_id(context, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_ROWS", CHUNK_ROWS)
    monkeypatch.setattr(jobs, "PROGRESS_SECONDS", 0)
    file = io.BytesIO(csv_bytes(messages(ROWS)))
    return receive_upload(context, "rows.csv", file, ImportOptions(), None)


def test_progress_rises_in_small_steps_from_the_start(context, pool_id):
    shown = []
    with context.database.write() as db:
        writer = db.engine
    sa.event.listen(writer, "begin", lambda _: shown.append(show_pool(context, pool_id).progress))

    job.run_import(context, jobs.claim_next(context.database, ["import"]))

    shown.append(show_pool(context, pool_id).progress)
    steps = [after - before for before, after in itertools.pairwise(shown)]
    assert (shown[0], shown[-1]) == (0, 1)
    assert 0 <= min(steps) <= max(steps) < 0.1


def test_a_commit_is_bounded_in_rows_and_in_bytes(monkeypatch):
    monkeypatch.setattr(new_items, "ROWS_PER_COMMIT", 3)
    monkeypatch.setattr(new_items, "BYTES_PER_COMMIT", 10)
    rows = [PackedRow("", "x" * size, None, "", b"") for size in (1, 1, 1, 6, 6, 20, 1)]
    assert list(map(len, new_items.in_commits(rows))) == [3, 2, 1, 1]
