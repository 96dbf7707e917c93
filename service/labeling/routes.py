from typing import Annotated, Literal

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Header, Query

from sparseband.service.access import programs
from sparseband.service.callers import Caller
from sparseband.service.labeling import offers
from sparseband.service.labeling.answers import submissions, withdrawals
from sparseband.service.labeling.candidates.suspects import renew_ranking
from sparseband.service.labeling.review import agreement, edited, history, labels, notes
from sparseband.service.labeling.review.filters import Filter
from sparseband.service.labeling.state.votes import ANONYMOUS
from sparseband.service.web.dependencies import (
    Admin,
    Dispatch,
    IdempotencyKey,
    ItemIds,
    Labeler,
    Pages,
    Service,
    Waiter,
    Words,
)
from sparseband.wire.common import Name
from sparseband.wire.labeling import (
    Agreement,
    Annotator,
    AnsweredItemPage,
    Ask,
    Correction,
    DisagreementPage,
    EditedItemPage,
    EventPage,
    LabelPage,
    NewLabels,
    NewNote,
    NewSkips,
    NotePage,
    Offer,
    Receipt,
    Withdrawal,
)
from sparseband.wire.vectors import PACKED_VECTORS, prefers_packed

router = APIRouter(prefix="/v1/sessions/{session_id}", tags=["labeling"])


async def _named(
    session_id: str, caller: Labeler, context: Service, annotator: Annotator | None = None
) -> str | None:
    return await run_sync(programs.named, context.database, session_id, caller, annotator)


Named = Annotated[str | None, Depends(_named)]


def _sign(body: NewLabels | NewSkips | Correction, caller: Caller) -> None:
    body.source = caller.source_of(body.annotator, body.source)
    body.annotator = caller.signature(body.annotator, body.source)


@router.post("/next")
async def next_items(
    session_id: str,
    caller: Labeler,
    dispatch: Dispatch,
    waiter: Waiter,
    body: Ask | None = None,
    prefer: Annotated[
        str | None, Header(description=f"`{PACKED_VECTORS}` sends dense vectors packed.")
    ] = None,
) -> Offer:
    """Lease items. Asking again gives the unanswered ones first, so a retry is safe."""
    ask = body or Ask()
    if ask.review:
        await waiter.for_ranking(session_id, ask.wait, renew_ranking)
    else:
        await waiter.for_session_job("audit" if ask.audit else "fit", session_id, ask.wait)
    return await dispatch.write(offers.make_offer, session_id, caller, ask, prefers_packed(prefer))


@router.delete("/leases", status_code=204)
async def give_back_items(
    session_id: str, caller: Labeler, dispatch: Dispatch, annotator: Named
) -> None:
    """Free the annotator's unanswered items for others at once."""
    holder = caller.signature(annotator) or ANONYMOUS
    await dispatch.write(offers.give_back, session_id, holder)


