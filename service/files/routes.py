from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response

from sparseband.service.files import downloads
from sparseband.service.files.examples import picture_examples
from sparseband.service.files.sorted_copies import sorted_copies
from sparseband.service.models import live
from sparseband.service.web.dependencies import (
    Admin,
    Dispatch,
    Labeler,
    Service,
    Waiter,
    refuse_blind,
)
from sparseband.wire.common import Id
from sparseband.wire.files import PictureExamples, SortingRequest

router = APIRouter(prefix="/v1", tags=["files"])

Digest = Annotated[str, Path(description="An `image` or `file` cell.")]
_BYTES, _ZIP = "application/octet-stream", "application/zip"
_NOT_KEPT = {"Cache-Control": "no-store"}  # a token can be revoked, and a pool deleted


def _gives(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}


@router.get("/pools/{pool_id}/files/{digest}", response_class=Response, responses=_gives(_BYTES))
def download_file(pool_id: str, digest: Digest, caller: Labeler, context: Service) -> Response:
    """The file as it was given, as a download that no browser will show or run."""
    content = downloads.original(context, pool_id, digest, caller.sessions)
    return Response(content, 200, {"Content-Disposition": "attachment"} | _NOT_KEPT, _BYTES)


@router.get(
    "/pools/{pool_id}/files/{digest}/thumbnail",
    response_class=Response,
    responses=_gives("image/jpeg"),
)
def show_thumbnail(pool_id: str, digest: Digest, caller: Labeler, context: Service) -> Response:
    """A picture as the model sees it: upright, at most 800 pixels long, and with no metadata."""
    content = downloads.thumbnail(context, pool_id, digest, caller.sessions)
    return Response(content, 200, _NOT_KEPT, "image/jpeg")


@router.get("/sessions/{session_id}/model/pictures", dependencies=[Depends(refuse_blind)])
async def show_picture_examples(
    session_id: str, _: Labeler, dispatch: Dispatch, model_id: Id | None = None
) -> PictureExamples:
    """The most typical and the least sure pictures of each class, in a sample of the pool."""
    return await dispatch.compute(picture_examples, session_id, model_id)


@router.get("/sessions/{session_id}/export/files", response_class=Response, responses=_gives(_ZIP))
async def export_files(
    session_id: str,
    query: Annotated[SortingRequest, Query()],
    _: Admin,
    waiter: Waiter,
    dispatch: Dispatch,
) -> Response:
    """Copies of the files in a folder for each class, by their labels or else the predictions."""
    await waiter.for_latest_fit(session_id, query.wait, live.catch_up, query.model_id)
    headers = {"Content-Disposition": 'attachment; filename="sorted.zip"'}
    return dispatch.stream(sorted_copies, session_id, query, media_type=_ZIP, headers=headers)
