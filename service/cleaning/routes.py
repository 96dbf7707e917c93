from fastapi import APIRouter

from sparseband.service.cleaning import figures, review, sample
from sparseband.service.labeling.candidates.suspects import renew_ranking
from sparseband.service.web.dependencies import Admin, Dispatch, Pages, Waiter, WaitSeconds
from sparseband.wire.common import Id
from sparseband.wire.guesses import GuessReport, ModelAlone, SuspectPage

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["guesses"])


@router.get("/guesses")
async def show_guesses(
    session_id: str, _: Admin, waiter: Waiter, dispatch: Dispatch, wait: WaitSeconds = 0
) -> GuessReport:
    """How good each column's and program's guesses are, and how many errors are left."""
    await waiter.for_ranking(session_id, wait, renew_ranking)
    return await dispatch.compute(figures.report, session_id)


@router.get("/guesses/without")
async def measure_without_guesses(
    session_id: str, _: Admin, dispatch: Dispatch, model_id: Id | None = None
) -> ModelAlone:
    """The live or named model's accuracy on rows without a guess. It takes as long as a fit."""
    return await dispatch.compute(sample.measure_alone, session_id, model_id)


@router.get("/suspects")
async def list_suspects(
    session_id: str,
    _: Admin,
    waiter: Waiter,
    dispatch: Dispatch,
    paging: Pages,
    wait: WaitSeconds = 0,
) -> SuspectPage:
    """Unchecked guesses and doubted labels, the likeliest to be wrong first."""
    if paging.after is None:  # a later page must not shuffle the order under its reader
        await waiter.for_ranking(session_id, wait, renew_ranking)
    return await dispatch.compute(review.list_suspects, session_id, paging)
