"""Rows that have answers and want more, indexed so that finding some never passes over the rest.

They are grouped by who has answered, since an annotator may have answered nearly all of them.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa

from sparseband.service.labeling.state.standing import Standing
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.storage.schema import open_rows
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import insert_many

State = Literal["labeled", "skipped", "abstained"]


class Entry(NamedTuple):
    state: State
    voters: str
    original: int


_IN_STATE = (open_rows.c.session_key == sa.bindparam("session_key")) & (
    open_rows.c.state == sa.bindparam("state")
)
_OF_VOTERS = _IN_STATE & (open_rows.c.voters == sa.bindparam("voters"))
_DELETE = open_rows.delete().where(_OF_VOTERS, open_rows.c.original == sa.bindparam("original"))
_NEXT_VOTERS = (
    sa.select(open_rows.c.voters)
    .where(_IN_STATE, open_rows.c.voters > sa.bindparam("voters"))
    .order_by(open_rows.c.voters)
    .limit(1)
)
_ROWS = (
    sa.select(open_rows.c.original)
    .where(_OF_VOTERS)
    .order_by(open_rows.c.original)
    .limit(sa.bindparam("most", type_=sa.Integer))
)


def entries(groups: Mapping[int, Sequence[Vote]], rows: Mapping[int, Standing]) -> set[Entry]:
    return {_entry(groups[n]) for n, row in rows.items() if not (row.full or row.audit_alone)}


def reindex(db: sa.Connection, session: SessionRecord, old: set[Entry], new: set[Entry]) -> None:
    if gone := old - new:
        db.execute(_DELETE, [{"session_key": session.key, **entry._asdict()} for entry in gone])
    insert_many(db, open_rows, sorted(new - old), session_key=session.key)


def open_to(
    db: sa.Connection, session: SessionRecord, state: State, annotator: str, most: int
) -> Iterator[Sequence[int]]:
    """Rows in this state that the annotator has not answered, up to `most` at a time."""
    query = {"session_key": session.key, "state": state, "voters": "", "most": most}
    while voters := db.scalar(_NEXT_VOTERS, query):
        query["voters"] = voters
        if _mark(annotator) not in voters:
            yield db.scalars(_ROWS, query).all()


def count_owed(db: sa.Connection, session: SessionRecord, annotator: str) -> int:
    """The rows that others have labeled, and that want a vote which this annotator could give."""
    if not session.half_voted:
        return 0
    theirs = open_rows.c.voters.contains(_mark(annotator))
    owed = sa.select(sa.func.count()).where(_IN_STATE, ~theirs)
    return db.execute(owed, {"session_key": session.key, "state": "labeled"}).scalar_one()


def _entry(group: Sequence[Vote]) -> Entry:
    seated = not all(vote.is_abstention for vote in group)
    labeled = any(vote.label is not None for vote in group)
    voters = " ".join(sorted({_mark(vote.annotator) for vote in group}))
    return Entry(
        "labeled" if labeled else "skipped" if seated else "abstained", voters, group[0].original
    )


def _mark(annotator: str) -> str:
    """Short, because PostgreSQL bounds the length of a key."""
    return hashlib.blake2b(annotator.encode(), digest_size=6).hexdigest()
