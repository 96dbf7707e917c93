"""The rows that a session has drawn while it finds, in the order handed out.

The stopping rule reads them in this order, and not in that of the answers, which a labeler could
sort. A row that was searched for or imported never gets here.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.candidates.training import (
    Candidate,
    absent_from,
    is_askable,
    parameters_of,
)
from sparseband.service.labeling.state.queue import this_epoch
from sparseband.service.storage.schema import check_rows, checks, draws, queue, votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import insert_many, select_fields

_ROWS_PER_QUERY = 100
# Screeners hold a few rows each. A row is passed over once this share of the reading came after it.
OVERTAKING_SHARE = 0.2
FEWEST_OVERTAKING = 20


class ScreeningDraw(NamedTuple):
    position: int
    original: int
    ranked: bool  # or else drawn at random
    after_event: int
    distinct_rows: int  # of the pool, at the time
    intake: int  # of the session, at the time
    lost_positive: bool = False  # its row was positive, and has been removed or rewritten
    overdue: bool = False  # an earlier draw of its row was passed over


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
        sa.select(draws.c.original).where(ours, draws.c.original.in_(fresh)),
    )
    new = set(db.scalars(chosen))
    earlier = ours & draws.c.original.in_(new)
    overdue: set[int] = set()
    if db.scalar(sa.select(sa.exists().where(earlier))):
        overdue = {row.original for row in passed_over(db, session)}
        db.execute(draws.delete().where(earlier))
    last = db.scalar(sa.select(sa.func.max(draws.c.position)).where(ours)) or 0
    moment = session.last_event, session.distinct_rows, session.intake
    records = [
        ScreeningDraw(position, row, fresh[row], *moment, overdue=row in overdue)
        for position, row in enumerate((row for row in fresh if row in new), last + 1)
    ]
    insert_many(db, draws, records, session_key=session.key)


def passed_over(db: sa.Connection, session: SessionRecord) -> Iterator[Candidate]:
    """Rows that were handed out, and got no answer while the reading went on. The oldest first.

    They hold up the advice to stop, so they are asked again whatever the ranking now makes of them.
    """
    drawn, ours = draws.c.session_key == session.key, parameters_of(session)
    unanswered = absent_from(votes, draws.c.original)
    answered = sa.select(draws.c.position).where(drawn, ~unanswered)
    count = db.execute(answered.with_only_columns(sa.func.count(draws.c.position)), ours)
    lead = max(int(OVERTAKING_SHARE * count.scalar_one()), FEWEST_OVERTAKING)
    front = db.scalar(answered.order_by(draws.c.position.desc()).offset(lead - 1).limit(1), ours)
    behind = (
        sa.select(draws.c.original, draws.c.ranked)
        .where(drawn, draws.c.overdue | (draws.c.position < (front or 0)))
        .where(unanswered, is_askable(draws.c.original))
        .order_by(draws.c.position)
    )
    yield from (Candidate(row.original, row.ranked) for row in db.execute(behind, ours).all())


def load_draws(db: sa.Connection, session: SessionRecord) -> list[ScreeningDraw]:
    stored = select_fields(draws, ScreeningDraw)
    ordered = stored.where(draws.c.session_key == session.key).order_by(draws.c.position)
    return [ScreeningDraw(*draw) for draw in db.execute(ordered)]
