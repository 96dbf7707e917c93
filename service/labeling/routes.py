from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query

from sparseband.service.labeling import (
    agreement,
    answering,
    history,
    notes,
    offers,
    review,
    withdrawing,
)
from sparseband.service.labeling.filters import Filter
from sparseband.service.labeling.votes import ANONYMOUS
from sparseband.service.web.aside import run_aside_if_long
from sparseband.service.web.dependencies import (
    Admin,
    IdempotencyKey,
    ItemIds,
    Labeler,
    Pages,
    Service,
    Waiter,
    Words,
)
from sparseband.service.web.direct import DirectRoute
from sparseband.service.web.quick import run_write
from sparseband.wire.common import Name
from sparseband.wire.labeling import (
    Agreement,
    AnsweredItemPage,
    Ask,
    Correction,
    DisagreementPage,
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


async def next_items(
    session_id: str,
    caller: Labeler,
    context: Service,
    waiter: Waiter,
    body: Ask | None = None,
    prefer: Annotated[
        str | None, Header(description=f"`{PACKED_VECTORS}` sends dense vectors packed.")
    ] = None,
) -> Offer:
    """Lease items. Asking again gives the unanswered ones first, so a retry is safe."""
    ask = body or Ask()
    annotator = caller.signature(ask.annotator) or ANONYMOUS
    await waiter.for_session_job("audit" if ask.audit else "fit", session_id, ask.wait)
    offer = partial(offers.make_offer, context, session_id, annotator, ask, prefers_packed(prefer))
    return await run_write(context.database, session_id, offer, ask.count)


router.add_api_route("/next", next_items, methods=["POST"], route_class_override=DirectRoute)


@router.delete("/leases", status_code=204)
async def give_back_items(
    session_id: str, caller: Labeler, context: Service, annotator: Name | None = None
) -> None:
    """Free the annotator's unanswered items for others at once."""
    holder = caller.signature(annotator) or ANONYMOUS
    await run_write(
        context.database, session_id, partial(offers.give_back, context, session_id, holder)
    )


async def add_labels(
    session_id: str,
    body: NewLabels,
    caller: Labeler,
    context: Service,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """All or nothing, and durable before the answer."""
    body.annotator = caller.signature(body.annotator)
    store = partial(answering.add_labels, context, session_id, body, idempotency_key, caller)
    return await run_write(context.database, session_id, store, len(body.labels))


router.add_api_route("/labels", add_labels, methods=["POST"], route_class_override=DirectRoute)


@router.post("/skips")
async def add_skips(
    session_id: str,
    body: NewSkips,
    caller: Labeler,
    context: Service,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    body.annotator = caller.signature(body.annotator)
    store = partial(answering.add_skips, context, session_id, body, idempotency_key, caller)
    return await run_write(context.database, session_id, store)


# The id may go in the query too, since a proxy that rewrites paths merges the slashes in a URL.
@router.put("/labels", name="correct_label_by_query")
@router.put("/labels/{item_id:path}")
async def correct_label(
    session_id: str,
    item_id: str,
    body: Correction,
    caller: Labeler,
    context: Service,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """Set the annotator's label on an item, whatever it was."""
    if body.final:
        caller.require("admin")
    body.annotator = caller.signature(body.annotator)
    store = partial(
        answering.correct_label, context, session_id, item_id, body, idempotency_key, caller
    )
    return await run_write(context.database, session_id, store)


@router.delete("/labels", name="undo_answer_by_query")
@router.delete("/labels/{item_id:path}")
async def undo_answer(
    session_id: str,
    item_id: str,
    caller: Labeler,
    context: Service,
    annotator: Name | None = None,
    final: Annotated[
        bool | None, Query(description="Their ruling, or their vote. By default, the later one.")
    ] = None,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """Withdraw the annotator's label or skip. One's own is the next item that one is offered."""
    if final:
        caller.require("admin")
    whose = caller.acting_for(annotator)
    store = partial(
        answering.undo_answer, context, session_id, item_id, whose, idempotency_key, caller, final
    )
    return await run_write(context.database, session_id, store)


@router.delete("/skips")
async def reopen_skips(
    session_id: str, caller: Labeler, context: Service, annotator: Name | None = None
) -> Receipt:
    """Ask skipped rows again: one annotator's or, for an admin who names nobody, everyone's."""
    return await run_aside_if_long(
        context,
        withdrawing.reopen_skips,
        session_id,
        withdrawing.skips_to_read,
        caller.view(annotator),
        caller.name,
    )


@router.post("/withdrawals")
async def withdraw_all(
    session_id: str, body: Withdrawal, caller: Admin, context: Service
) -> Receipt:
    """Withdraw all that a person or program has answered, and fit the model without it."""
    return await run_aside_if_long(
        context,
        withdrawing.withdraw_all,
        session_id,
        agreement.answers_to_read,
        body.annotator,
        caller.name,
    )


@router.delete("/withdrawals")
async def restore_all(session_id: str, annotator: Name, _: Admin, context: Service) -> Receipt:
    """Bring an annotator's withdrawn answers back."""
    return await run_aside_if_long(
        context, withdrawing.restore_all, session_id, agreement.answers_to_read, annotator
    )


@router.get("/labels")
def list_labels(
    session_id: str, caller: Labeler, context: Service, paging: Pages, annotator: Name | None = None
) -> LabelPage:
    """The labels in force or, with `annotator`, one annotator's."""
    return review.list_labels(context, session_id, caller.view(annotator), paging)


@router.get("/history")
def list_history(
    session_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    annotator: Name | None = None,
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
    q: Words = "",
    annotator: Name | None = None,
) -> AnsweredItemPage:
    """Search the pool, or fetch items by id, and see how each is labeled."""
    return review.search_with_labels(context, session_id, caller.view(annotator), q, ids, paging)


@router.get("/disagreements")
def list_disagreements(
    session_id: str,
    _: Admin,
    context: Service,
    paging: Pages,
    tied: bool | None = None,
    ruled: bool | None = None,
    annotator: Name | None = None,
    label: Name | None = None,
    q: Words = "",
) -> DisagreementPage:
    """Items with differing votes: all, or by whether they are tied, or settled by a ruling."""
    wanted = Filter(annotator, label, q)
    return review.list_disagreements(context, session_id, wanted, tied, ruled, paging)


@router.get("/agreement")
async def show_agreement(session_id: str, _: Admin, context: Service) -> Agreement:
    return await run_aside_if_long(
        context, agreement.measure_agreement, session_id, agreement.answers_to_read
    )


@router.put("/notes", status_code=204, name="set_note_by_query")
@router.put("/notes/{item_id:path}", status_code=204)
async def set_note(
    session_id: str, item_id: str, body: NewNote, caller: Labeler, context: Service
) -> None:
    """Write, replace or, with a blank text, remove the annotator's note on an item."""
    annotator = caller.signature(body.annotator) or ANONYMOUS
    store = partial(notes.set_note, context, session_id, item_id, annotator, body.text)
    await run_write(context.database, session_id, store)


@router.get("/notes")
def list_notes(
    session_id: str,
    caller: Labeler,
    context: Service,
    paging: Pages,
    ids: ItemIds,
    annotator: Name | None = None,
    label: Name | None = None,
    q: Words = "",
) -> NotePage:
    """A labeler sees only their own, since a note may give a vote away."""
    wanted = Filter(caller.view(annotator), label, q)
    return notes.list_notes(context, session_id, wanted, ids, paging)
