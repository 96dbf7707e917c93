"""Leases: who has been given which rows, and until when."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.votes import Vote
from sparseband.service.storage.bulk import insert_many
from sparseband.service.storage.prepared import Prepared, Query, among, select_fields
from sparseband.service.storage.schema import leases
from sparseband.service.storage.sessions import SessionRecord


class Lease(NamedTuple):
    original: int
    seat: int
    annotator: str
    position: int  # in the order in which its holder is to see them
    expires_at: float
    in_band: bool
    audit: bool


_IN_SESSION = leases.c.session_key == sa.bindparam("session")
_ALL = Query(
    select_fields(leases, Lease).where(_IN_SESSION).order_by(leases.c.position),
    Lease,
)
_END_ROWS = Prepared(leases.delete().where(_IN_SESSION, among(leases.c.original, "rows")))
_END_ONE = Prepared(
    leases.delete().where(
        _IN_SESSION,
        leases.c.original == sa.bindparam("row"),
        leases.c.annotator == sa.bindparam("holder"),
    )
)


def all_leases(db: sa.Connection, session: SessionRecord) -> list[Lease]:
    return _ALL.all(db, session=session.key)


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
        _END_ROWS.run(db, session=session.key, rows=full)
    voters = [(row, vote.annotator) for row in groups.keys() - full for vote in groups[row]]
    _end_each(db, session, voters)


def free_seat(on_row: Sequence[Lease]) -> int:
    if not on_row:
        return 0
    return min(set(range(len(on_row) + 1)) - {lease.seat for lease in on_row})


def _end_each(db: sa.Connection, session: SessionRecord, held: Sequence[tuple[int, str]]) -> None:
    _END_ONE.run_each(db, [{"session": session.key, "row": r, "holder": h} for r, h in held])
