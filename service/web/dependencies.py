"""What a route can ask for. All are async, since FastAPI runs any other on a thread of its own."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, BinaryIO

from anyio.to_thread import run_sync
from fastapi import Depends, Header, Query, Request, UploadFile

from sparseband.service.callers import Caller, signed_in
from sparseband.service.config import MEGABYTE
from sparseband.service.context import Context
from sparseband.service.errors import ForbiddenError
from sparseband.service.paging import Paging
from sparseband.service.storage.sessions import find_session
from sparseband.service.web.dispatch import Dispatcher
from sparseband.service.web.waiting_room import WaitingRoom
from sparseband.wire.access import Role
from sparseband.wire.common import MOST_ITEMS, MOST_WAIT, Id, Name

SMALL_FILE_BYTES = 4 * MEGABYTE
SMALL_FILE_WAIT = 20


def _allow(*roles: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def authorize(request: Request) -> Caller:
        caller = signed_in(request.state.caller)
        caller.require(*roles)
        if session_id := request.path_params.get("session_id"):
            caller.require_session(session_id)
        return caller

    return authorize


def _shared(name: str) -> Any:
    async def of_the_app(request: Request) -> object:
        return getattr(request.app.state, name)

    return Depends(of_the_app)


async def _paging(
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}$")] = None,
    limit: Annotated[int, Query(ge=1, le=MOST_ITEMS)] = 100,
) -> Paging:
    return Paging(None if cursor is None else int(cursor), limit)


Admin = Annotated[Caller, Depends(_allow("admin"))]
Labeler = Annotated[Caller, Depends(_allow("admin", "labeler"))]
Reader = Annotated[Caller, Depends(_allow("admin", "reader"))]
Anyone = Annotated[Caller, Depends(_allow("admin", "labeler", "reader"))]

Service = Annotated[Context, _shared("context")]
Dispatch = Annotated[Dispatcher, _shared("dispatcher")]
Waiter = Annotated[WaitingRoom, _shared("waiting_room")]
Pages = Annotated[Paging, Depends(_paging)]

IdempotencyKey = Annotated[
    Name | None, Header(description="A retry with the same key gets the first answer again.")
]
WaitSeconds = Annotated[float, Query(ge=0, le=MOST_WAIT, description="Seconds to wait.")]
UploadWait = Annotated[float | None, Query(ge=0, le=MOST_WAIT)]
Words = Annotated[str, Query(max_length=200, description="Words that must all occur.")]
ItemIds = Annotated[list[Id], Query(alias="id", max_length=200, default_factory=list)]


async def refuse_blind(session_id: str, caller: Anyone, context: Service) -> None:
    """A model repeats the labels that it learned from, so it would give votes away."""

    def seats() -> int:
        with context.database.read() as db:
            return find_session(db, session_id).seats

    if caller.role == "labeler" and caller.is_blind(await run_sync(seats)):
        raise ForbiddenError("The model would give away other labelers' votes. Ask an admin.")


def named_files(files: Sequence[UploadFile]) -> list[tuple[str, BinaryIO]]:
    return [
        ("".join(filter(str.isprintable, file.filename or ""))[-200:] or "upload", file.file)
        for file in files
    ]


def default_wait(asked: float | None, size: int) -> float:
    if asked is not None:
        return asked
    return SMALL_FILE_WAIT if size <= SMALL_FILE_BYTES else 0
