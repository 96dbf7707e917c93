"""Rows that belong to audits alone: training does not ask them, and never learns their labels."""

from collections.abc import Collection

import sqlalchemy as sa

from sparseband.service.labeling.state.votes import ABSTENTION
from sparseband.service.storage.schema import held_out, leases, votes
from sparseband.service.storage.sessions import SessionRecord, update_session
from sparseband.service.storage.statements import among, insert_many

_HELD = sa.select(held_out.c.original).where(held_out.c.session_key == sa.bindparam("session"))
_AMONG = _HELD.where(among(held_out.c.original, "rows"))


def hold_out(
    db: sa.Connection, session: SessionRecord, originals: Collection[int]
) -> SessionRecord:
    """Hold these rows, and give back any others that have no audit's answer.

    A row that training has an answer for stays in training. The caller holds the session's lock.
    """
    ours = held_out.c.session_key == session.key
    held, wanted = held_among(db, session), set(originals)
    if doubtful := held - wanted:
        answered = sa.exists().where(
            votes.c.session_key == session.key,
            votes.c.original == held_out.c.original,
            votes.c.audit,
        )
        kept = set(db.scalars(sa.select(held_out.c.original).where(ours, answered)))
        session = give_back(db, session, doubtful - kept)
    taught = sa.select(votes.c.original).where(
        votes.c.session_key == session.key, ~votes.c.audit, ~ABSTENTION
    )
    new = wanted - held
    if new and session.last_event:
        new -= set(db.scalars(taught.where(votes.c.original.in_(new))))
    return add_held(db, session, new)


def add_held(db: sa.Connection, session: SessionRecord, new: Collection[int]) -> SessionRecord:
    if not new:
        return session
    insert_many(db, held_out, ({"original": row} for row in new), session_key=session.key)
    held = sa.select(held_out.c.original).where(held_out.c.session_key == session.key)
    for_training = (leases.c.session_key == session.key) & ~leases.c.audit
    db.execute(leases.delete().where(for_training, leases.c.original.in_(held)))
    return update_session(db, session, held_out=session.held_out + len(new))


def give_back(db: sa.Connection, session: SessionRecord, rows: Collection[int]) -> SessionRecord:
    if not rows:
        return session
    ours = held_out.c.session_key == session.key
    freed = db.execute(held_out.delete().where(ours, held_out.c.original.in_(rows))).rowcount
    return update_session(db, session, held_out=session.held_out - freed)


def held_among(
    db: sa.Connection, session: SessionRecord, originals: Collection[int] | None = None
) -> set[int]:
    """Which of these rows, or of all rows, are held out."""
    if not session.held_out:
        return set()
    if originals is None:
        return set(db.scalars(_HELD, {"session": session.key}))
    return set(db.scalars(_AMONG, {"session": session.key, "rows": originals}))
