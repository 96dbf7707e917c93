"""Which votes answer an audit, and so which of its rows still wait.

An audit measures against people. A model agrees with the program or the column that it learned
from, so their labels count only where they were given for that very audit. So does a label that a
person gave with a guess in view, whether or not they took the guess: asking again only where they
agreed would be a bias of its own.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import sqlalchemy as sa

from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.provenance import given_by
from sparseband.service.labeling.state.votes import VOTES, Vote, by_original
from sparseband.service.storage.schema import audit_draws, audit_replies, audits, votes
from sparseband.service.storage.sessions import SessionRecord

_AUDIT = sa.bindparam("audit", type_=sa.Integer)
_ANSWERS_AUDIT = (given_by(votes, "person") & ~votes.c.prompted) | sa.exists().where(
    audit_replies.c.audit_key == _AUDIT,
    audit_replies.c.original == votes.c.original,
    audit_replies.c.annotator == votes.c.annotator,
).correlate(votes)
_IS_NO_ABSTENTION = votes.c.label.is_not(None) | ~given_by(votes, "program")
_ANSWERS = VOTES.where(votes.c.original.in_(sa.bindparam("originals")), _ANSWERS_AUDIT)

# Each distinct row among an audit's first draws, with its answers.
_DRAWN = (
    sa.select(audit_draws.c.original)
    .join(audits)
    .outerjoin(
        votes,
        (votes.c.session_key == audits.c.session_key)
        & (votes.c.original == audit_draws.c.original)
        & _ANSWERS_AUDIT,
    )
    .where(audit_draws.c.audit_key == _AUDIT, audit_draws.c.kept.is_(None))
    .where(
        audit_draws.c.position
        < sa.func.coalesce(sa.bindparam("count", type_=sa.Integer), audits.c.size)
    )
    .group_by(audit_draws.c.original)
)
_FIRST_DRAWN = sa.func.min(audit_draws.c.position)


def _lacks(answers: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """A row that training started counts as it stands: the audit cannot ask for its other votes."""
    seated = sa.func.count(votes.c.annotator.distinct()).filter(answers)
    settling = sa.func.count().filter(answers & (votes.c.final | ~votes.c.audit))
    return (seated < sa.bindparam("seats")) & (settling == 0)


_WAITS = _lacks(votes.c.annotator.is_not(None))
_WAITING = _DRAWN.having(_WAITS).order_by(_FIRST_DRAWN)
_ASKABLE = (
    _DRAWN.having(_lacks(_IS_NO_ABSTENTION))
    .having(sa.func.count().filter(votes.c.annotator == sa.bindparam("annotator")) == 0)
    .order_by(_WAITS.desc(), _FIRST_DRAWN)
)


def audit_votes(
    db: sa.Connection, session: SessionRecord, audit_key: int | None, originals: Collection[int]
) -> defaultdict[int, list[Vote]]:
    query = {"session": session.key, "audit": audit_key, "originals": list(originals)}
    return by_original(Vote(*vote) for vote in db.execute(_ANSWERS, query))


def waiting_rows(
    db: sa.Connection, session: SessionRecord, audit_key: int | None, count: int | None = None
) -> list[int]:
    """In the order drawn: among the draws in force or, to look ahead, the first `count`."""
    return list(db.scalars(_WAITING, _parameters(session, audit_key, count)))


def shown_with_guesses(
    db: sa.Connection, session: SessionRecord, originals: Iterable[int]
) -> set[int]:
    """Not those that an audit waits for, since a person's label answers it however it was asked."""
    if not (session.show_guesses and session.guess_columns):
        return set()
    return set(originals).difference(waiting_rows(db, session, session.open_audit))


def held_and_waiting(db: sa.Connection, session: SessionRecord) -> int:
    """How many rows cancelling the open audit would give back to training."""
    return len(held_among(db, session, waiting_rows(db, session, session.open_audit)))


def askable_rows(
    db: sa.Connection, session: SessionRecord, annotator: str, most: int
) -> Iterator[tuple[int, list[Vote]]]:
    """The open audit's waiting rows, and then those on which other programs have abstained.

    Each comes with the votes that take a seat.
    """
    query = _parameters(session, session.open_audit) | {"annotator": annotator}
    rows = db.scalars(_ASKABLE.limit(most), query).all()
    groups = audit_votes(db, session, session.open_audit, rows)
    for row in rows:
        yield row, [vote for vote in groups[row] if vote.label or vote.giver != "program"]


def _parameters(
    session: SessionRecord, audit_key: int | None, count: int | None = None
) -> dict[str, Any]:
    return {"audit": audit_key, "count": count, "seats": session.seats}
