"""Guesses that wait for a person's check, the likeliest to be wrong first."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.guesses.ranking import Order, find_ranking, is_behind, load_order
from sparseband.service.labeling.candidates.training import Candidate
from sparseband.service.labeling.state.audit_votes import waiting_rows
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.program_votes import check_of, program_answered
from sparseband.service.labeling.state.votes import Vote, by_original, load_votes
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session

_FIRST_STEP, _LONGEST_STEP = 200, 10_000


class Unchecked(NamedTuple):
    position: int
    original: int
    votes: list[Vote]


def renew_ranking(context: Context, session_id: str) -> None:
    """Ask for the guesses to be ranked, if there are any and their ranking is out of date."""
    with context.database.read() as db:
        if not _is_due(context, db, find_session(db, session_id)):
            return
    if not context.database.write_fault():  # the ranking at hand is still of use
        with context.database.write() as db:
            session = lock_session(db, session_id)
            if not jobs.pending(db, "rank", session.key):
                jobs.request(db, "rank", session.key)


def _is_due(context: Context, db: sa.Connection, session: SessionRecord) -> bool:
    if (ranking := find_ranking(db, session)) is None:
        return bool(session.guess_columns) or (not session.finds and program_answered(db, session))
    pool = ready_pool(context, db, session.pool_key)
    return is_behind(db, session, pool, ranking.basis) or (
        not session.finds and program_answered(db, session, ranking.basis.last_event)
    )


def unchecked_in(
    db: sa.Connection, session: SessionRecord, order: Order, start: int = 0
) -> Iterator[Unchecked]:
    """Of duplicates only the first. An audit's rows are left to it, as it hides their guesses."""
    seen = held_among(db, session) | set(waiting_rows(db, session, session.open_audit))
    seen.update(order.originals[:start].tolist())
    step = _FIRST_STEP
    while start < len(order.rows):
        rows, originals = (
            of[start : start + step].tolist() for of in (order.rows, order.originals)
        )
        groups = by_original(load_votes(db, session.key, originals))
        for position, (row, original) in enumerate(zip(rows, originals, strict=True), start):
            if original not in seen and not check_of(row, groups[original]):
                seen.add(original)
                yield Unchecked(position, original, groups[original])
        start, step = start + step, min(2 * step, _LONGEST_STEP)


def suspects_for(
    context: Context, db: sa.Connection, session: SessionRecord, annotator: str
) -> Iterator[Candidate]:
    """A row on which people tie waits for a ruling, and not for another of them."""
    if session.finds or (ranking := find_ranking(db, session)) is None:
        return
    for row in unchecked_in(db, session, load_order(context, db, session, ranking)):
        if not any(v.annotator == annotator or (v.by_a_person and v.label) for v in row.votes):
            yield Candidate(row.original, False)
