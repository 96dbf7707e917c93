from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Query, Response

from sparseband.service.audits import advice, calibration, draws, management, promises, views
from sparseband.service.audits.prevalence import report
from sparseband.service.audits.prevalence.views import show_shares
from sparseband.service.models.records import NEWEST
from sparseband.service.models.views import show_summary
from sparseband.service.web.dependencies import (
    Admin,
    Anyone,
    Dispatch,
    IdempotencyKey,
    Pages,
    Service,
    Waiter,
    WaitSeconds,
    refuse_blind,
)
from sparseband.wire.audits import (
    Advice,
    Audit,
    AuditChange,
    AuditPage,
    Cancellation,
    Comparison,
    DrawPage,
    MistakePage,
    NewAudit,
    Shares,
)
from sparseband.wire.common import Id, Name
from sparseband.wire.labeling import Annotator
from sparseband.wire.models import (
    ModelSummary,
    Routing,
    RoutingRequest,
    Threshold,
    ThresholdRequest,
)

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["audits"])

By = Annotated[str | None, Query(description="A category column, or a date column for its months.")]


@router.post("/audits", status_code=201)
async def start_audit(
    session_id: str,
    caller: Admin,
    context: Service,
    dispatch: Dispatch,
    body: NewAudit | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Audit:
    """Draw a random sample to measure one model. `next` with `"audit": true` hands out its rows."""
    asked = session_id, body or NewAudit(), idempotency_key
    if body and body.has_target:  # aiming it takes models
        audit_id = await dispatch.compute(management.start_audit, *asked)
    else:
        audit_id = await run_sync(management.start_audit, context, *asked)
    return await run_sync(views.show_audit, context, session_id, audit_id, caller)


@router.get("/audits")
async def list_audits(
    session_id: str, caller: Anyone, dispatch: Dispatch, paging: Pages
) -> AuditPage:
    """The newest first."""
    return await dispatch.compute(views.list_audits, session_id, paging, caller)


@router.get("/audits/{audit_id}")
async def show_audit(
    session_id: str,
    audit_id: str,
    caller: Anyone,
    context: Service,
    waiter: Waiter,
    wait: WaitSeconds = 0,
) -> Audit:
    """The audit and its figures, after waiting for its draw, or for its answers to be taken in."""
    await waiter.for_session_job("audit", session_id, wait)
    return await run_sync(views.show_audit, context, session_id, audit_id, caller)


@router.patch("/audits/{audit_id}")
def enlarge_audit(
    session_id: str, audit_id: str, body: AuditChange, caller: Admin, context: Service
) -> Audit:
    management.enlarge_audit(context, session_id, audit_id, body.size)
    return views.show_audit(context, session_id, audit_id, caller)


@router.post("/audits/{audit_id}/cancel")
def cancel_audit(
    session_id: str,
    audit_id: str,
    caller: Admin,
    context: Service,
    body: Cancellation | None = None,
) -> Audit:
    """Give its unanswered rows back to training. The figures that it has so far stay."""
    management.cancel_audit(context, session_id, audit_id, bool(body and body.train))
    return views.show_audit(context, session_id, audit_id, caller)


@router.get("/audits/{audit_id}/draws")
def list_draws(
    session_id: str, audit_id: str, _: Admin, context: Service, paging: Pages
) -> DrawPage:
    """The sample in the order drawn, with each row's chance and its answer."""
    return draws.list_draws(context, session_id, audit_id, paging)


@router.get("/audits/{audit_id}/mistakes")
def list_mistakes(
    session_id: str,
    audit_id: str,
    _: Admin,
    context: Service,
    paging: Pages,
    label: Name | None = None,
    prediction: Name | None = None,
) -> MistakePage:
    """The drawn rows whose answer is not the audited model's prediction, with their content."""
    return draws.list_mistakes(context, session_id, audit_id, label, prediction, paging)


@router.get("/audits/{audit_id}/comparison")
async def compare_model(
    session_id: str, audit_id: str, _: Admin, dispatch: Dispatch, model_id: Id | None = None
) -> Comparison:
    """Another model, by default the newest, against the audited one on the same answers."""
    return await dispatch.compute(draws.compare_model, session_id, audit_id, model_id)


@router.get("/audits/{audit_id}/shares", dependencies=[Depends(refuse_blind)])
async def estimate_shares(
    session_id: str, audit_id: str, caller: Anyone, dispatch: Dispatch, by: By = None
) -> Shares:
    """Each class's true share of the pool, and of each group of its rows, with 95% intervals."""
    return await dispatch.compute(show_shares, session_id, audit_id, by, caller.role == "admin")


@router.get(
    "/audits/{audit_id}/shares/file",
    dependencies=[Depends(refuse_blind)],
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
async def download_shares(
    session_id: str, audit_id: str, caller: Anyone, dispatch: Dispatch, by: By = None
) -> Response:
    """The shares as a CSV file, with a line for each group and class."""
    shares = await estimate_shares(session_id, audit_id, caller, dispatch, by)
    headers = {"Content-Disposition": 'attachment; filename="shares.csv"'}
    return Response(await run_sync(report.as_csv, shares), headers=headers, media_type="text/csv")


@router.post("/audits/{audit_id}/sharpen")
async def sharpen_model(
    session_id: str, audit_id: str, _: Admin, dispatch: Dispatch
) -> ModelSummary:
    """The newest model, with the answers so far in its probabilities. An audit's end does this."""
    await dispatch.compute(calibration.sharpen_now, session_id, audit_id)
    return await dispatch.compute(show_summary, session_id, NEWEST)


@router.get("/threshold", tags=["models"], dependencies=[Depends(refuse_blind)])
async def find_threshold(
    session_id: str, query: Annotated[ThresholdRequest, Query()], _: Anyone, dispatch: Dispatch
) -> Threshold:
    """The threshold that keeps a precision or a recall on new rows, or a 409 if none is sure to."""
    return await dispatch.compute(promises.find_threshold, session_id, query)


@router.get("/routing", tags=["models"], dependencies=[Depends(refuse_blind)])
async def find_routing(
    session_id: str, query: Annotated[RoutingRequest, Query()], _: Anyone, dispatch: Dispatch
) -> Routing:
    """The cut-offs that keep an accuracy on the rows that get a label, or a 409 if none is sure."""
    return await dispatch.compute(promises.find_routing, session_id, query)


@router.get("/advice")
async def show_advice(
    session_id: str, caller: Anyone, dispatch: Dispatch, annotator: Annotator | None = None
) -> Advice:
    """Whether to stop labeling, by the predictions' movement and the audit, or by what is found."""
    return await dispatch.compute(advice.show_advice, session_id, caller, annotator)
