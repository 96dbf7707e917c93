"""The rows that a session has drawn while it finds, in the order handed out.

The stopping rule reads them in this order, and not in that of the answers, which a labeler could
sort. A row that was searched for or imported never gets here.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.candidates.training import (
    Candidate,
    absent_from,
    is_askable,
    parameters_of,
)
from sparseband.service.labeling.state.queue import this_epoch
from sparseband.service.storage.schema import (
    check_rows,
    checks,
    draws,
    leases,
    queue,
    votes,
)
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import insert_many, select_fields

_ROWS_PER_QUERY = 100


class ScreeningDraw(NamedTuple):
    position: int
    original: int
    ranked: bool  # or else drawn at random
    after_event: int
    distinct_rows: int  # of the pool, at the time
    intake: int  # of the session, at the time
    lost_positive: bool = False  # its row was positive, and has been removed or rewritten


def from_checks(db: sa.Connection, session: SessionRecord) -> Iterator[Candidate]:
    """The rows of random checks that have no answer yet, in the order sampled."""
    standing = sa.select(checks.c.number).where(
        checks.c.session_key == session.key, ~checks.c.cancelled
    )
    for number in db.scalars(standing.order_by(checks.c.number)).all():
        waiting = (
            sa.select(check_rows.c.position, check_rows.c.original)
            .where(check_rows.c.session_key == session.key, check_rows.c.number == number)
            .where(absent_from(votes, check_rows.c.original), is_askable(check_rows.c.original))
            .order_by(check_rows.c.position)
            .limit(_ROWS_PER_QUERY)
        )
        last, ours = -1, parameters_of(session)
        while rows := db.execute(waiting.where(check_rows.c.position > last), ours).all():
            yield from (Candidate(row.original, False) for row in rows)
            last = rows[-1].position


def record_draws(db: sa.Connection, session: SessionRecord, offered: Sequence[Candidate]) -> None:
    """A row handed out for a further vote, or as a last resort, is no draw.

    One that came back unanswered is drawn anew, or a late positive would pass for an early one.
    """
    fresh = {row.original: row.in_band for row in offered if not row.votes}
    if not fresh:
        return
    ours = draws.c.session_key == session.key
    chosen = sa.union(
        sa.select(queue.c.original).where(this_epoch(session), queue.c.original.in_(fresh)),
        sa.select(check_rows.c.original).where(
            check_rows.c.session_key == session.key, check_rows.c.original.in_(fresh)
        ),
    )
    new = set(db.scalars(chosen))
    db.execute(draws.delete().where(ours, draws.c.original.in_(new)))
    last = db.scalar(sa.select(sa.func.max(draws.c.position)).where(ours)) or 0
    records = [
        ScreeningDraw(
            position, row, fresh[row], session.last_event, session.distinct_rows, session.intake
        )
        for position, row in enumerate((row for row in fresh if row in new), last + 1)
    ]
    insert_many(db, draws, records, session_key=session.key)


def next_in_line(db: sa.Connection, session: SessionRecord, met: Container[int]) -> set[int]:
    """The rows that are with a screener, or queued ahead of every row that has not been met."""
    leased = db.scalars(sa.select(leases.c.original).where(leases.c.session_key == session.key))
    in_order = sa.select(queue.c.original).where(this_epoch(session)).order_by(queue.c.position)
    return {*leased, *takewhile(met.__contains__, db.scalars(in_order).all())}


def load_draws(db: sa.Connection, session: SessionRecord) -> list[ScreeningDraw]:
    stored = select_fields(draws, ScreeningDraw)
    ordered = stored.where(draws.c.session_key == session.key).order_by(draws.c.position)
    return [ScreeningDraw(*draw) for draw in db.execute(ordered)]
