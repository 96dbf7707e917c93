"""Asking for a change to a pool, and showing what became of it."""

import hashlib
import io
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import sqlalchemy as sa
from pydantic import BaseModel

from sparseband.service import jobs, staging
from sparseband.service.context import Context
from sparseband.service.drift.views import drift_of
from sparseband.service.paging import Paging
from sparseband.service.pools.additions import find_addition, page_of_additions
from sparseband.service.pools.records import PoolRow, find_pool, find_ready_pool
from sparseband.service.pools.uploads import digest_of, store_file
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import addition_uploads
from sparseband.tables.schema import ReadOptions
from sparseband.wire.pools import Addition, AdditionKind, AdditionPage, IdMeaning

_NOTATIONS = {"decimal", "date_order"}


def receive_rows(
    context: Context,
    pool_id: str,
    name: str,
    file: BinaryIO,
    options: ReadOptions,
    ids: IdMeaning,
    idempotency_key: str | None = None,
    kind: AdditionKind = "rows",
) -> str:
    """Store the file and ask for its rows to be taken in. Returns the addition's id."""
    with context.database.read() as db:
        stored = options_for(find_pool(db, pool_id), name, options)
    digest = digest_of(file, options) + (b"" if ids == "auto" else ids.encode())
    request = {"kind": kind, "name": name, "digest": digest, "options": stored | {"ids": ids}}
    return _ask(context, pool_id, idempotency_key, file, **request)


def ask_about_items(
    context: Context, pool_id: str, kind: AdditionKind, body: BaseModel, idempotency_key: str | None
) -> str:
    digest = hashlib.sha256(f"{kind} {body.model_dump_json()}".encode()).digest()
    request = {"kind": kind, "name": kind, "digest": digest, "options": body.model_dump()}
    return _ask(context, pool_id, idempotency_key, io.BytesIO(), **request)


def _ask(
    context: Context, pool_id: str, idempotency_key: str | None, file: BinaryIO, **request: Any
) -> str:
    addition_id = new_id(idempotency_key and f"{pool_id} {idempotency_key}")
    with context.database.write() as db:
        pool = find_ready_pool(context, db, pool_id)
        if staging.ADDITIONS.has(db, addition_id, request["digest"]):
            return addition_id
        key = staging.ADDITIONS.create(db, pool_key=pool.key, status="processing", **request)
    with staging.ADDITIONS.filling(context.database, key):
        store_file(context, addition_uploads, key, file)
    with context.database.write() as db:
        find_pool(db, pool_id, lock=True)  # it may have been deleted meanwhile
        if staging.ADDITIONS.publish(db, key, addition_id):
            jobs.request(db, "grow", pool.key)
    return addition_id


def show_addition(context: Context, pool_id: str, addition_id: str) -> Addition:
    with context.database.read() as db:
        return _with_drift(db, find_addition(db, find_pool(db, pool_id).key, addition_id))


def list_additions(context: Context, pool_id: str, paging: Paging) -> AdditionPage:
    with context.database.read() as db:
        page = page_of_additions(db, find_pool(db, pool_id).key, paging)
        page.additions = [_with_drift(db, addition) for addition in page.additions]
    return page


def _with_drift(db: sa.Connection, addition: Addition) -> Addition:
    addition.drift = drift_of(db, addition.id) if addition.added else []
    return addition


def options_for(pool: PoolRow, name: str, given: ReadOptions) -> dict[str, Any]:
    """A file of the same type is read as the first one was. The pool says what its columns are."""
    same_type = PurePosixPath(name).suffix.lower() == PurePosixPath(pool.name).suffix.lower()
    kept = ReadOptions.model_fields.keys() - {"columns"} if same_type else _NOTATIONS
    inherited = {option: value for option, value in pool.options.items() if option in kept}
    return inherited | given.model_dump(
        include=set(ReadOptions.model_fields), exclude_defaults=True
    )