@router.post("/labels")
async def add_labels(
    session_id: str,
    body: NewLabels,
    caller: Labeler,
    dispatch: Dispatch,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """All or nothing, and durable before the answer."""
    _sign(body, caller)
    return await dispatch.write(submissions.add_labels, session_id, body, idempotency_key, caller)


@router.post("/skips")
async def add_skips(
    session_id: str,
    body: NewSkips,
    caller: Labeler,
    dispatch: Dispatch,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    _sign(body, caller)
    return await dispatch.write(submissions.add_skips, session_id, body, idempotency_key, caller)


# The id may go in the query too, since a proxy that rewrites paths merges the slashes in a URL.
@router.put("/labels", name="correct_label_by_query")
@router.put("/labels/{item_id:path}")
async def correct_label(
    session_id: str,
    item_id: str,
    body: Correction,
    caller: Labeler,
    dispatch: Dispatch,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """Set the annotator's label on an item, whatever it was."""
    if body.final:
        caller.require("admin")
    _sign(body, caller)
    return await dispatch.write(
        submissions.correct_label, session_id, item_id, body, idempotency_key, caller
    )


@router.delete("/labels", name="undo_answer_by_query")
@router.delete("/labels/{item_id:path}")
async def undo_answer(
    session_id: str,
    item_id: str,
    caller: Labeler,
    dispatch: Dispatch,
    annotator: Named,
    final: Annotated[
        bool | None, Query(description="Their ruling, or their vote. By default, the later one.")
    ] = None,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """Withdraw the annotator's label or skip. One's own is the next item that one is offered."""
    if final:
        caller.require("admin")
    whose = caller.acting_for(annotator)
    return await dispatch.write(
        submissions.undo_answer, session_id, item_id, whose, idempotency_key, caller, final
    )


@router.delete("/skips")
async def reopen_skips(
    session_id: str, caller: Labeler, dispatch: Dispatch, annotator: Named
) -> Receipt:
    """Ask skipped rows again: one annotator's or, for an admin who names nobody, everyone's."""
    return await dispatch.compute(
        withdrawals.reopen_skips, session_id, caller.view(annotator), caller
    )


@router.post("/withdrawals")
async def withdraw_all(
    session_id: str, body: Withdrawal, caller: Admin, dispatch: Dispatch
) -> Receipt:
    """Withdraw all that a person or program has answered, and fit the model without it."""
    return await dispatch.compute(withdrawals.withdraw_all, session_id, body, caller)


@router.delete("/withdrawals")
async def restore_all(
    session_id: str, annotator: Annotator, caller: Admin, dispatch: Dispatch
) -> Receipt:
    """Bring an annotator's withdrawn answers back."""
    return await dispatch.compute(withdrawals.restore_all, session_id, annotator, caller)


@router.get("/labels")
def list_labels(
    session_id: str, caller: Labeler, context: Service, paging: Pages, annotator: Named
) -> LabelPage:
    """The labels in force or, with `annotator`, one annotator's."""
    return labels.list_labels(context, session_id, caller.view(annotator), paging)


@router.get("/history")
def list_history(
    session_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    annotator: Named,
    order: Literal["oldest", "newest"] = "oldest",
    label: Name | None = None,
    q: Words = "",
) -> EventPage:
    """All answers, or those of an annotator, with a label, or on items that have these words."""
    wanted = Filter(caller.view(annotator), label, q)
    return history.list_history(context, session_id, wanted, order == "newest", paging)


@router.get("/items")
def list_answered_items(
    session_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    ids: ItemIds,
    annotator: Named,
    q: Words = "",
) -> AnsweredItemPage:
    """Search the pool, or fetch items by id, and see how each is labeled."""
    return labels.search_with_labels(context, session_id, caller.view(annotator), q, ids, paging)


@router.get("/edited")
def list_edited(
    session_id: str, caller: Labeler, context: Service, paging: Pages
) -> EditedItemPage:
    """Labeled items that have since changed much. A person's answer takes one off the list."""
    return edited.list_edited(context, session_id, caller.view(None), paging)


@router.get("/disagreements")
def list_disagreements(
    session_id: str,
    _: Admin,
    context: Service,
    paging: Pages,
    annotator: Named,
    tied: bool | None = None,
    ruled: bool | None = None,
    label: Name | None = None,
    q: Words = "",
) -> DisagreementPage:
    """Items with differing votes: all, or by whether they are tied, or settled by a ruling."""
    wanted = Filter(annotator, label, q)
    return labels.list_disagreements(context, session_id, wanted, tied, ruled, paging)


@router.get("/agreement")
async def show_agreement(session_id: str, _: Admin, dispatch: Dispatch) -> Agreement:
    return await dispatch.compute(agreement.measure_agreement, session_id)


@router.put("/notes", status_code=204, name="set_note_by_query")
@router.put("/notes/{item_id:path}", status_code=204)
async def set_note(
    session_id: str,
    item_id: str,
    body: NewNote,
    caller: Labeler,
    context: Service,
    dispatch: Dispatch,
) -> None:
    """Write, replace or, with a blank text, remove the annotator's note on an item."""
    annotator = (
        caller.signature(await _named(session_id, caller, context, body.annotator)) or ANONYMOUS
    )
    await dispatch.write(notes.set_note, session_id, item_id, annotator, body.text)


@router.get("/notes")
def list_notes(
    session_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    ids: ItemIds,
    annotator: Named,
    label: Name | None = None,
    q: Words = "",
) -> NotePage:
    """A labeler sees only their own, since a note may give a vote away."""
    wanted = Filter(caller.view(annotator), label, q)
    return notes.list_notes(context, session_id, wanted, ids, paging)
