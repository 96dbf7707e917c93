"""Routes whose large JSON bodies are parsed, worked on and answered in another process."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.web.aside import run_aside
from sparseband.service.web.direct import JSON, DirectRoute, Handler
from sparseband.service.web.problems import describe_faults

SMALL_BYTES = 16_384

Work = Callable[[Context, str, Any], BaseModel]  # of the session's id and the parsed body


def aside_when_large(
    work: Work, body: type[BaseModel], authorize: Callable[[Request], Awaitable[object]]
) -> type[APIRoute]:
    class Route(DirectRoute):
        def get_route_handler(self) -> Handler:
            usual = super().get_route_handler()

            async def handle(request: Request) -> Response:
                if int(request.headers.get("content-length", SMALL_BYTES + 1)) <= SMALL_BYTES:
                    return await usual(request)
                await authorize(request)
                content = await request.body()
                if len(content) <= SMALL_BYTES or "json" not in request.headers.get(
                    "content-type", ""
                ):
                    return await usual(request)
                context, session_id = request.app.state.context, request.path_params["session_id"]
                answer = await run_aside(context, _answer, work, body, session_id, content)
                return Response(answer, media_type=JSON)

            return handle

    return Route


def _answer(
    context: Context, work: Work, body: type[BaseModel], session_id: str, content: bytes
) -> str:
    try:
        request = body.model_validate(json.loads(content))
    except ValidationError as error:
        raise InputError(describe_faults(error.errors(include_input=False))) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    return work(context, session_id, request).model_dump_json(exclude_unset=True)
