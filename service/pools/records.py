"""Finding, listing and deleting pools."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from sparseband.service import jobs, staging
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, ForbiddenError, NotFoundError
from sparseband.service.paging import Paging
from sparseband.service.pools.additions import additions_of, newest_addition
from sparseband.service.storage.schema import additions, pools, sessions
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.tables.references.roles import can_be_merged
from sparseband.tables.schema import FILE_KINDS, Column
from sparseband.wire.pools import Pool, PoolPage

PoolRow = sa.Row[*tuple[Any, ...]]
_BYTES_PER_COLUMN = 600
_REVISION = sa.select(pools.c.revision, pools.c.featurizer).where(
    pools.c.key == sa.bindparam("pool")
)


class Source(NamedTuple):
    """A run of rows that came from one of the pool's own files. Other rows were sent to it."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class ReadyPool:
    """An imported pool at one revision. Stored rows never change, so all this stays true."""

    key: int
    name: str
    revision: int
    end: int  # of its stored rows
    retired_rows: int
    distinct_rows: int
    dimension: int
    window_rows: int
    featurizer: int  # its newest revision
    columns: list[Column]
    derived_columns: list[Column]  # stored with each row, but not the user's
    sources: list[Source]
    renumbered: bool
    merges_references: bool

    @property
    def rows(self) -> int:
        return self.end - self.retired_rows

    @property
    def stored_columns(self) -> list[Column]:
        return self.columns + self.derived_columns

    @property
    def has_files(self) -> bool:
        return any(column.kind in FILE_KINDS for column in self.columns)

    @property
    def id_column(self) -> str | None:
        """Without one, an item's id is its row's number."""
        return next((column.name for column in self.columns if column.kind == "id"), None)


_READY = TypeAdapter(ReadyPool)


def stored_pool(db: sa.Connection, key: int) -> PoolRow:
    return db.execute(sa.select(pools).where(pools.c.key == key)).one()


def update_pool(db: sa.Connection, key: int, changes: Mapping[str, Any]) -> None:
    db.execute(pools.update().where(pools.c.key == key).values(**changes))


def find_pool(db: sa.Connection, pool_id: str, lock: bool = False) -> PoolRow:
    query = sa.select(pools).where(pools.c.id == pool_id)
    pool = db.execute(query.with_for_update() if lock else query).first()
    if pool is None:
        raise NotFoundError(f"There is no pool {pool_id!r}. GET /v1/pools lists them.")
    return pool


def find_ready_pool(context: Context, db: sa.Connection, pool_id: str) -> ReadyPool:
    pool = find_pool(db, pool_id)
    if pool.status == "processing":
        raise ConflictError("The pool is still being imported. Wait until its status is `ready`.")
    if pool.status == "failed":
        raise ConflictError(f"The pool could not be imported: {pool.error}")
    return ready_pool(context, db, pool.key)


def ready_pool(context: Context, db: sa.Connection, key: int) -> ReadyPool:
    def load() -> tuple[ReadyPool, int]:
        pool = stored_pool(db, key)
        can_merge = can_be_merged([Column(**column) for column in pool.columns])
        merges = pool.options.get("merge_references", True) and can_merge
        ready = _READY.validate_python(
            pool._asdict() | {"end": pool.rows, "merges_references": merges}
        )
        return ready, _BYTES_PER_COLUMN * len(ready.columns)

    return context.cache.get(("pool", key), tuple(db.execute(_REVISION, {"pool": key}).one()), load)


@contextmanager
def viewing(
    context: Context, session_id: str
) -> Iterator[tuple[sa.Connection, SessionRecord, ReadyPool]]:
    """A snapshot, with a session and its pool as they are in it."""
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        yield db, session, ready_pool(context, db, session.pool_key)


def session_and_pool(context: Context, session_id: str) -> tuple[SessionRecord, ReadyPool]:
    with viewing(context, session_id) as (_, session, pool):
        return session, pool


def hidden_columns(context: Context, pool_id: str, allowed: Collection[str] | None) -> set[str]:
    """Someone who is limited to given sessions sees their pools, but no column that one hides."""
    if allowed is None:
        return set()
    lists = sa.select(sessions.c.dropped_columns, sessions.c.guess_columns)
    through = lists.join(pools).where(sessions.c.id.in_(allowed))
    with context.database.read() as db:
        found = db.execute(through.where(pools.c.id == pool_id)).all()
    if not found:
        raise ForbiddenError("The token is for no session of this pool.")
    return {name for dropped, guessing in found for name in (*dropped, *guessing)}


def show_pool(context: Context, pool_id: str) -> Pool:
    with context.database.read() as db:
        return _describe(db, find_pool(db, pool_id))


def list_pools(context: Context, paging: Paging) -> PoolPage:
    visible = sa.select(pools).where(pools.c.id.is_not(None))
    with context.database.read() as db:
        page, cursor = paging.fetch(db, visible, pools.c.key, newest_first=True)
        return PoolPage(pools=[_describe(db, pool) for pool in page], next_cursor=cursor)


def delete_pool(context: Context, pool_id: str) -> None:
    context.database.make_room()
    with context.database.write() as db:
        pool = find_pool(db, pool_id, lock=True)
        users = sa.select(sessions.c.id).where(
            sessions.c.pool_key == pool.key, sessions.c.id.is_not(None)
        )
        if session_ids := db.scalars(users).all():
            raise ConflictError(
                f"The pool has sessions, whose labels would be lost: {', '.join(session_ids)}. "
                "Delete those first."
            )
        staging.POOLS.discard(db, pool.key)
        jobs.cancel(db, "import", pool.key)
        jobs.cancel(db, "grow", pool.key)


def _describe(db: sa.Connection, pool: PoolRow) -> Pool:
    job = jobs.pending(db, "import", pool.key) if pool.status == "processing" else None
    delays = [f"The import will be tried again. {job.error}"] if job and job.error else []
    waiting, lost = _backlog_of(db, pool.key) if pool.options.get("start_early") else (0, [])
    derived = {
        "progress": (job.progress or 0) if job else pool.progress,
        "rows": pool.rows - pool.retired_rows,
        "waiting": waiting,
        "duplicates": pool.rows - pool.retired_rows - pool.distinct_rows,
        "features": pool.dimension,
        "warnings": pool.warnings + delays + lost,
        "addition": newest_addition(db, pool.key),
    }
    return Pool.model_validate(pool._asdict() | derived)


def _backlog_of(db: sa.Connection, pool_key: int) -> tuple[int, list[str]]:
    """How many pictures are yet to be encoded, and a warning if some never will be."""
    parts = additions_of(pool_key).where(additions.c.kind.in_(("backlog", "file")))
    waiting: list[int] = []
    lost: list[str] = []
    for part in db.execute(parts.order_by(additions.c.key)):
        if part.kind == "file":
            lost = [] if part.status == "ready" else lost
        elif part.status == "processing":
            waiting.append(part.options["rows"])
        elif part.status == "failed":
            lost = [
                f"Some pictures were not added, so add the folder again. {part.outcome['error']}"
            ]
    job = jobs.pending(db, "grow", pool_key) if waiting else None
    return sum(waiting) - (int(waiting[0] * (job.progress or 0)) if job else 0), lost
