"""The checks that come before a request's body is read: origin, token, rate and size."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from anyio.to_thread import run_sync
from fastapi import Request
from starlette.types import Message, Receive

from sparseband.errors import InputError, LimitError
from sparseband.service.access.tokens import authenticate
from sparseband.service.bodies import excess_of
from sparseband.service.callers import LOCAL_USER, Caller, signed_in
from sparseband.service.config import MEGABYTE, is_loopback
from sparseband.service.context import Context
from sparseband.service.errors import BusyError, ForbiddenError, StalledError, UnauthenticatedError
from sparseband.tables.limits import UPLOAD_BYTES
from sparseband.wire.common import MOST_BATCH

BODY_BYTES = 16 * MEGABYTE
BODY_VALUES = 50_000  # 10,000 labels have 20,000
# A proxy may rewrite `Host` to ours, and these give it away.
_PROXY_HEADERS = {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"}
_UPLOADS = re.compile(r"/v1/pools(/[^/]+/rows)?$")


class Guards:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._needs_login = context.config.needs_login
        self._rate_limit = context.config.rate_limit
        self._minute = 0
        self._requests: Counter[tuple[str, str]] = Counter()

    async def admit(self, request: Request, receive: Receive) -> Receive:
        """Sets `request.state.caller`, and returns a reader of the body that enforces its limit."""
        if not self._needs_login:
            proxied = not _PROXY_HEADERS.isdisjoint(request.headers)
            host = "" if proxied else request.headers.get("host", "")
            _check_is_local(host, request.headers.get("origin"))
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise InputError("The address holds a NUL character, which no id or search can.")
        try:
            caller = await self._identify(request)
        except UnauthenticatedError:
            self._count(request, None)
            raise
        self._count(request, caller)
        request.state.caller = caller
        limit, stall_seconds = self._body_limit(request, caller), self._context.config.stall_seconds
        limited = _limited(request, receive, limit or BODY_BYTES, stall_seconds)
        return limited if limit else await _counted(Request(request.scope, limited))

    async def _identify(self, request: Request) -> Caller | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await run_sync(authenticate, self._context, secret.strip())
        return None if self._needs_login else LOCAL_USER

    def _count(self, request: Request, caller: Caller | None) -> None:
        if not self._rate_limit:
            return
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._requests = minute, Counter()
        address = request.client.host if request.client else ""
        who = ("holder", caller.name) if caller and caller.name else ("address", address)
        self._requests[who] += 1
        if self._requests[who] > self._rate_limit:
            raise BusyError(
                f"The limit is {self._rate_limit} requests a minute. Slow down, or send batches."
            )

    def _body_limit(self, request: Request, caller: Caller | None) -> int | None:
        """Of the bodies that a process parses. One who may not send such a body is told that."""
        path = request.scope["path"] if request.method == "POST" else ""
        if _UPLOADS.search(path):
            signed_in(caller).require("admin")
            return UPLOAD_BYTES + MEGABYTE  # room for the form around the file
        if path.endswith("/predict"):
            signed_in(caller)
            return self._context.config.predict_mb * MEGABYTE
        return None


@lru_cache(maxsize=16)
def _check_is_local(host: str, origin: str | None) -> None:
    """Without a login, only this keeps another site from driving us through a browser."""
    name = None
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname
    if not is_loopback(name or ""):
        raise ForbiddenError(
            "This server has no login, so it answers only to localhost. "
            "To reach it by another name, or through a proxy, start it with --auth."
        )
    if origin not in (None, f"http://{host}", f"https://{host}"):
        raise ForbiddenError(
            "Requests from other web pages are refused. Use this server's own page."
        )


def _limited(request: Request, receive: Receive, limit: int, stall_seconds: float) -> Receive:
    def check(size: int) -> None:
        if size > limit:
            raise LimitError(f"The body is past the limit of {limit // MEGABYTE} MiB. Send less.")

    check(int(request.headers.get("content-length", 0)))
    received, more = 0, True

    async def receive_within_limit() -> Message:  # a chunked body declares no length
        nonlocal received, more
        try:  # after the body, a read only listens for the client to leave
            async with asyncio.timeout(stall_seconds if more else None):
                message = await receive()
        except TimeoutError:
            raise StalledError(f"Nothing of the body came for {stall_seconds:g} s.") from None
        more = message.get("more_body", False)
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_within_limit


async def _counted(request: Request) -> Receive:
    """Read the body now, so that one of countless values is refused before it is parsed."""
    body = await request.body()
    if len(body) > BODY_VALUES and (
        excess := await run_sync(excess_of, body, BODY_VALUES, BODY_VALUES)
    ):
        raise InputError(f"The body has {excess}. A request takes at most {MOST_BATCH:,} items.")
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive_again
