"""The checks that come before a request's body is read: origin, token, rate and size."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache, partial
from urllib.parse import urlsplit

from fastapi import Request
from starlette.types import Message, Receive

from sparseband.errors import InputError, LimitError
from sparseband.service.access.tokens import authenticate
from sparseband.service.callers import LOCAL_USER, Caller, signed_in
from sparseband.service.config import MEGABYTE, is_loopback
from sparseband.service.context import Context
from sparseband.service.operation.json_shape import ShapeCounter
from sparseband.service.refusals import (
    BusyError,
    ForbiddenError,
    StalledError,
    UnauthenticatedError,
)
from sparseband.service.web.quick import run_read
from sparseband.tables.limits import UPLOAD_BYTES

BODY_BYTES = 16 * MEGABYTE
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
            _check_is_local(request.headers.get("host", ""), request.headers.get("origin"))
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise InputError("The address holds a NUL character, which no id or search can.")
        try:
            caller = await self._identify(request)
        except UnauthenticatedError:
            self._count(request, None)
            raise
        self._count(request, caller)
        request.state.caller = caller
        limit = self._body_limit(request, caller)
        return _limited(request, receive, limit, self._context.config.stall_seconds)

    async def _identify(self, request: Request) -> Caller | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            check = partial(authenticate, self._context, secret.strip())
            return await run_read(self._context.database, check)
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

    def _body_limit(self, request: Request, caller: Caller | None) -> int:
        """One who may not send a large body is told that, and not that it is too large."""
        path = request.scope["path"] if request.method == "POST" else ""
        if _UPLOADS.search(path):
            signed_in(caller).require("admin")
            return UPLOAD_BYTES + MEGABYTE  # room for the form around the file
        if path.endswith("/predict"):
            signed_in(caller)
            return self._context.config.predict_mb * MEGABYTE
        return BODY_BYTES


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
    may_be_large = int(request.headers.get("content-length", limit)) > MEGABYTE
    shape = ShapeCounter() if may_be_large and request.scope["path"].endswith("/predict") else None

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
        if shape:
            shape.feed(message.get("body", b""))
        return message

    return receive_within_limit
