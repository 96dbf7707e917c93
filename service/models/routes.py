import re
from typing import Annotated, Any
from urllib.parse import quote

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from sparseband.service.errors import NotJsonError
from sparseband.service.models import exports, live, open_tags, predictions, views
from sparseband.service.web.dependencies import (
    Admin,
    Anyone,
    Dispatch,
    Pages,
    Reader,
    Service,
    Waiter,
    WaitSeconds,
    refuse_blind,
)
from sparseband.wire.common import MOST_ITEMS, Id, Name
from sparseband.wire.labeling import OpenTags
from sparseband.wire.models import (
    CATCH_UP_SECONDS,
    ExportRequest,
    Live,
    ModelInfo,
    ModelPage,
    Pin,
    PredictionRequest,
    Predictions,
    SqlRequest,
)

router = APIRouter(
    prefix="/v1/sessions/{session_id}", tags=["models"], dependencies=[Depends(refuse_blind)]
)

SMALL_BODY_BYTES = 16_384  # such predictions have a queue of their own
JSON_TYPE = "application/json"
MODEL_TYPE = "application/zip"
SQL_TYPE = "application/sql"
EXPORT_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "ris": "application/x-research-info-systems",
}
UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "`If-None-Match` still holds."}}

# The process that scores the rows also parses them, so FastAPI is only told of their shape.
_ROWS_TO_PREDICT = {
    "requestBody": {
        "required": True,
        "content": {JSON_TYPE: {"schema": PredictionRequest.model_json_schema()}},
    }
}
IfNoneMatch = Annotated[str, Header(description="The `ETag` of an earlier answer.")]
ModelId = Annotated[Id | None, Query(description='An id, or "newest". By default the live model.')]
After = Annotated[Id | None, Query(description="Wait until the model is another than this one.")]


@router.get("/model", response_model=ModelInfo, responses=UNCHANGED)
async def show_model(
    session_id: str,
    caller: Anyone,
    context: Service,
    waiter: Waiter,
    dispatch: Dispatch,
    wait: WaitSeconds = 0,
    model_id: ModelId = None,
    after: After = None,
    if_none_match: IfNoneMatch = "",
) -> Response:
    """The live model or the one named, after waiting for a due fit or for another model."""

    def look_up() -> live.Served:
        return live.look_up(context, session_id, model_id)

    if after:
        await waiter.until(lambda: look_up().model_id != after, wait)
    else:
        await waiter.for_session_job("fit", session_id, wait)
    served = await run_sync(look_up)
    doubts = await run_sync(views.doubts_of, context, served) if caller.role == "admin" else []
    headers = _validators(
        served.version(caller.role, served.session.warning, served.session.hidden_columns, doubts)
    )
    if _is_current(if_none_match, headers):
        return Response(status_code=304, headers=headers)
    content = await dispatch.compute(views.model_json, session_id, served, doubts, caller.role)
    return Response(content, headers=headers, media_type=JSON_TYPE)


@router.get("/models")
def list_models(session_id: str, _: Anyone, context: Service, paging: Pages) -> ModelPage:
    """Every epoch's model, the oldest first."""
    return views.list_models(context, session_id, paging)


@router.get(
    "/model/file",
    response_class=Response,
    responses={200: {"content": {MODEL_TYPE: {}}}, **UNCHANGED},
)
async def download_model(
    session_id: str,
    caller: Reader,
    context: Service,
    waiter: Waiter,
    dispatch: Dispatch,
    wait: WaitSeconds = CATCH_UP_SECONDS,
    model_id: ModelId = None,
    if_none_match: IfNoneMatch = "",
) -> Response:
    """The live model or the one named. Unless one is pinned, the latest labels are fitted first."""
    await waiter.for_latest_fit(session_id, wait, live.catch_up, model_id)
    served = await run_sync(live.look_up, context, session_id, model_id, True)
    headers = _validators(served.version("file"))
    if _is_current(if_none_match, headers):
        return Response(status_code=304, headers=headers)
    content = await dispatch.compute(views.model_file, session_id, served, caller.role)
    headers |= _attachment(served.session.name, ".sparseband")
    return Response(content, headers=headers, media_type=MODEL_TYPE)


