"""Continuous refits: each fit uses all labels so far, and nobody ever waits for one."""

import itertools
from collections.abc import Collection, Iterable, Sequence

import sqlalchemy as sa

from sparseband.learner import refits
from sparseband.service import jobs
from sparseband.service.jobs import Claim
from sparseband.service.labeling.candidates.training import Asker, Candidate, from_queue, half_voted
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.queue import replace_queue
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.storage.sessions import SessionRecord

ASKS_ONLY_ITS_BAND = False
CAN_REFIT = True

# Where labels outrun fits, back-to-back fits would take a whole core from those who label.
REST_PER_FIT_SECOND = 3
LONGEST_REST = 0.75


def note_change(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int]
) -> bool:
    finished = after.finish_reason is not None and after.labeled > 0
    last_labels = finished and (before.finish_reason is None or after.labeled > before.labeled)
    new_class = after.classes_met != before.classes_met
    return last_labels or refits.is_due(
        before.labeled + before.tied,
        after.labeled + after.tied,
        new_class=new_class,
        corrected=bool(corrected),
    )


def rows_to_ask(
    db: sa.Connection, session: SessionRecord, asker: Asker, live: Sequence[Lease]
) -> tuple[Iterable[Candidate], Sequence[Lease]]:
    return itertools.chain(half_voted(db, session, asker), from_queue(db, session, asker)), live


def note_offer(db: sa.Connection, session: SessionRecord, offered: Sequence[Candidate]) -> None:
    pass


def awaited_fit(db: sa.Connection, session: SessionRecord) -> str | None:
    return None


def can_fit(db: sa.Connection, session: SessionRecord) -> bool:
    return True


def quota_labels(db: sa.Connection, session: SessionRecord) -> list[Vote] | None:
    return None


def close_epoch(db: sa.Connection, session: SessionRecord, quota_labels: Sequence[Vote]) -> None:
    replace_queue(db, session, [], inside=0)


def end_fit(
    db: sa.Connection, claim: Claim, session: SessionRecord, closed: bool, seconds: float
) -> None:
    jobs.finish(db, claim, rest=min(REST_PER_FIT_SECOND * seconds, LONGEST_REST))
