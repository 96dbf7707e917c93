"""What PostgreSQL reads for a session that is newer than its statistics."""

import itertools
from contextlib import closing

import numpy as np
import pytest

from sparseband import Client
from sparseband.local import local_server
from sparseband.service.labeling.candidates.training import Asker, from_queue
from sparseband.service.labeling.state.queue import replace_queue
from sparseband.service.storage.backends import connect
from sparseband.service.storage.sessions import lock_session
from tests.support.samples import CLASSES

ROWS, LABELS, ASKED = 20_000, 2000, 100
_ROWS_READ = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ '{}'"


@pytest.fixture(scope="module")
def new_session(postgres, tmp_path_factory):
    url, path = postgres.new_database(), tmp_path_factory.mktemp("plans") / "rows.npy"
    np.save(path, np.random.default_rng(0).standard_normal((ROWS, 2)))
    with closing(connect(url)) as database:
        with local_server(database=url) as server, Client(server.url) as client:
            pool_id = client.upload(path).id
            for is_old in (True, False):
                session = client.create_session(pool_id, CLASSES)
                session.label({row: CLASSES[row % 2] for row in range(LABELS)})
                if is_old:
                    session.model()
                    with database.write() as db:
                        db.exec_driver_sql("ALTER TABLE votes SET (autovacuum_enabled = off)")
                        db.exec_driver_sql("ANALYZE")
        yield database, session.id


@pytest.mark.parametrize(("queued", "table"), [(ASKED, "votes"), (0, "items")])
def test_an_offer_reads_about_as_many_rows_as_it_holds(new_session, queued, table):
    database, session_id = new_session
    with database.write() as db:
        session = lock_session(db, session_id)
        replace_queue(db, session, list(range(LABELS, LABELS + queued)), inside=queued)
        before = db.exec_driver_sql(_ROWS_READ.format(table)).scalar()
        offered = list(itertools.islice(from_queue(db, session, Asker("a", ASKED, ROWS)), ASKED))
        read = db.exec_driver_sql(_ROWS_READ.format(table)).scalar() - before
    assert len(offered) == ASKED
    assert read < 3 * LABELS
