"""When a session is fitted, and what it asks meanwhile."""

from collections.abc import Collection

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.labeling.schedules.continuous import FindingSchedule, Schedule
from sparseband.service.labeling.schedules.quotas import QuotaSchedule
from sparseband.service.outbox import announce_if_finished
from sparseband.service.storage.sessions import SessionRecord


def schedule_of(db: sa.Connection, session: SessionRecord) -> Schedule:
    if session.finds:
        return FindingSchedule(db, session)
    return (Schedule if session.can_refit else QuotaSchedule)(db, session)


def schedule_fit(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int] = ()
) -> None:
    """Ask for a fit, if one is due, in the transaction that makes it so. A finish is announced."""
    announce_if_finished(db, before, after)
    if schedule_of(db, after).note_change(before, corrected):
        jobs.request(db, "fit", after.key)


def schedule_refit(db: sa.Connection, session: SessionRecord) -> None:
    """Ask for a fit on the same labels, because something else that it rests on has changed."""
    if session.can_refit:
        jobs.request(db, "fit", session.key)
