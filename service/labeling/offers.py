"""`next`: leasing rows to an annotator."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.access.programs import recognise
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.guesses.columns import named_guesses
from sparseband.service.labeling.answers.audit import hold_waiting_rows
from sparseband.service.labeling.candidates.doubts import rows_for_review
from sparseband.service.labeling.candidates.suspects import suspects_for
from sparseband.service.labeling.candidates.training import Asker, Candidate, from_queue
from sparseband.service.labeling.schedules import schedule_of
from sparseband.service.labeling.state import leases
from sparseband.service.labeling.state.audit_votes import (
    askable_rows,
    shown_with_guesses,
    waiting_rows,
)
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.votes import ANONYMOUS, free_seats, load_votes
from sparseband.service.pools.items import fetch_rows, ids_at, shown_data
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import SessionRecord, lock_session
from sparseband.wire.labeling import Ask, LeasedItem, Offer

_ALL_LEASED = (
    "Every item that still needs an answer is with another annotator, or needs another's vote. "
    "Ask again soon: unanswered leases expire."
)


def make_offer(
    context: Context, session_id: str, caller: Caller, ask: Ask, packed: bool = False
) -> Offer:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        annotator = _who_asks(db, session, caller, ask)
        if ask.audit:  # a label that stood in for an answer may have been undone
            session = hold_waiting_rows(db, session)
        pool = ready_pool(context, db, session.pool_key)
        held: list[Lease] = []
        if ask.audit or ask.review or not session.finish_reason:
            held = _lease(context, db, session, pool, annotator, ask)
        if not held:
            return _empty_offer(db, session, pool, annotator, ask)
        rows = [lease.original for lease in held]
        if ask.data:
            stored = fetch_rows(db, pool.key, rows)
            shown = shown_data(pool, stored, session.hidden_columns, packed)
        else:
            shown = {item_id: {} for item_id in ids_at(db, pool.key, rows)}
        guesses = {} if ask.audit else _guesses_to_show(db, session, pool, rows)
    moments = {at: datetime.fromtimestamp(at, UTC) for at in {lease.expires_at for lease in held}}
    items = [
        LeasedItem(
            id=item_id,
            data=data,
            lease_expires_at=moments[lease.expires_at],
            in_band=lease.in_band,
            guesses=guesses.get(lease.original, {}),
        )
        for (item_id, data), lease in zip(shown.items(), held, strict=True)
    ]
    reason = None if ask.audit or ask.review else session.band_reason
    return Offer(
        status="ok", reason=reason, epoch=session.epoch, band=session.half_width, items=items
    )


def give_back(context: Context, session_id: str, annotator: str) -> None:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        live = leases.live_leases(db, session, time.time())
        leases.end(db, session, [lease for lease in live if lease.annotator == annotator])


def _guesses_to_show(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, rows: Sequence[int]
) -> dict[int, dict[str, str]]:
    if not (rows := list(shown_with_guesses(db, session, rows))):
        return {}
    return dict(
        zip(rows, named_guesses(session, pool, fetch_rows(db, pool.key, rows)), strict=True)
    )


def _who_asks(db: sa.Connection, session: SessionRecord, caller: Caller, ask: Ask) -> str:
    unsaid = ask.source is None and not ask.review
    name = recognise(db, session, caller, ask.annotator) if unsaid else ask.annotator
    return caller.signature(name, ask.source) or ANONYMOUS


def _lease(
    context: Context,
    db: sa.Connection,
    session: SessionRecord,
    pool: ReadyPool,
    annotator: str,
    ask: Ask,
) -> list[Lease]:
    """The annotator's unanswered rows, and then new ones up to the count."""
    now, seconds = time.time(), context.config.lease_seconds
    every = leases.live_leases(db, session, now)
    live: Sequence[Lease] = [lease for lease in every if lease.audit == ask.audit]
    most = ask.count + len(every)
    rows: Iterable[Candidate]
    if ask.audit:
        askable = askable_rows(db, session, annotator, most)
        rows = (Candidate(row, False, seated) for row, seated in askable)
    elif ask.review:
        rows = itertools.chain(
            rows_for_review(db, session, annotator, most),
            suspects_for(context, db, session, annotator),
        )
    else:
        asker = Asker(annotator, most, pool.end)
        rows, live = schedule_of(session).rows_to_ask(db, session, asker, live)
    out_for_the_other = {lease.original for lease in every if lease.audit != ask.audit}
    if out_for_the_other:
        rows = (row for row in rows if row.original not in out_for_the_other)

    own = [lease for lease in live if lease.annotator == annotator]
    kept = own[: ask.count]
    if ageing := [lease for lease in kept if lease.expires_at < now + seconds / 2]:
        leases.end(db, session, ageing)
        kept = [
            held._replace(expires_at=now + seconds) if held in ageing else held for held in kept
        ]
        leases.grant(db, session, [lease._replace(expires_at=now + seconds) for lease in ageing])
    if len(kept) == ask.count:
        return kept

    room = math.inf if ask.audit or ask.review else _budget_room(db, session, live)
    free = _free_seats(session, annotator, live, rows, room)
    seats = list(itertools.islice(free, ask.count - len(kept)))
    first = own[-1].position + 1 if own else 0
    new = [
        Lease(row.original, seat, annotator, position, now + seconds, row.in_band, ask.audit)
        for position, (row, seat) in enumerate(seats, first)
    ]
    leases.grant(db, session, new)
    if not (ask.audit or ask.review):
        schedule_of(session).note_offer(db, session, [row for row, _ in seats])
    return kept + new


