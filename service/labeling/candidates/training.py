"""Rows that could be handed out, best first. Nothing here scores the pool."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.state.open_rows import open_to
from sparseband.service.labeling.state.queue import IN_EPOCH, Queued, this_epoch
from sparseband.service.labeling.state.votes import ABSTENTION, Vote, by_original, load_votes
from sparseband.service.pools.versions import is_live
from sparseband.service.storage.schema import held_out, items, queue, votes
from sparseband.service.storage.sessions import SessionRecord, learner_settings
from sparseband.service.storage.statements import select_fields

LONG_PREFIX = 50


class Candidate(NamedTuple):
    original: int
    in_band: bool
    votes: Sequence[Vote] = ()


class Asker(NamedTuple):
    annotator: str
    most: int  # candidates that it can take to fill the offer, since some are out with others
    pool_end: int


def absent_from(
    table: sa.Table, row: sa.Column[int], *conditions: sa.ColumnElement[bool]
) -> sa.ColumnElement[bool]:
    """The query must be given the parameter `session`."""
    found = sa.select(table.c.original).where(
        table.c.session_key == _SESSION, table.c.original == row, *conditions
    )
    # An offset keeps this a lookup for each row. As a join, PostgreSQL may read all the votes.
    return ~found.offset(0).exists()


def is_askable(row: sa.Column[int]) -> sa.ColumnElement[bool]:
    """Neither held out nor retired. The query must be given `parameters_of` the session."""
    live = is_live(row, sa.bindparam("pool"), sa.bindparam("revision", type_=sa.Integer))
    return absent_from(held_out, row) & live


def parameters_of(session: SessionRecord) -> dict[str, object]:
    return {"session": session.key, "pool": session.pool_key, "revision": session.pool_revision}


def _open_to_annotator(row: sa.Column[int]) -> sa.ColumnElement[bool]:
    """No answer but other programs' abstentions."""
    return absent_from(votes, row, ~ABSTENTION | (votes.c.annotator == sa.bindparam("annotator")))


_SESSION = sa.bindparam("session", type_=sa.Integer)
_MOST = sa.bindparam("most", type_=sa.Integer)
_QUEUED = (
    select_fields(queue, Queued)
    .where(IN_EPOCH)
    .where(_open_to_annotator(queue.c.original), is_askable(queue.c.original))
    .order_by(queue.c.position)
    .limit(_MOST)
)
# PostgreSQL expects two columns to be equal in few rows, and would read them all before sorting.
_IS_ORIGINAL = items.c.row.between(items.c.original, items.c.original)
_UNANSWERED = (
    sa.select(items.c.row)
    .where(items.c.pool_key == sa.bindparam("pool"), _IS_ORIGINAL)
    .where(items.c.row >= sa.bindparam("start"), items.c.row < sa.bindparam("stop"))
    .where(_open_to_annotator(items.c.row), is_askable(items.c.row))
    .order_by(items.c.row)
    .limit(_MOST)
)


def half_voted(db: sa.Connection, session: SessionRecord, asker: Asker) -> Iterator[Candidate]:
    """Rows that have some of their votes, but not this annotator's. Those with a label lead."""
    if session.seats == 1:
        return
    for state in ("labeled", "skipped"):
        for rows in open_to(db, session, state, asker.annotator, asker.most):
            groups = by_original(load_votes(db, session.key, rows))
            yield from (Candidate(row, False, groups[row]) for row in rows)


def from_queue(db: sa.Connection, session: SessionRecord, asker: Asker) -> Iterator[Candidate]:
    """The last fit's band and reserve and then, so that nobody waits, any unanswered rows."""
    query = parameters_of(session) | {"annotator": asker.annotator, "most": asker.most}
    queued = db.execute(_QUEUED, query | {"epoch": session.epoch}).all()
    # Or a quick program would pass over thousands of answered rows at every request.
    if queued and queued[0].position > LONG_PREFIX and not session.abstained:
        db.execute(queue.delete().where(this_epoch(session), queue.c.position < queued[0].position))
    yield from (Candidate(row.original, row.in_band) for row in queued)
    stream = learner_settings(session.settings).stream("last resort", session.last_event)
    middle = int(stream.integers(asker.pool_end))
    for start, stop in ((middle, asker.pool_end), (0, middle)):
        stretch = {"start": start, "stop": stop}
        for row in db.scalars(_UNANSWERED, query | stretch).all():
            yield Candidate(row, False)
