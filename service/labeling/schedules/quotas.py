"""Quota epochs, as in the paper: each asks a fixed number of rows, and is fitted once on those."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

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
from sparseband.service.labeling.schedules.continuous import Askable, Schedule
from sparseband.service.labeling.state import leases
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.queue import IN_EPOCH, this_epoch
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


class QuotaSchedule(Schedule):
    def note_change(self, before: SessionRecord, corrected: Collection[int]) -> bool:
        key = self.session.key
        if corrected:
            learned = sa.select(queue.c.epoch).where(
                queue.c.session_key == key, queue.c.original.in_(corrected)
            )
            changed = models.update().where(
                models.c.session_key == key, models.c.epoch.in_(learned)
            )
            self.db.execute(changed.values(labels_changed=True))
        # Asking again makes a running fit start over, which only a correction calls for.
        return bool(corrected) if jobs.pending(self.db, "fit", key) else self.can_fit()

    def rows_to_ask(self, asker: Asker, live: Sequence[Lease]) -> Askable:
        # Rows outside the quota matter only when their missing votes hold up the finish.
        others = half_voted(self.db, self.session, asker) if self.session.budget_spent else ()
        head = self._in_head(_FIRST_WAITING, asker.annotator, asker.most)
        if len(head) > len(live):  # so no replacement is due yet, and nothing need be counted
            return chain(self._head_then_replacements(head), others), live
        waiting = self._quota().waiting
        # A lease outlives its use when, say, a skip is undone.
        needless = {lease for lease in live if lease.in_band and lease.original not in waiting}
        leases.end(self.db, self.session, list(needless))
        rows = [Candidate(row, True, cast) for row, cast in waiting.items()]
        return chain(rows, others), [lease for lease in live if lease not in needless]

    def awaited_fit(self) -> str | None:
        if job := jobs.pending(self.db, "fit", self.session.key):
            return job.error or "This epoch's quota is full and its fit is running. Ask again."
        return None

    def can_fit(self) -> bool:
        """The quota is met, or the budget has cut it short. One budget does that only once."""
        session = self.session
        if session.ended or (
            not session.finish_reason and self._in_head(_LAST_WAITING, _NOBODY, 1)
        ):
            return False
        quota = self._quota()
        if not quota.waiting:
            return bool(quota.labeled) or session.epoch > 0
        newly_spent = session.budget is not None and session.labeled_at_fit < session.budget
        return newly_spent and session.finish_reason is not None and bool(quota.labeled)

    def quota_labels(self) -> list[Vote]:
        return self._quota().labeled

    def end_fit(self, claim: Claim, closed: bool, seconds: float) -> None:
        # The next band may hold nothing but rows that are labeled already.
        jobs.end(self.db, claim, again=closed and self.can_fit())

    def _in_head(self, query: sa.Executable, who: str, most: int) -> list[int]:
        """Rows that wait for a vote, and that this annotator has not answered."""
        session = self.session
        head = {"epoch": session.epoch, "quota": session.quota, "seats": session.seats}
        return list(
            self.db.scalars(query, parameters_of(session) | head | {"who": who, "most": most})
        )

    def _head_then_replacements(self, head: Sequence[int]) -> Iterator[Candidate]:
        groups = by_original(load_votes(self.db, self.session.key, head))
        yield from (Candidate(row, True, groups[row]) for row in head)
        yield from (Candidate(row, True, cast) for row, cast in self._quota().waiting.items())

    def _quota(self) -> _Quota:
        db, session, quota, start = self.db, self.session, _Quota([], {}), 0
        assert session.quota is not None
        in_order = sa.select(queue.c.original, is_askable(queue.c.original)).order_by(
            queue.c.position
        )
        while missing := min(session.quota - len(quota.labeled) - len(quota.waiting), MOST_BATCH):
            following = this_epoch(session), queue.c.position.between(start, start + missing - 1)
            if not (queued := db.execute(in_order.where(*following), parameters_of(session)).all()):
                break
            rows = [row for row, askable in queued if askable]
            start += missing
            groups = by_original(load_votes(db, session.key, rows))
            for row in rows:
                # A program that labels alone must be able to fill the quota, though it abstains.
                asked = len({vote.annotator for vote in groups[row]})
                if asked < session.seats and free_seats(groups[row], session.seats):
                    quota.waiting[row] = groups[row]
                elif vote := decide(for_training(groups[row])):  # else a replacement is asked
                    quota.labeled.append(vote)
        return quota
