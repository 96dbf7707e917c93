"""Quota epochs, as in the paper: each asks a fixed number of rows, and is fitted once on those."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.jobs import Claim
from sparseband.service.labeling.candidates.training import (
    Asker,
    Candidate,
    half_voted,
    is_askable,
    parameters_of,
)
from sparseband.service.labeling.state import leases
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.queue import IN_EPOCH, replace_queue, this_epoch
from sparseband.service.labeling.state.votes import (
    Vote,
    by_original,
    decide,
    for_training,
    free_seats,
    load_votes,
)
from sparseband.service.storage.schema import models, queue, votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.common import MOST_BATCH

ASKS_ONLY_ITS_BAND = True
CAN_REFIT = False


@dataclass(frozen=True)
class _Quota:
    """The rows that count toward it: the first in the queue that were not set aside."""

    labeled: list[Vote]
    waiting: dict[int, list[Vote]]  # in order, each with the votes that it has so far


_NOBODY = ""  # no annotator has this name
# It passes over the rare row that one annotator answered twice, on duplicates. `_quota` finds that.
_SEAT_FOR_ANNOTATOR = ~(
    sa.select(votes.c.original)
    .where(votes.c.session_key == sa.bindparam("session"), votes.c.original == queue.c.original)
    .group_by(votes.c.original)
    .having(
        (sa.func.count() >= sa.bindparam("seats"))
        | (sa.func.count().filter(votes.c.final | (votes.c.annotator == sa.bindparam("who"))) > 0)
    )
    .exists()
)
# The head of the queue is as long as the quota, so its rows count whatever happens to the others.
_WAITING = (
    sa.select(queue.c.original)
    .where(IN_EPOCH, queue.c.position < sa.bindparam("quota"))
    .where(_SEAT_FOR_ANNOTATOR, is_askable(queue.c.original))
    .limit(sa.bindparam("most", type_=sa.Integer))
)
_FIRST_WAITING = _WAITING.order_by(queue.c.position)
_LAST_WAITING = _WAITING.order_by(queue.c.position.desc())


def note_change(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int]
) -> bool:
    if corrected:
        _mark_changed_epochs(db, after, corrected)
    # Asking again makes a running fit start over, which only a correction calls for.
    return bool(corrected) if jobs.pending(db, "fit", after.key) else can_fit(db, after)


def rows_to_ask(
    db: sa.Connection, session: SessionRecord, asker: Asker, live: Sequence[Lease]
) -> tuple[Iterable[Candidate], Sequence[Lease]]:
    # Rows outside the quota matter only when their missing votes hold up the finish.
    others = half_voted(db, session, asker) if session.budget_spent else ()
    head = _in_head(db, session, _FIRST_WAITING, asker.annotator, asker.most)
    if len(head) > len(live):  # so no replacement is due yet, and nothing need be counted
        return itertools.chain(_head_then_replacements(db, session, head), others), live
    waiting = _quota(db, session).waiting
    # A lease outlives its use when, say, a skip is undone.
    needless = {lease for lease in live if lease.in_band and lease.original not in waiting}
    leases.end(db, session, list(needless))
    rows = [Candidate(row, True, cast) for row, cast in waiting.items()]
    return itertools.chain(rows, others), [lease for lease in live if lease not in needless]


def note_offer(db: sa.Connection, session: SessionRecord, offered: Sequence[Candidate]) -> None:
    pass


def awaited_fit(db: sa.Connection, session: SessionRecord) -> str | None:
    if job := jobs.pending(db, "fit", session.key):
        return job.error or "This epoch's quota is full and its fit is running. Ask again."
    return None


def can_fit(db: sa.Connection, session: SessionRecord) -> bool:
    """The quota is met, or the budget has cut it short. One budget does that only once."""
    if session.ended:
        return False
    if not session.finish_reason and _in_head(db, session, _LAST_WAITING, _NOBODY, 1):
        return False
    quota = _quota(db, session)
    if not quota.waiting:
        return bool(quota.labeled) or session.epoch > 0
    newly_spent = session.budget is not None and session.labeled_at_fit < session.budget
    return newly_spent and session.finish_reason is not None and bool(quota.labeled)


def quota_labels(db: sa.Connection, session: SessionRecord) -> list[Vote] | None:
    return _quota(db, session).labeled


def close_epoch(db: sa.Connection, session: SessionRecord, quota_labels: Sequence[Vote]) -> None:
    """Keep the rows that it learned from, which a correction looks up."""
    replace_queue(db, session, [vote.original for vote in quota_labels], len(quota_labels))


def end_fit(
    db: sa.Connection, claim: Claim, session: SessionRecord, closed: bool, seconds: float
) -> None:
    # The next band may hold nothing but rows that are labeled already.
    jobs.end(db, claim, again=closed and can_fit(db, session))


def _in_head(
    db: sa.Connection, session: SessionRecord, query: sa.Executable, who: str, most: int
) -> list[int]:
    """Rows that wait for a vote, and that this annotator has not answered."""
    head = parameters_of(session) | {"epoch": session.epoch, "quota": session.quota}
    return list(db.scalars(query, head | {"seats": session.seats, "who": who, "most": most}))


def _head_then_replacements(
    db: sa.Connection, session: SessionRecord, head: Sequence[int]
) -> Iterator[Candidate]:
    groups = by_original(load_votes(db, session.key, head))
    yield from (Candidate(row, True, groups[row]) for row in head)
    yield from (Candidate(row, True, cast) for row, cast in _quota(db, session).waiting.items())


def _quota(db: sa.Connection, session: SessionRecord) -> _Quota:
    assert session.quota is not None
    quota, start = _Quota([], {}), 0
    while missing := min(session.quota - len(quota.labeled) - len(quota.waiting), MOST_BATCH):
        following = sa.select(queue.c.original, is_askable(queue.c.original)).where(
            this_epoch(session), queue.c.position.between(start, start + missing - 1)
        )
        if not (
            queued := db.execute(following.order_by(queue.c.position), parameters_of(session)).all()
        ):
            break
        rows = [row for row, askable in queued if askable]
        start += missing
        groups = by_original(load_votes(db, session.key, rows))
        for row in rows:
            # A program that labels alone must be able to fill the quota, though it abstains.
            asked = len({vote.annotator for vote in groups[row]})
            if asked < session.seats and free_seats(groups[row], session.seats):
                quota.waiting[row] = groups[row]
            elif vote := decide(for_training(groups[row])):  # else it makes way for a replacement
                quota.labeled.append(vote)
    return quota


def _mark_changed_epochs(db: sa.Connection, session: SessionRecord, rows: Collection[int]) -> None:
    epochs = sa.select(queue.c.epoch).where(
        queue.c.session_key == session.key, queue.c.original.in_(rows)
    )
    changed = models.update().where(models.c.session_key == session.key, models.c.epoch.in_(epochs))
    db.execute(changed.values(labels_changed=True))