@router.get("/model/sql", response_class=Response, responses={200: {"content": {SQL_TYPE: {}}}})
async def download_sql(
    session_id: str,
    query: Annotated[SqlRequest, Query()],
    caller: Reader,
    context: Service,
    waiter: Waiter,
    dispatch: Dispatch,
) -> Response:
    """The model as one query, which gives the rows of a table with their predictions."""
    await waiter.for_latest_fit(session_id, query.wait, live.catch_up, query.model_id)
    served = await run_sync(live.look_up, context, session_id, query.model_id, True)
    content = await dispatch.compute(views.model_sql, session_id, served, caller.role, query)
    return Response(content, headers=_attachment(served.session.name, ".sql"), media_type=SQL_TYPE)


@router.get("/tags/unknown", tags=["labeling"])
async def list_open_tags(
    session_id: str,
    _: Admin,
    waiter: Waiter,
    dispatch: Dispatch,
    tag: Name | None = None,
    limit: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 20,
    wait: WaitSeconds = 0,
) -> OpenTags:
    """Answered rows on which a tag is unknown, those on which it is likeliest first."""
    await waiter.for_session_job("fit", session_id, wait)
    return await dispatch.compute(open_tags.list_open_tags, session_id, tag, limit)


@router.get("/live")
def show_live(session_id: str, _: Anyone, context: Service) -> Live:
    return live.show_live(context, session_id)


@router.put("/live")
def pin_model(session_id: str, body: Pin, _: Admin, context: Service) -> Live:
    """Pin a model, which is also how to promote one and to roll back."""
    return live.pin(context, session_id, body)


@router.post("/predict", response_model=Predictions, openapi_extra=_ROWS_TO_PREDICT)
async def predict(
    session_id: str, request: Request, caller: Anyone, dispatch: Dispatch
) -> Response:
    if "json" not in request.headers.get("content-type", "json"):
        raise NotJsonError
    body = await request.body()
    is_small = len(body) <= SMALL_BODY_BYTES
    return dispatch.stream(
        predictions.predict, session_id, body, caller.role, media_type=JSON_TYPE, queue=is_small
    )


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in EXPORT_TYPES.values()}}},
)
async def export_pool(
    session_id: str,
    query: Annotated[ExportRequest, Query()],
    _: Admin,
    context: Service,
    waiter: Waiter,
    dispatch: Dispatch,
) -> Response:
    """Every row with its own columns, its label and who gave it, and what the model says of it."""
    await waiter.for_latest_fit(session_id, query.wait, live.catch_up, query.model_id)
    served = await run_sync(live.look_up, context, session_id, query.model_id)
    ending = f"-{'selected' if query.label else 'labeled'}.{query.format}"
    kind, headers = EXPORT_TYPES[query.format], _attachment(served.session.name, ending)
    return dispatch.stream(exports.export, session_id, query, media_type=kind, headers=headers)


def _validators(version: str) -> dict[str, str]:
    return {"ETag": version, "Cache-Control": "private, no-cache"}


def _is_current(if_none_match: str, headers: dict[str, str]) -> bool:
    """By the weak comparison of RFC 9110, since a proxy that compresses makes tags weak."""
    held = {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}
    return bool(held & {"*", headers["ETag"]})


def _attachment(session_name: str, ending: str) -> dict[str, str]:
    """Name a download after its session. Percent-encoding keeps that name from being a header."""
    # At first a session is named after its file. "Comments v1.2" has no file's ending.
    stem = re.sub(r"(?<=.)(\.[a-z]{2,8}|\.[A-Z]{2,8})+$", "", session_name)
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(stem + ending, safe='')}"}
