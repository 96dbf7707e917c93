from contextlib import closing

import pytest
import sqlalchemy as sa

from sparseband import ApiError
from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, csv_bytes, messages


def session_ids(server):
    """Those that the API lists, which would take long to describe on a shared server."""
    ids = schema.sessions.c.id
    with closing(connect(server.settings["database"])) as database, database.read() as db:
        return db.scalars(sa.select(ids).where(ids.is_not(None)).order_by(ids)).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"classes": ["a"]}, "classes"),
        ({"classes": ["caf\u00e9", "cafe\u0301"]}, "must differ"),
        ({"descriptions": {"eggs": "Not a class"}}, "not one of the classes"),
        ({"classes": ["a", "a"]}, "must differ"),
        ({"sparsity": 10**8}, "above the pool's dimension"),
        ({"strategy": "zhang2018"}, "sparsity"),
        ({"kernel": "rbf"}, '"strategy": "svm"'),
        ({"budgett": 5}, "budgett"),
        ({"labels_column": "text"}, "give the answer away"),
        ({"labels_column": "verdict"}, "Columns of answers: 'label'"),
        ({"labels_column": "label", "classes": ["a", "b"]}, r"'ham' \(200\), 'spam' \(100\)"),
    ],
)
def test_bad_settings_are_refused_by_cause(server, client, pool, settings, cause):
    before = session_ids(server)
    with pytest.raises(ApiError, match=cause) as refusal:
        client.create_session(**{"pool_id": pool.id, "classes": CLASSES} | settings)
    assert refusal.value.status == 422
    assert session_ids(server) == before


def test_defaults(session):
    info = session.info()
    assert (info.strategy, info.sparsity, info.intercept) == ("adaptive", "auto", True)
    assert (info.labeled, info.budget, info.plan) == (0, None, None)


def test_a_repeated_request_finds_its_own_session(http, pool):
    request = {
        "json": {"pool_id": pool.id, "classes": CLASSES},
        "headers": {"Idempotency-Key": "k"},
    }
    assert len({http.post("/v1/sessions", **request).json()["id"] for _ in "12"}) == 1


def test_a_key_that_is_reused_for_another_request_is_refused(http, pool):
    key = {"Idempotency-Key": "used twice"}
    sessions = [{"pool_id": pool.id, "classes": classes} for classes in (CLASSES, ["a", "b"])]
    files = [{"file": ("rows.csv", csv_bytes(messages(rows)))} for rows in (20, 21)]
    assert [http.post("/v1/sessions", json=s, headers=key).status_code for s in sessions] == [
        201,
        422,
    ]
    assert [http.post("/v1/pools", files=f, headers=key).status_code for f in files] == [201, 422]
