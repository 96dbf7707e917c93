"""Every error leaves as an RFC 9457 problem detail."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sparseband.errors import InputError, LimitError, SparsebandError
from sparseband.service import errors
from sparseband.service.bodies import describe_faults
from sparseband.service.storage.faults import as_storage_error
from sparseband.wire.common import Problem

MEDIA_TYPE = "application/problem+json"
_SCHEMA = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused; nothing was changed.", "content": _SCHEMA},
    "5XX": {"description": "The server could not do it; try again.", "content": _SCHEMA},
}

_STATUS: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.StalledError: 408,
    errors.ConflictError: 409,
    LimitError: 413,
    errors.NotJsonError: 415,
    InputError: 422,
    errors.BusyError: 429,
    errors.UnavailableError: 503,
    errors.DiskFullError: 507,
    SparsebandError: 422,
}
_TYPES: dict[type[Exception], str] = {
    errors.NeedsAuditError: "/problems/needs-audit",
    errors.NoSessionError: "/problems/no-session",
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
log = structlog.get_logger()


def install(app: FastAPI) -> None:
    """Take over the errors that FastAPI would answer itself. `Gate` catches all the others."""
    app.add_exception_handler(HTTPException, _http_error)
    app.add_exception_handler(RequestValidationError, _invalid_request)


def problem_for(error: Exception) -> Response:
    if fault := as_storage_error(error):
        log.warning("storage failed", cause=type(error).__name__, detail=str(fault))
    for kind, status in _STATUS.items():
        if isinstance(fault or error, kind):
            return _problem(status, str(fault or error), kind=_TYPES.get(type(error)))
    log.exception("request failed", exc_info=error)
    return _problem(500, "The server failed. Its log has the cause, under this X-Request-Id.")


async def _http_error(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    cause = error.__cause__  # FastAPI turns whatever interrupts reading a body into a bare 400
    if isinstance(cause, Exception) and (
        isinstance(cause, SparsebandError) or as_storage_error(cause)
    ):
        return problem_for(cause)
    detail = f"{error.detail.rstrip('.')}. GET /openapi.json describes the API."
    return _problem(error.status_code, detail, error.headers)


async def _invalid_request(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
        return problem_for(errors.NotJsonError())
    return _problem(422, describe_faults(error.errors(), skipped=1))


def _problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, kind: str | None = None
) -> Response:
    detail = detail.encode(errors="replace").decode()  # it may quote a lone surrogate
    problem = Problem(
        type=kind or "about:blank", title=HTTPStatus(status).phrase, status=status, detail=detail
    )
    return Response(problem.model_dump_json(), status, headers or _HEADERS.get(status), MEDIA_TYPE)
