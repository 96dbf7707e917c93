from contextlib import suppress
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Form, Query, UploadFile
from pydantic import Field, Json

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.errors import BusyError
from sparseband.service.pools import duplicates, records, search, tag_names
from sparseband.service.pools.uploads import ImportOptions, as_one_file, receive_upload
from sparseband.service.web.dependencies import (
    Admin,
    Dispatch,
    IdempotencyKey,
    ItemIds,
    Labeler,
    Pages,
    Service,
    UploadWait,
    Waiter,
    WaitSeconds,
    Words,
    default_wait,
    named_files,
)
from sparseband.tables.schema import ColumnKind
from sparseband.wire.pools import DuplicatePage, FoundTags, ItemPage, Pool, PoolPage

router = APIRouter(prefix="/v1/pools", tags=["pools"])


class UploadForm(ImportOptions):
    file: list[UploadFile] = Field(min_length=1, description="Several files make one pool.")
    columns: Json[dict[str, ColumnKind]] = Field(
        "{}", description="Kinds that override those recognised, as JSON.", validate_default=True
    )


@router.post("", status_code=201)
async def upload_pool(
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")],
    _: Admin,
    context: Service,
    waiter: Waiter,
    wait: UploadWait = None,
    idempotency_key: IdempotencyKey = None,
) -> Pool:
    """Import a file in the background.

    If the import fails within `wait` seconds, the answer is a 422 and no pool remains. By default
    the request waits only for a file of up to 4 MiB.
    """
    wait = default_wait(wait, sum(file.size or 0 for file in form.file))
    options = ImportOptions(**{field: getattr(form, field) for field in ImportOptions.model_fields})
    pool_id = await run_sync(_receive, context, form.file, options, idempotency_key)
    with suppress(BusyError):  # the pool exists by now, so its id must reach the caller
        await waiter.for_job("import", lambda db: records.find_pool(db, pool_id).key, wait)
    pool = await run_sync(records.show_pool, context, pool_id)
    if pool.status == "failed":
        await run_sync(records.delete_pool, context, pool_id)
        raise InputError(pool.error)
    return pool


def _receive(
    context: Context, files: list[UploadFile], options: ImportOptions, idempotency_key: str | None
) -> str:
    with as_one_file(named_files(files)) as (name, file):
        return receive_upload(context, name, file, options, idempotency_key)


@router.get("")
def list_pools(_: Admin, context: Service, paging: Pages) -> PoolPage:
    """The newest first."""
    return records.list_pools(context, paging)


@router.get("/{pool_id}")
async def show_pool(
    pool_id: str, caller: Labeler, context: Service, waiter: Waiter, wait: WaitSeconds = 0
) -> Pool:
    await run_sync(records.hidden_columns, context, pool_id, caller.sessions)  # refuses others
    await waiter.for_job("import", lambda db: records.find_pool(db, pool_id).key, wait)
    await waiter.for_job("grow", lambda db: records.find_pool(db, pool_id).key, wait)
    pool = await run_sync(records.show_pool, context, pool_id)
    if caller.role != "admin":  # these can quote any column's values
        pool.warnings, pool.answers = [], {}
        pool.addition = pool.addition and pool.addition.model_copy(
            update={"warnings": [], "error": None}
        )
    return pool


@router.delete("/{pool_id}", status_code=204)
def delete_pool(pool_id: str, _: Admin, context: Service) -> None:
    """Refused while the pool has sessions."""
    records.delete_pool(context, pool_id)


@router.get("/{pool_id}/items")
def list_items(
    pool_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    ids: ItemIds,
    q: Words = "",
    removed: Annotated[bool, Query(description="Those that were removed, instead.")] = False,
) -> ItemPage:
    hidden = records.hidden_columns(context, pool_id, caller.sessions)
    return search.list_items(context, pool_id, q, ids, paging, hidden, removed)


@router.get("/{pool_id}/duplicates")
async def list_duplicates(
    pool_id: str,
    caller: Labeler,
    context: Service,
    dispatch: Dispatch,
    paging: Pages,
    doubtful: Annotated[
        bool, Query(description="Pairs that were not merged, but may be one.")
    ] = False,
) -> DuplicatePage:
    """Each row that is not asked about, beside the one that is asked in its place."""
    hidden = await run_sync(records.hidden_columns, context, pool_id, caller.sessions)
    return await dispatch.compute(duplicates.list_duplicates, pool_id, doubtful, paging, hidden)


@router.get("/{pool_id}/tags")
async def find_tags(pool_id: str, _: Admin, dispatch: Dispatch) -> FoundTags:
    """Tags that a session on this pool could start from."""
    return await dispatch.compute(tag_names.find_tags, pool_id)
