"""What a route can ask for. All are async, since FastAPI runs any other on a thread of its own."""

from collections.abc import Awaitable, Callable
from typing import Annotated, cast

from anyio.to_thread import run_sync
from fastapi import Depends, Header, Query, Request

from sparseband.service.callers import Caller, signed_in
from sparseband.service.context import Context
from sparseband.service.errors import ForbiddenError
from sparseband.service.paging import Paging
from sparseband.service.storage.sessions import find_session
from sparseband.service.web.dispatch import Dispatcher
from sparseband.service.web.waiting_room import WaitingRoom
from sparseband.wire.access import Role
from sparseband.wire.common import MOST_ITEMS, MOST_WAIT, Id, Name


def _allow(*roles: Role) -> Callable[[Request], Awaitable[Caller]]:
    async def authorize(request: Request) -> Caller:
        caller = signed_in(request.state.caller)
        caller.require(*roles)
        if session_id := request.path_params.get("session_id"):
            caller.require_session(session_id)
        return caller

    return authorize


async def _context(request: Request) -> Context:
    return cast(Context, request.app.state.context)


async def _waiting_room(request: Request) -> WaitingRoom:
    return cast(WaitingRoom, request.app.state.waiting_room)


async def _dispatcher(request: Request) -> Dispatcher:
    return cast(Dispatcher, request.app.state.dispatcher)


async def _paging(
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}$")] = None,
    limit: Annotated[int, Query(ge=1, le=MOST_ITEMS)] = 100,
) -> Paging:
    return Paging(None if cursor is None else int(cursor), limit)


Admin = Annotated[Caller, Depends(_allow("admin"))]
Labeler = Annotated[Caller, Depends(_allow("admin", "labeler"))]
Reader = Annotated[Caller, Depends(_allow("admin", "reader"))]
Anyone = Annotated[Caller, Depends(_allow("admin", "labeler", "reader"))]

Service = Annotated[Context, Depends(_context)]
Dispatch = Annotated[Dispatcher, Depends(_dispatcher)]
Waiter = Annotated[WaitingRoom, Depends(_waiting_room)]
Pages = Annotated[Paging, Depends(_paging)]

IdempotencyKey = Annotated[
    Name | None, Header(description="A retry with the same key gets the first answer again.")
]
WaitSeconds = Annotated[float, Query(ge=0, le=MOST_WAIT, description="Seconds to wait.")]
Words = Annotated[str, Query(max_length=200, description="Words that must all occur.")]
ItemIds = Annotated[list[Id], Query(alias="id", max_length=200, default_factory=list)]


async def refuse_blind(session_id: str, caller: Anyone, context: Service) -> None:
    """A model repeats the labels that it learned from, so it would give votes away."""

    def seats() -> int:
        with context.database.read() as db:
            return find_session(db, session_id).seats

    if caller.role == "labeler" and caller.is_blind(await run_sync(seats)):
        raise ForbiddenError("The model would give away other labelers' votes. Ask an admin.")