def _budget_room(db: sa.Connection, session: SessionRecord, live: Sequence[Lease]) -> float:
    """How many more rows may be started, if every row that is out comes back labeled."""
    if session.budget is None:
        return math.inf
    out = {lease.original for lease in live}
    if session.half_voted:
        out -= {vote.original for vote in load_votes(db, session.key, out) if vote.label}
    return session.budget - session.labeled - len(out)


def _free_seats(
    session: SessionRecord,
    annotator: str,
    live: Sequence[Lease],
    rows: Iterable[Candidate],
    room: float,
) -> Iterable[tuple[Candidate, int]]:
    on_row = defaultdict(list)
    for lease in live:
        on_row[lease.original].append(lease)
    seen = set()
    for row in rows:
        others = on_row.get(row.original, ())
        if row.original in seen:
            continue
        starts_a_row = True
        if others or row.votes:
            involved = {lease.annotator for lease in others} | {v.annotator for v in row.votes}
            if annotator in involved or len(others) >= free_seats(row.votes, session.seats):
                continue
            starts_a_row = not others and not any(vote.label for vote in row.votes)
        if room > 0 or not starts_a_row:
            seen.add(row.original)
            room -= starts_a_row
            yield row, leases.free_seat(others)


def _empty_offer(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, annotator: str, ask: Ask
) -> Offer:
    offer = Offer(
        status="all_leased",
        reason=_ALL_LEASED,
        epoch=session.epoch,
        band=session.half_width,
        items=[],
    )
    if ask.review and (job := jobs.pending(db, "rank", session.key)):
        offer.status, offer.reason = "fitting", job.error or "The guesses are being ranked."
    elif ask.review:
        offer.status, offer.reason = "finished", "No abstention or unchecked guess waits for you."
    elif ask.audit:
        if job := jobs.pending(db, "audit", session.key):
            offer.status, offer.reason = (
                "fitting",
                job.error or "The audit's sample is being drawn.",
            )
        elif not waiting_rows(db, session, session.open_audit):
            offer.status, offer.reason = "finished", "No row is waiting for an audit label."
    elif session.finish_reason:
        offer.status, offer.reason = "finished", session.finish_reason
        offer.needs_budget = session.waits_for_budget
    elif reason := schedule_of(session).awaited_fit(db, session):
        offer.status, offer.reason = "fitting", reason
    elif _abstained_on_the_rest(db, session, pool, annotator):
        offer.status = "finished"
        offer.reason = f"{annotator!r} abstained on every row that is left, so those need a person."
    return offer


def _abstained_on_the_rest(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, annotator: str
) -> bool:
    if session.abstained < session.rows_left:
        return False
    return not any(from_queue(db, session, Asker(annotator, 1, pool.end)))
