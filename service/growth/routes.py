import tempfile
from contextlib import suppress
from typing import Annotated, BinaryIO, cast

from anyio.to_thread import run_sync
from fastapi import APIRouter, Form, Request, UploadFile
from pydantic import Field, Json

from sparseband.errors import InputError
from sparseband.service.errors import BusyError
from sparseband.service.growth import uploads
from sparseband.service.pools.records import show_pool
from sparseband.service.pools.uploads import as_one_file
from sparseband.service.web.dependencies import (
    Admin,
    IdempotencyKey,
    Pages,
    Service,
    Waiter,
    WaitSeconds,
)
from sparseband.service.web.uploads import UploadWait, default_wait, named_files
from sparseband.tables.schema import ColumnKind, ReadOptions
from sparseband.wire.pools import Addition, AdditionPage, Pool

router = APIRouter(prefix="/v1/pools/{pool_id}", tags=["pools"])

_ROWS = {"type": "array", "items": {"type": "object"}}
_ROWS_AS_JSON = {"schema": {"type": "object", "properties": {"rows": _ROWS}, "required": ["rows"]}}


class RowsForm(ReadOptions):
    file: list[UploadFile] = Field([])
    columns: Json[dict[str, ColumnKind]] = Field("{}", validate_default=True)


@router.post(
    "/rows", openapi_extra={"requestBody": {"content": {"application/json": _ROWS_AS_JSON}}}
)
async def add_rows(
    pool_id: str,
    request: Request,
    form: Annotated[RowsForm, Form(media_type="multipart/form-data")],
    _: Admin,
    context: Service,
    waiter: Waiter,
    wait: UploadWait = None,
    idempotency_key: IdempotencyKey = None,
) -> Pool:
    """Add rows from files or as JSON: all or none, and only those that are not there yet.

    The pool's `addition` says what became of them. If they fail within `wait` seconds, the answer
    is a 422. By default the request waits only for up to 4 MiB.
    """
    options = ReadOptions(**{field: getattr(form, field) for field in ReadOptions.model_fields})

    def receive(files: list[tuple[str, BinaryIO]]) -> str:
        with as_one_file(files) as (name, file):
            return uploads.receive_rows(context, pool_id, name, file, options, idempotency_key)

    if form.file:
        size = sum(file.size or 0 for file in form.file)
        addition_id = await run_sync(receive, named_files(form.file))
    elif "json" in request.headers.get("content-type", ""):
        with tempfile.TemporaryFile() as body:  # the worker parses it, so no size stalls others
            size = sum([await run_sync(body.write, chunk) async for chunk in request.stream()])
            body.seek(0)
            addition_id = await run_sync(receive, [("rows.json", cast(BinaryIO, body))])
    else:
        raise InputError('Send a `file` in a form, or JSON such as {"rows": [{"text": "…"}]}.')
    with suppress(BusyError):  # the addition exists by now, so its id must reach the caller
        await _wait_for(waiter, context, pool_id, addition_id, default_wait(wait, size))
    addition = await run_sync(uploads.show_addition, context, pool_id, addition_id)
    if addition.status == "failed":
        raise InputError(addition.error)
    pool = await run_sync(show_pool, context, pool_id)
    return pool.model_copy(update={"addition": addition})


@router.get("/additions")
def list_additions(pool_id: str, _: Admin, context: Service, paging: Pages) -> AdditionPage:
    """The newest first."""
    return uploads.list_additions(context, pool_id, paging)


@router.get("/additions/{addition_id}")
async def show_addition(
    pool_id: str,
    addition_id: str,
    _: Admin,
    context: Service,
    waiter: Waiter,
    wait: WaitSeconds = 0,
) -> Addition:
    await _wait_for(waiter, context, pool_id, addition_id, wait)
    return await run_sync(uploads.show_addition, context, pool_id, addition_id)


async def _wait_for(
    waiter: Waiter, context: Service, pool_id: str, addition_id: str, seconds: float
) -> None:
    def has_ended() -> bool:
        return uploads.show_addition(context, pool_id, addition_id).status != "processing"

    await waiter.until(has_ended, seconds)
