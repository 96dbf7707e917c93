"""Statements that go straight to the driver, and routes that skip FastAPI's usual way."""

import gc
from collections import namedtuple
from contextlib import closing

import pytest
import sqlalchemy as sa

import sparseband.service.app  # noqa: F401 (it makes every prepared statement)
from sparseband.service.storage.bulk import insert_many
from sparseband.service.storage.database import Database
from sparseband.service.storage.migrating import open_database
from sparseband.service.storage.prepared import Prepared, Query, among

TEXTS = ["007", "7", 'a "quote"', "back\\slash", "it's", "%s :name", "نص 🙂", "{1,2}", "NULL"]


@pytest.fixture
def stored(new_database):
    columns = {"text": sa.Text, "flag": sa.Boolean, "document": sa.JSON}
    table = sa.Table(
        "t", sa.MetaData(), *(sa.Column(*c, unique=c[0] == "text") for c in columns.items())
    )
    database = Database(new_database())
    with database.write() as db:
        table.create(db)
        rows = [
            {"text": t, "flag": n % 2 == 0 if n else None, "document": {t: [n]}}
            for n, t in enumerate(TEXTS)
        ]
        Prepared(table.insert()).run_each(db, rows)
    yield database, table
    database.close()


@pytest.mark.parametrize("wanted", [[], TEXTS[:1], TEXTS[1:]])
def test_a_prepared_query_gives_what_sqlalchemy_gives(stored, wanted):
    database, table = stored
    query = sa.select(table).order_by(table.c.text)
    with database.read() as db:
        found = Query(query.where(among(table.c.text, "texts")), lambda *row: row).all(
            db, texts=wanted
        )
        expected = db.execute(query.where(table.c.text.in_(wanted))).all()
    assert repr(found) == repr([tuple(row) for row in expected])
    assert len(found) == len(wanted)


@pytest.mark.parametrize("count", [1, 2, 250, 251, 700])
def test_rows_inserted_at_once_come_back_whichever_columns_they_share(new_database, count):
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
    with closing(Database(new_database())) as database, database.write() as db:
        table.create(db)
        insert_many(db, table, records, owner=7)
        found = db.execute(sa.select(table).order_by(table.c.number)).all()
    assert repr(found) == repr([(*record, 7, 5) for record in records])


def test_it_fails_as_sqlalchemy_would_and_quotes_no_value(stored):
    database, table = stored
    with pytest.raises(sa.exc.IntegrityError) as caught, database.write() as db:
        Prepared(table.insert()).run(db, text="7", flag=True, document="private")
    assert "private" not in str(caught.value)


def test_sqlite_looks_up_each_listed_value_and_walks_no_table(tmp_path):
    database = open_database(f"sqlite:///{tmp_path}/plans.db")
    statements = [each for each in gc.get_objects() if type(each) in (Prepared, Query)]
    with database.read() as db:
        listing = [s._compile(db) for s in statements if "json_each" in s._compile(db).sql]
        assert len(listing) >= 5
        for compiled in listing:
            column = compiled.sql.split(" IN (SELECT value")[0].rsplit(".", 1)[1].strip('"')
            nulls = dict.fromkeys(
                ["session", "pool", "now", *compiled.constants, *compiled.to_driver]
            )
            plan = db.exec_driver_sql(f"EXPLAIN QUERY PLAN {compiled.sql}", nulls).first()
            assert f"{column}=?" in plan.detail
    database.close()


def test_the_short_way_and_the_usual_one_give_the_same_answers(http, session):
    def both_ways(verb, body, **headers):
        short, usual = (
            http.post(
                f"/v1/sessions/{session.id}/{verb}",
                json=body,
                headers=headers | {"content-type": kind},
            )
            for kind in ("application/json", "application/json; charset=utf-8")
        )
        assert (short.status_code, short.json()) == (usual.status_code, usual.json())
        return short

    [item] = both_ways("next", {}).json()["items"]
    labels = {"labels": [{"item_id": item["id"], "label": "ham"}]}
    assert both_ways("labels", labels, **{"Idempotency-Key": "k" * 201}).status_code == 422
    assert both_ways("labels", labels, **{"Idempotency-Key": "k"}).json()["recorded"] == 1
    assert both_ways("next", {"count": 0}).status_code == 422
    assert both_ways("predict", {"rows": [{"text": "hello"}]}).status_code == 409
