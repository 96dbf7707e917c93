import re
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

from anyio.to_thread import run_sync
from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse
from starlette.responses import ContentStream

from sparseband.service.context import Context
from sparseband.service.models import (
    exporting,
    files,
    predicting,
    serving,
    showing,
    thresholds,
)
from sparseband.service.web.aside import MANY_ROWS, stream_aside
from sparseband.service.web.dependencies import (
    Admin,
    Anyone,
    Pages,
    Reader,
    Service,
    Waiter,
    WaitSeconds,
    allow_anyone,
)
from sparseband.service.web.large_bodies import aside_when_large
from sparseband.service.web.quick import run_prediction
from sparseband.service.web.waiting import WaitingRoom
from sparseband.wire.common import Id
from sparseband.wire.models import (
    CATCH_UP_SECONDS,
    ExportRequest,
    Live,
    ModelInfo,
    ModelPage,
    Pin,
    PredictionRequest,
    Predictions,
    Threshold,
    ThresholdRequest,
)

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["models"])
predictions = APIRouter(prefix=router.prefix, tags=router.tags)

MODEL_TYPE = "application/zip"
EXPORT_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonl",
    "parquet": "application/vnd.apache.parquet",
    "ris": "application/x-research-info-systems",
}
UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "`If-None-Match` still holds."}}

IfNoneMatch = Annotated[str, Header(description="The `ETag` of an earlier answer.")]
ModelId = Annotated[Id | None, Query(description='An id, or "newest". By default the live model.')]
After = Annotated[Id | None, Query(description="Wait until the model is another than this one.")]


@router.get("/model", response_model=ModelInfo, responses=UNCHANGED)
async def show_model(
    session_id: str,
    caller: Anyone,
    context: Service,
    waiter: Waiter,
    response: Response,
    wait: WaitSeconds = 0,
    model_id: ModelId = None,
    after: After = None,
    if_none_match: IfNoneMatch = "",
) -> ModelInfo | Response:
    """The live model or the one named, after waiting for a due fit or for another model."""

    def look_up() -> serving.Served:
        return serving.look_up(context, session_id, model_id)

    if after:
        await waiter.until(lambda: look_up().model_id != after, wait)
    else:
        await waiter.for_session_job("fit", session_id, wait)
    served = await run_sync(look_up)
    doubts = [] if caller.role == "labeler" else await run_sync(showing.doubts_of, context, served)
    headers = _validators(served.version(caller.role, served.session.warning, doubts))
    if _is_current(if_none_match, headers):
        return Response(status_code=304, headers=headers)
    model = await run_sync(showing.show_model, context, served.session, served.summary)
    model.doubts = doubts
    if caller.role == "labeler":  # like the doubts, these give away other people's votes
        model.support_vectors = []
    response.headers.update(headers)
    return model


@router.get("/models")
def list_models(session_id: str, _: Anyone, context: Service, paging: Pages) -> ModelPage:
    """Every epoch's model, the oldest first."""
    return showing.list_models(context, session_id, paging)


@router.get(
    "/model/file",
    response_class=Response,
    responses={200: {"content": {MODEL_TYPE: {}}}, **UNCHANGED},
)
async def download_model(
    session_id: str,
    _: Reader,
    context: Service,
    waiter: Waiter,
    wait: WaitSeconds = CATCH_UP_SECONDS,
    model_id: ModelId = None,
    if_none_match: IfNoneMatch = "",
) -> Response:
    """The live model or the one named. Unless one is pinned, the latest labels are fitted first."""
    await _catch_up(context, waiter, session_id, model_id, wait)
    served = await run_sync(serving.look_up, context, session_id, model_id, True)
    headers = _validators(served.version("file"))
    if _is_current(if_none_match, headers):
        return Response(status_code=304, headers=headers)
    assert served.summary is not None
    content = await run_sync(files.model_file, context, served.session, served.summary)
    headers |= _attachment(served.session.name, ".sparseband")
    return Response(content, headers=headers, media_type=MODEL_TYPE)


@router.get("/live")
def show_live(session_id: str, _: Anyone, context: Service) -> Live:
    return serving.show_live(context, session_id)


@router.put("/live")
def pin_model(session_id: str, body: Pin, _: Admin, context: Service) -> Live:
    """Pin a model, which is also how to promote one and to roll back."""
    return serving.pin(context, session_id, body.model_id)


@router.get("/threshold")
def find_threshold(
    session_id: str, query: Annotated[ThresholdRequest, Query()], _: Anyone, context: Service
) -> Threshold:
    """The threshold that should give a precision or a recall on the pool."""
    return thresholds.find_threshold(context, session_id, query)


async def predict(
    session_id: str, body: PredictionRequest, _: Anyone, context: Service
) -> Predictions:
    score = partial(predicting.predict, context, session_id, body)
    return await run_prediction(context.database, score)


predictions.add_api_route(
    "/predict",
    predict,
    methods=["POST"],
    response_model_exclude_unset=True,
    route_class_override=aside_when_large(predicting.predict, PredictionRequest, allow_anyone),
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
) -> Response:
    """Every row with its own columns, its label and who gave it, and what the model says of it."""
    await _catch_up(context, waiter, session_id, query.model_id, query.wait)
    served = await run_sync(serving.look_up, context, session_id, query.model_id)
    content: ContentStream
    if served.session.distinct_rows > MANY_ROWS:
        content = await stream_aside(context, exporting.export, session_id, query)
    else:
        content = await run_sync(exporting.export, context, session_id, query)
    headers = _attachment(served.session.name, f"-labeled.{query.format}")
    return StreamingResponse(content, headers=headers, media_type=EXPORT_TYPES[query.format])


async def _catch_up(
    context: Context, waiter: WaitingRoom, session_id: str, model_id: str | None, wait: float
) -> None:
    if wait and await run_sync(serving.catch_up, context, session_id, model_id):
        await waiter.for_session_job("fit", session_id, wait)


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
