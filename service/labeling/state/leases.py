"""Leases: who has been given which rows, and until when."""

from collections.abc import Mapping, Sequence, Set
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
_END_ROWS = leases.delete().where(_IN_SESSION, among(leases.c.original, "rows"))
_END_ONE = leases.delete().where(
    _IN_SESSION,
    leases.c.original == sa.bindparam("row"),
    leases.c.annotator == sa.bindparam("holder"),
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
    _end_each(db, session, [(lease.original, lease.annotator) for lease in ended])


def end_answered(
    db: sa.Connection, session: SessionRecord, groups: Mapping[int, Sequence[Vote]], full: Set[int]
) -> None:
    """End the leases of those who answered these rows, and all on rows that are now full."""
    if full:
        db.execute(_END_ROWS, {"session": session.key, "rows": full})
    voters = [(row, vote.annotator) for row in groups.keys() - full for vote in groups[row]]
    _end_each(db, session, voters)


def free_seat(on_row: Sequence[Lease]) -> int:
    if not on_row:
        return 0
    return min(set(range(len(on_row) + 1)) - {lease.seat for lease in on_row})


def _end_each(db: sa.Connection, session: SessionRecord, held: Sequence[tuple[int, str]]) -> None:
    if held:
        db.execute(_END_ONE, [{"session": session.key, "row": r, "holder": h} for r, h in held])
