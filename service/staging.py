"""Filling pools, additions and sessions in short steps, while they are hidden.

One is hidden while it has no id. So a long write need not be one transaction, which on SQLite
would hold up every other.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.errors import KeyReusedError
from sparseband.service.jobs import JobKind
from sparseband.service.storage import schema
from sparseband.service.storage.database import Database
from sparseband.service.storage.ids import is_taken
from sparseband.service.storage.statements import upsert

ABANDONED_SECONDS = 3600  # if one is still hidden by then, the request that filled it has died


@dataclass(frozen=True)
class Stage:
    table: sa.Table
    purge: JobKind

    def has(self, db: sa.Connection, public_id: str, digest: bytes | None) -> bool:
        """Whether this request has been done already. Another under the same key is refused."""
        found = db.execute(
            sa.select(self.table.c.digest).where(self.table.c.id == public_id)
        ).first()
        if found and found.digest and digest and found.digest != digest:
            raise KeyReusedError
        return found is not None

    def create(self, db: sa.Connection, **values: Any) -> int:
        """Returns its key. Unless it is published in time, it is purged."""
        hidden = self.table.insert().values(created_at=time.time(), **values)
        key: int = db.execute(hidden.returning(self.table.c.key)).scalar_one()
        jobs.request(db, self.purge, key, delay=ABANDONED_SECONDS)
        return key

    @contextmanager
    def filling(self, database: Database, key: int) -> Iterator[None]:
        """If this fails, as on a full disk, the room that it took is given back at once."""
        try:
            yield
        except Exception:
            database.make_room()
            with suppress(sa.exc.SQLAlchemyError), database.write() as db:
                self.discard(db, key)
            raise

    def publish(self, db: sa.Connection, key: int, public_id: str) -> bool:
        """False if a retry has overtaken us. This copy then stays hidden for the purge."""
        if is_taken(db, self.table, public_id) or is_taken(db, schema.spent_ids, public_id):
            return False
        self._set_id(db, key, public_id)
        jobs.cancel(db, self.purge, key)
        return True

    def discard(self, db: sa.Connection, key: int) -> None:
        if public_id := db.scalar(sa.select(self.table.c.id).where(self.table.c.key == key)):
            db.execute(upsert(db, schema.spent_ids).values(id=public_id).on_conflict_do_nothing())
        self._set_id(db, key, None)
        jobs.hasten(db, self.purge, key)

    def _set_id(self, db: sa.Connection, key: int, public_id: str | None) -> None:
        db.execute(self.table.update().where(self.table.c.key == key).values(id=public_id))


POOLS = Stage(schema.pools, "purge_pool")
SESSIONS = Stage(schema.sessions, "purge_session")
ADDITIONS = Stage(schema.additions, "purge_addition")
