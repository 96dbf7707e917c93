"""When a session is fitted, and what it asks meanwhile. Each schedule is one module."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.jobs import Claim
from sparseband.service.labeling.candidates.training import Asker, Candidate
from sparseband.service.labeling.schedules import continuous, finding, quotas
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.outbox import announce_if_finished
from sparseband.service.storage.sessions import SessionRecord


class Schedule(Protocol):
    ASKS_ONLY_ITS_BAND: bool
    CAN_REFIT: bool  # so that a fit whose labels were corrected as it ran may still be published

    def note_change(
        self,
        db: sa.Connection,
        before: SessionRecord,
        after: SessionRecord,
        corrected: Collection[int],
    ) -> bool:
        """Take in a change to the session or its labels. Says whether it calls for a fit."""

    def rows_to_ask(
        self, db: sa.Connection, session: SessionRecord, asker: Asker, live: Sequence[Lease]
    ) -> tuple[Iterable[Candidate], Sequence[Lease]]:
        """The candidates, best first, and those of the live leases that still stand."""

    def note_offer(
        self, db: sa.Connection, session: SessionRecord, offered: Sequence[Candidate]
    ) -> None:
        """Take in that these of its candidates were just handed out."""

    def awaited_fit(self, db: sa.Connection, session: SessionRecord) -> str | None:
        """What to tell a labeler who can be given nothing until a fit ends."""

    def can_fit(self, db: sa.Connection, session: SessionRecord) -> bool:
        """Whether a fit that was asked for is still called for."""

    def quota_labels(self, db: sa.Connection, session: SessionRecord) -> list[Vote] | None:
        """The labels that fill this epoch's quota, if it has one."""

    def close_epoch(
        self, db: sa.Connection, session: SessionRecord, quota_labels: Sequence[Vote]
    ) -> None:
        """Clear the queue of an epoch whose model is being published."""

    def end_fit(
        self, db: sa.Connection, claim: Claim, session: SessionRecord, closed: bool, seconds: float
    ) -> None:
        """End the job of a fit that took this long, and that did or did not close its epoch."""


def schedule_of(session: SessionRecord) -> Schedule:
    if session.finds:
        return finding
    if session.quota is None:
        return continuous
    return quotas


def schedule_fit(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int] = ()
) -> None:
    """Ask for a fit, if one is due, in the transaction that makes it so. A finish is announced."""
    announce_if_finished(db, before, after)
    if schedule_of(after).note_change(db, before, after, corrected):
        jobs.request(db, "fit", after.key)


def schedule_refit(db: sa.Connection, session: SessionRecord) -> None:
    """Ask for a fit on the same labels, because something else that it rests on has changed."""
    if schedule_of(session).CAN_REFIT:
        jobs.request(db, "fit", session.key)
