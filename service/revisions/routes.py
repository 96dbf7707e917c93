import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, BinaryIO, cast

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Form, Query, Request, UploadFile
from pydantic import BaseModel, Field, Json

from sparseband.errors import InputError
from sparseband.service.errors import BusyError, MisleadingIdsError
from sparseband.service.pools.records import show_pool
from sparseband.service.pools.uploads import as_one_file
from sparseband.service.revisions import requests
from sparseband.service.web.dependencies import (
    SMALL_FILE_WAIT,
    Admin,
    IdempotencyKey,
    Pages,
    Service,
    UploadWait,
    Waiter,
    WaitSeconds,
    default_wait,
    named_files,
)
from sparseband.tables.schema import ColumnKind, ReadOptions
from sparseband.wire.pools import (
    Addition,
    AdditionKind,
    AdditionPage,
    IdMeaning,
    ItemChoice,
    PairDecision,
    Pool,
)

router = APIRouter(prefix="/v1/pools/{pool_id}", tags=["pools"])

_ROWS = {"type": "array", "items": {"type": "object"}}
_ROWS_AS_JSON = {"schema": {"type": "object", "properties": {"rows": _ROWS}, "required": ["rows"]}}
_IDS = (
    "By default, known ids on mostly other content are refused. `new` goes by content instead, and "
    "adds the rows that are unknown. `edit` takes every id for the pool's own."
)


_Asker = Callable[[AdditionKind, BaseModel], Awaitable[Pool]]


class RowsForm(ReadOptions):
    file: list[UploadFile] = Field([])
    columns: Json[dict[str, ColumnKind]] = Field("{}", validate_default=True)


async def _change(
    pool_id: str,
    _: Admin,
    context: Service,
    waiter: Waiter,
    wait: WaitSeconds = SMALL_FILE_WAIT,
    idempotency_key: IdempotencyKey = None,
) -> _Asker:
    async def ask(kind: AdditionKind, body: BaseModel) -> Pool:
        addition_id = await run_sync(
            requests.ask_about_items, context, pool_id, kind, body, idempotency_key
        )
        return await _outcome(waiter, context, pool_id, addition_id, wait)

    return ask


Change = Annotated[_Asker, Depends(_change)]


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
    ids: Annotated[IdMeaning, Query(description=_IDS)] = "auto",
    idempotency_key: IdempotencyKey = None,
) -> Pool:
    """Add rows from files or as JSON, all or none. One with a known id and other cells is an edit.

    The pool's `addition` says what became of them. If they fail within `wait` seconds, the answer
    is a 422, or a 409 if their ids mislead. By default the request waits only for up to 4 MiB.
    """
    options = ReadOptions(**{field: getattr(form, field) for field in ReadOptions.model_fields})

    def receive(files: list[tuple[str, BinaryIO]]) -> str:
        with as_one_file(files) as (name, file):
            return requests.receive_rows(
                context, pool_id, name, file, options, ids, idempotency_key
            )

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
    return await _outcome(waiter, context, pool_id, addition_id, default_wait(wait, size))


@router.post("/removals")
async def remove_rows(body: ItemChoice, change: Change) -> Pool:
    """Take items out of questions, training, counts and exports. Their answers are kept."""
    return await change("removal", body)


@router.post("/restorations")
async def restore_rows(body: ItemChoice, change: Change) -> Pool:
    """Bring removed items back, with their answers."""
    return await change("restoration", body)


@router.put("/duplicates")
async def decide_pair(body: PairDecision, change: Change) -> Pool:
    """Merge two references, or keep them apart, whatever is added later."""
    return await change("decision", body)


@router.get("/additions")
def list_additions(pool_id: str, _: Admin, context: Service, paging: Pages) -> AdditionPage:
    """The newest first."""
    return requests.list_additions(context, pool_id, paging)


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
    return await run_sync(requests.show_addition, context, pool_id, addition_id)


async def _outcome(
    waiter: Waiter, context: Service, pool_id: str, addition_id: str, seconds: float
) -> Pool:
    with suppress(BusyError):  # the addition exists by now, so its id must reach the caller
        await _wait_for(waiter, context, pool_id, addition_id, seconds)
    addition = await run_sync(requests.show_addition, context, pool_id, addition_id)
    if addition.status == "failed":
        raise (MisleadingIdsError if addition.misleading_ids else InputError)(addition.error)
    pool = await run_sync(show_pool, context, pool_id)
    return pool.model_copy(update={"addition": addition})


async def _wait_for(
    waiter: Waiter, context: Service, pool_id: str, addition_id: str, seconds: float
) -> None:
    def has_ended() -> bool:
        return requests.show_addition(context, pool_id, addition_id).status != "processing"

    await waiter.until(has_ended, seconds)
