"""Taking in a file of further rows, and showing what became of it."""

from pathlib import PurePosixPath
from typing import Any, BinaryIO

from sparseband.service import jobs, staging
from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.additions import find_addition, page_of_additions
from sparseband.service.pools.records import PoolRow, find_pool, find_ready_pool
from sparseband.service.pools.uploads import digest_of, require_content, store_file
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import addition_uploads
from sparseband.tables.schema import ReadOptions
from sparseband.wire.pools import Addition, AdditionPage

_NOTATIONS = {"decimal", "date_order"}


def receive_rows(
    context: Context,
    pool_id: str,
    name: str,
    file: BinaryIO,
    options: ReadOptions,
    idempotency_key: str | None,
) -> str:
    """Store the file and ask for its rows to be added. Returns the addition's id."""
    require_content(file)
    addition_id, digest = addition_id_for(pool_id, idempotency_key), digest_of(file, options)
    with context.database.write() as db:
        find_ready_pool(context, db, pool_id)
        if staging.ADDITIONS.has(db, addition_id, digest):
            return addition_id
        pool = find_pool(db, pool_id)
        key = staging.ADDITIONS.create(
            db,
            pool_key=pool.key,
            name=name,
            digest=digest,
            options=_inherited(pool, name) | options.model_dump(exclude_defaults=True),
            status="processing",
        )
    with staging.ADDITIONS.filling(context.database, key):
        store_file(context, addition_uploads, key, file)
    with context.database.write() as db:
        find_pool(db, pool_id, lock=True)  # it may have been deleted meanwhile
        if staging.ADDITIONS.publish(db, key, addition_id):
            jobs.request(db, "grow", pool.key)
    return addition_id


def addition_id_for(pool_id: str, idempotency_key: str | None) -> str:
    return new_id(idempotency_key and f"{pool_id} {idempotency_key}")


def show_addition(context: Context, pool_id: str, addition_id: str) -> Addition:
    with context.database.read() as db:
        return find_addition(db, find_pool(db, pool_id).key, addition_id)


def list_additions(context: Context, pool_id: str, paging: Paging) -> AdditionPage:
    with context.database.read() as db:
        return page_of_additions(db, find_pool(db, pool_id).key, paging)


def _inherited(pool: PoolRow, name: str) -> dict[str, Any]:
    """A file of the same type is read as the first one was. The pool says what its columns are."""
    same_type = PurePosixPath(name).suffix.lower() == PurePosixPath(pool.name).suffix.lower()
    kept = ReadOptions.model_fields.keys() - {"columns"} if same_type else _NOTATIONS
    return {option: value for option, value in pool.options.items() if option in kept}
