"""What is deleted goes whole, in steps whose work does not grow with what is left."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from sparseband.service import jobs, purge
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.purge import purge_pool, purge_session
from sparseband.service.storage import schema
from sparseband.service.storage.migrations import open_database

STEP = 64
PARTS = [table for table in schema.metadata.sorted_tables if len(table.primary_key) > 1]
OWNERS = [schema.pools, schema.sessions, schema.additions, schema.audits]


def made_up(table, owner, number):
    """A row. Only the last number in its key tells it from its owner's others."""
    last = [c for c in table.primary_key if not isinstance(c.type, sa.Boolean)][-1]
    plain = {sa.Text: str, sa.LargeBinary: bytes, sa.JSON: lambda _: [], sa.Boolean: bool}

    def cell(column):
        if column.foreign_keys or column.name == "key":
            return owner
        if column.name in ("id", "item_id"):
            return f"{owner} {number}"
        differs = column is last or (table is schema.draws and column.name == "original")
        return plain.get(type(column.type), int)(number if differs else 0)

    return {column.name: cell(column) for column in table.columns}


def filled(url, rows):
    database = open_database(url)
    with database.write() as db:
        for owner in (1, 2):
            for table in OWNERS:
                db.execute(table.insert(), made_up(table, owner, 0))
            for table in PARTS:
                db.execute(table.insert(), [made_up(table, owner, n) for n in range(rows)])
    return closing(database)


def purge_the_first(database):
    for kind, run in (("purge_session", purge_session), ("purge_pool", purge_pool)):
        with database.write() as db:
            jobs.request(db, kind, 1, delay=-1)
        run(Context.create(Config(), database), jobs.claim_next(database, [kind]))


@pytest.fixture(autouse=True)
def even_steps(monkeypatch):
    monkeypatch.setattr(purge, "_MOST_SMALL_ROWS", STEP)
    monkeypatch.setattr(purge, "_MOST_LARGE_ROWS", {})
    monkeypatch.setattr(purge, "_SMALLEST_SHARE", 1)


def test_all_of_one_owner_goes_and_nothing_of_another(new_database):
    with filled(new_database(), 2 * STEP + 1) as database:
        purge_the_first(database)
        with database.read() as db:
            for table in OWNERS + PARTS:
                owners = db.scalars(sa.select(table.primary_key.columns[0])).all()
                assert owners == [2] * (2 * STEP + 1 if table in PARTS else 1), table.name


def test_no_transaction_works_harder_when_there_is_more_to_delete(tmp_path):
    def most_instructions(rows):
        counts = [0]

        def count():
            counts[-1] += 1

        with filled(f"sqlite:///{tmp_path}/{rows}.db", rows) as database:
            with database.write() as db:
                db.connection.driver_connection.set_progress_handler(count, 10)
                sa.event.listen(db.engine, "begin", lambda _: counts.append(0))
            purge_the_first(database)
        return max(counts)

    assert 0 < most_instructions(20 * STEP) < 1.2 * most_instructions(2 * STEP)
