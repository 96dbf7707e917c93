from fastapi import APIRouter

from sparseband.service.drift import suggestions, views
from sparseband.service.web.dependencies import Admin, Dispatch, Pages
from sparseband.wire.drift import DriftPage, SuggestedClasses

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["drift"])


@router.get("/drift")
async def list_drift(session_id: str, _: Admin, dispatch: Dispatch, paging: Pages) -> DriftPage:
    """Each addition since the session began: its rows, its novelty, and any audited accuracy."""
    return await dispatch.compute(views.list_drift, session_id, paging)


@router.get("/classes/suggestions")
async def suggest_classes(session_id: str, _: Admin, dispatch: Dispatch) -> SuggestedClasses:
    """Clusters of rows that are labeled `none of these`. `POST …/classes/split` makes a class."""
    return await dispatch.compute(suggestions.suggest_classes, session_id)
