"""One stored file, for those who may read the pool's rows and the file's column."""

from collections.abc import Collection

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.errors import NotFoundError
from sparseband.service.pools.records import find_pool, hidden_columns
from sparseband.service.storage.schema import files, pictures

Allowed = Collection[str] | None  # the sessions that a caller is limited to


def original(context: Context, pool_id: str, digest: str, allowed: Allowed) -> bytes:
    return _fetch(context, pool_id, digest, allowed, sa.select(files.c.content))


def thumbnail(context: Context, pool_id: str, digest: str, allowed: Allowed) -> bytes:
    same = (pictures.c.pool_key == files.c.pool_key) & (pictures.c.digest == files.c.digest)
    return _fetch(context, pool_id, digest, allowed, sa.select(pictures.c.thumbnail).where(same))


def _fetch(
    context: Context, pool_id: str, digest: str, allowed: Allowed, query: sa.Select[bytes]
) -> bytes:
    shown = files.c.column_name.not_in(hidden_columns(context, pool_id, allowed))
    with context.database.read() as db:
        ours = files.c.pool_key == find_pool(db, pool_id).key
        if (content := db.scalar(query.where(ours, files.c.digest == digest, shown))) is None:
            raise NotFoundError(f"The pool has no such file: {digest[:80]}.")
    return content
