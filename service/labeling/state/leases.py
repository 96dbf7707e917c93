"""Leases: who has been given which rows, and until when."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.state.votes import Vote
from sparseband.service.storage.schema import leases
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among, insert_many, select_fields


class Lease(NamedTuple):
    original: int
    seat: int
    annotator: str
    position: int  # in the order in which its holder is to see them
    expires_at: float
    in_band: bool
    audit: bool


_IN_SESSION = leases.c.session_key == sa.bindparam("session")
_ALL = select_fields(leases, Lease).where(_IN_SESSION).order_by(leases.c.position)
_END_ROWS = leases.delete().where(
    _IN_SESSION, among(leases.c.original, "rows"), leases.c.audit == sa.bindparam("audit")
)
_END_ONE = leases.delete().where(
    _IN_SESSION,
    leases.c.original == sa.bindparam("original"),
    leases.c.annotator == sa.bindparam("annotator"),
    leases.c.audit == sa.bindparam("audit"),
)


def all_leases(db: sa.Connection, session: SessionRecord) -> list[Lease]:
    return list(map(Lease._make, db.execute(_ALL, {"session": session.key})))


def live_leases(db: sa.Connection, session: SessionRecord, now: float) -> list[Lease]:
    """All that have not expired, in order. The others are dropped, which frees their seats."""
    found = all_leases(db, session)
    end(db, session, [lease for lease in found if lease.expires_at <= now])
    return [lease for lease in found if lease.expires_at > now]


def grant(db: sa.Connection, session: SessionRecord, granted: Sequence[Lease]) -> None:
    insert_many(db, leases, granted, session_key=session.key)


def end(db: sa.Connection, session: SessionRecord, ended: Sequence[Lease]) -> None:
    if ended:
        db.execute(_END_ONE, [{"session": session.key, **lease._asdict()} for lease in ended])


def end_all_on(db: sa.Connection, session: SessionRecord, rows: Set[int], audit: bool) -> None:
    if rows:
        db.execute(_END_ROWS, {"session": session.key, "rows": rows, "audit": audit})


def end_answered(db: sa.Connection, session: SessionRecord, votes: Sequence[Vote]) -> None:
    """End the voters' own leases for training."""
    if votes:
        theirs = ({"original": vote.original, "annotator": vote.annotator} for vote in votes)
        db.execute(_END_ONE, [{"session": session.key, "audit": False, **each} for each in theirs])


def free_seat(on_row: Sequence[Lease]) -> int:
    return min(set(range(len(on_row) + 1)) - {lease.seat for lease in on_row})
