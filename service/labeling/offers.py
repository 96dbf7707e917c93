"""`next`: leasing rows to an annotator."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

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
        band = {"epoch": session.epoch, "band": session.half_width}
        if not held:
            status, cause = _why_empty(db, session, pool, annotator, ask)
            needs_budget = cause == session.finish_reason and session.waits_for_budget
            return Offer(status=status, reason=cause, needs_budget=needs_budget, items=[], **band)
        rows = [lease.original for lease in held]
        if ask.data:
            stored = fetch_rows(db, pool.key, rows)
            shown = shown_data(pool, stored, session.hidden_columns, packed)
        else:
            shown = {item_id: {} for item_id in ids_at(db, pool.key, rows)}
        guesses = {} if ask.audit else _guesses_to_show(db, session, pool, rows)
    items = [
        LeasedItem(
            id=item_id,
            data=data,
            lease_expires_at=lease.expires_at,
            in_band=lease.in_band,
            guesses=guesses.get(lease.original, {}),
        )
        for (item_id, data), lease in zip(shown.items(), held, strict=True)
    ]
    reason = None if ask.audit or ask.review else session.band_reason
    return Offer(status="ok", reason=reason, items=items, **band)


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
        rows, live = schedule_of(db, session).rows_to_ask(asker, live)
    out_for_the_other = {lease.original for lease in every if lease.audit != ask.audit}
    if out_for_the_other:
        rows = (row for row in rows if row.original not in out_for_the_other)

    own = [lease for lease in live if lease.annotator == annotator]
    renewed = {
        lease: lease._replace(expires_at=now + seconds)
        for lease in own[: ask.count]
        if lease.expires_at < now + seconds / 2
    }
    leases.end(db, session, [*renewed])
    leases.grant(db, session, [*renewed.values()])
    kept = [renewed.get(lease, lease) for lease in own[: ask.count]]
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
        schedule_of(db, session).note_offer([row for row, _ in seats])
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


def _why_empty(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, annotator: str, ask: Ask
) -> tuple[str, str]:
    """The status of an offer with no items, and its reason."""
    if ask.review:
        if job := jobs.pending(db, "rank", session.key):
            return "fitting", job.error or "The guesses are being ranked."
        return "finished", "No abstention or unchecked guess waits for you."
    if ask.audit:
        if job := jobs.pending(db, "audit", session.key):
            return "fitting", job.error or "The audit's sample is being drawn."
        if not waiting_rows(db, session, session.open_audit):
            return "finished", "No row is waiting for an audit label."
    elif session.finish_reason:
        return "finished", session.finish_reason
    elif reason := schedule_of(db, session).awaited_fit():
        return "fitting", reason
    elif session.abstained >= session.rows_left and not any(
        from_queue(db, session, Asker(annotator, 1, pool.end))
    ):
        reason = f"{annotator!r} abstained on every row that is left, so those need a person."
        return "finished", reason
    return "all_leased", _ALL_LEASED
