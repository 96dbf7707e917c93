from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from sparseband.service.finding import checks, report, status
from sparseband.service.web.dependencies import Admin, Anyone, Dispatch
from sparseband.wire.finding import Check, Finding, NewCheck
from sparseband.wire.labeling import Annotator

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["finding"])


@router.get("/finding")
async def show_finding(
    session_id: str, caller: Anyone, dispatch: Dispatch, annotator: Annotator | None = None
) -> Finding:
    """How many positives are found, the recall curve, how many may remain, and whether to stop.

    With several votes a labeler gets their own figures, and an admin those of `annotator`.
    """
    return await dispatch.compute(status.show_finding, session_id, caller, annotator)


@router.post("/checks", status_code=201)
async def start_check(
    session_id: str, _: Admin, dispatch: Dispatch, body: NewCheck | None = None
) -> Check:
    """Draw a random sample of the unread rows, which `next` then hands out first."""
    return await dispatch.compute(checks.start_check, session_id, body.size if body else None)


@router.delete("/checks/{number}")
async def cancel_check(session_id: str, number: int, _: Admin, dispatch: Dispatch) -> Check:
    """Go back to the ranking. The labels given so far stay."""
    return await dispatch.compute(checks.cancel_check, session_id, number)


@router.get("/report", response_class=HTMLResponse)
async def download_report(session_id: str, caller: Anyone, dispatch: Dispatch) -> HTMLResponse:
    """One page for a methods section: flow counts, settings, curve and stopping evidence."""
    headers = {
        "Content-Disposition": 'attachment; filename="screening-report.html"',
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    }
    page = await dispatch.compute(report.render_report, session_id, caller)
    return HTMLResponse(page, headers=headers)
