"""Where a request's work runs: a short transaction on a thread, and anything long in a process.

Requests that cannot start yet wait here, where they hold neither a thread nor a connection.
"""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Mapping
from contextlib import asynccontextmanager, closing
from functools import partial
from itertools import chain
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import anyio
from anyio.to_thread import run_sync
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sparseband.service.context import Context
from sparseband.service.processes.pool import Processes

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Context, str, P], T]  # the string is a session's id, or a pool's

WRITES_PER_SESSION = 2  # one that has its lock and one that is next; more would only wait
ALIKE_AT_ONCE = max(2, (os.cpu_count() or 1) // 2)  # calls of one function on one session
MOST_PROCESSES = 8 * ALIKE_AT_ONCE
READ_AHEAD_BYTES = 8 * 2**20
PIECE_BYTES = 2**18


class Dispatcher:
    def __init__(self, context: Context, processes: Processes) -> None:
        self._context, self._processes = context, processes
        self._queues = WeakValueDictionary[Hashable, asyncio.Semaphore]()
        self._places = asyncio.Semaphore(MOST_PROCESSES)
        self._waiters = anyio.CapacityLimiter(math.inf)  # threads that only wait for a process

    async def write(
        self, work: Work[P, T], session_id: str, *arguments: P.args, **_: P.kwargs
    ) -> T:
        """A session that is locked for long must not take up all threads and connections."""
        async with self._queues.setdefault(session_id, asyncio.Semaphore(WRITES_PER_SESSION)):
            return await run_sync(work, self._context, session_id, *arguments)

    async def compute(self, work: Work[P, T], owner: str, *arguments: P.args, **_: P.kwargs) -> T:
        async with self._turn((work, owner)):
            call = partial(self._processes.run, owner, work, owner, *arguments)
            return await run_sync(call, limiter=self._waiters)

    def stream(
        self,
        work: Callable[..., Iterator[bytes]],
        owner: str,
        *arguments: object,
        media_type: str,
        headers: Mapping[str, str] | None = None,
        queue: Hashable = None,
    ) -> Response:
        """A small answer frees its process at once. A large one is made as fast as it is read."""

        async def respond(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_unless_stalled(message: Message) -> None:
                async with asyncio.timeout(self._context.config.stall_seconds):
                    await send(message)

            async with self._turn((work, owner, queue)):
                with closing(self._processes.stream(owner, work, owner, *arguments)) as parts:
                    start = await run_sync(_read_ahead, parts, limiter=self._waiters)
                    response = (
                        Response(start, headers=headers, media_type=media_type)
                        if len(start) < READ_AHEAD_BYTES
                        else StreamingResponse(_in_pieces(start, parts), 200, headers, media_type)
                    )
                    await response(scope, receive, send_unless_stalled)

        return _Deferred(respond)

    @asynccontextmanager
    async def _turn(self, queue: Hashable) -> AsyncIterator[None]:
        async with self._queues.setdefault(queue, asyncio.Semaphore(ALIKE_AT_ONCE)), self._places:
            yield


class _Deferred(Response):
    """A route must return a `Response`, and this one holds its process until it has been sent."""

    def __init__(self, respond: ASGIApp) -> None:
        super().__init__()
        self._respond = respond

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._respond(scope, receive, send)


def _read_ahead(parts: Iterator[bytes]) -> bytes:
    start = bytearray()
    while len(start) < READ_AHEAD_BYTES and (part := next(parts, None)) is not None:
        start += part
    return bytes(start)


def _in_pieces(start: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """So small that a slow link is not taken for a stalled one."""
    for part in chain([start], rest):
        yield from (part[at : at + PIECE_BYTES] for at in range(0, len(part), PIECE_BYTES))
