"""What every request passes: it is admitted, identified, timed and logged."""

import re
import secrets
import time

import structlog
from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sparseband.service.context import Context
from sparseband.service.operation.guards import Guards
from sparseband.service.operation.metrics import Metrics
from sparseband.service.web.problems import problem_for

_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
log = structlog.get_logger()


class Gate:
    def __init__(self, app: ASGIApp, context: Context, metrics: Metrics) -> None:
        self._app = app
        self._guards = Guards(context)
        self._metrics = metrics
        self._root_path = context.config.root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Not uvicorn's setting, which would add the prefix again where a proxy has kept it.
        scope["root_path"] = self._root_path
        request, started, status = Request(scope), time.perf_counter(), 0
        offered = request.headers.get("x-request-id", "")
        request_id = offered if _PLAIN_ID.fullmatch(offered) else secrets.token_hex(8)
        structlog.contextvars.bind_contextvars(request_id=request_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                ours = [*_SECURITY_HEADERS, (b"x-request-id", request_id.encode())]
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        try:
            await self._app(scope, await self._guards.admit(request, receive), send_with_headers)
        except Exception as error:
            if status:  # too late for an answer; breaking the connection shows that it is cut short
                raise
            await problem_for(error)(scope, receive, send_with_headers)
        finally:
            # The route's pattern, never the path or the query, which hold ids and search words.
            route = getattr(scope.get("route"), "path", "unmatched")
            method = request.method if request.method in _METHODS else "other"
            seconds = time.perf_counter() - started
            self._metrics.latency.labels(method, route, status).observe(seconds)
            log.info(
                "request", method=method, route=route, status=status, ms=round(1e3 * seconds, 1)
            )
