"""Statements that differ between the databases."""

import re
import sys
from collections import namedtuple
from contextlib import closing

import pytest
import sqlalchemy as sa

import sparseband.service.app  # noqa: F401 (it makes every statement)
from sparseband.service.storage.backends import connect
from sparseband.service.storage.migrations import open_database
from sparseband.service.storage.statements import among, insert_many

TEXTS = ["007", "7", 'a "quote"', "back\\slash", "it's", "%s :name", "نص 🙂", "{1,2}", "NULL"]


@pytest.fixture
def stored(new_database):
    columns = {"text": sa.Text, "flag": sa.Boolean, "document": sa.JSON}
    table = sa.Table(
        "t", sa.MetaData(), *(sa.Column(*c, unique=c[0] == "text") for c in columns.items())
    )
    database = connect(new_database())
    with database.write() as db:
        table.create(db)
        rows = [
            {"text": t, "flag": n % 2 == 0 if n else None, "document": {t: [n]}}
            for n, t in enumerate(TEXTS)
        ]
        db.execute(table.insert(), rows)
    yield database, table
    database.close()


@pytest.mark.parametrize("wanted", [[], TEXTS[:1], TEXTS[1:]])
def test_among_finds_what_in_finds(stored, wanted):
    database, table = stored
    query = sa.select(table).order_by(table.c.text)
    with database.read() as db:
        found = db.execute(query.where(among(table.c.text, "texts")), {"texts": wanted}).all()
        expected = db.execute(query.where(table.c.text.in_(wanted))).all()
    assert found == expected
    assert len(found) == len(wanted)


@pytest.mark.parametrize("count", [1, 2, 700])
def test_rows_inserted_at_once_come_back(new_database, count):
    columns = {
        "same": (sa.Text, lambda n: "it's"),
        "number": (sa.Integer, lambda n: n),
        "text": (sa.Text, lambda n: TEXTS[n % len(TEXTS)]),
        "never": (sa.Boolean, lambda n: False),
        "empty": (sa.Double, lambda n: None),
        "all_but_the_last": (sa.Double, lambda n: None if n < count - 1 else 0.1),
        "content": (sa.LargeBinary, lambda n: b"\0\xff"),
    }
    own = [sa.Column(name, kind) for name, (kind, _) in columns.items()]
    others = sa.Column("owner", sa.Integer), sa.Column("unnamed", sa.Integer, default=5)
    table = sa.Table("t", sa.MetaData(), *own, *others)
    record = namedtuple("Record", columns)
    records = [record(*(cell(n) for _, cell in columns.values())) for n in range(count)]
    with closing(connect(new_database())) as database, database.write() as db:
        table.create(db)
        insert_many(db, table, records, owner=7)
        found = db.execute(sa.select(table).order_by(table.c.number)).all()
    assert repr(found) == repr([(*record, 7, 5) for record in records])


def test_an_error_quotes_no_value(stored):
    database, table = stored
    with pytest.raises(sa.exc.IntegrityError) as caught, database.write() as db:
        db.execute(table.insert(), {"text": "7", "flag": True, "document": "private"})
    assert "private" not in str(caught.value)


def test_sqlite_looks_up_each_listed_value_and_walks_no_table(tmp_path):
    database = open_database(f"sqlite:///{tmp_path}/plans.db")
    ours = [module for name, module in sys.modules.items() if name.startswith("sparseband.service")]
    constants = (each for module in ours for each in vars(module).values())
    statements = [each for each in constants if type(each) in (sa.Select, sa.Delete)]
    with database.read() as db:
        texts = (each.compile(db).string for each in statements if "_List" in repr(_types(each)))
        listing = {sql for sql in texts if not re.search(r"FROM (jobs|t)\b", sql)}
        assert len(listing) >= 5
        for sql in listing:
            column = sql.split(" IN (SELECT value")[0].rsplit(".", 1)[1].strip('"')
            plan = db.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", (None,) * sql.count("?")).first()
            assert f"{column}=?" in plan.detail
    database.close()


def _types(statement):
    return [getattr(part, "type", None) for part in sa.sql.visitors.iterate(statement)]
