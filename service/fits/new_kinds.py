"""Sending the questions to the new kinds of row, after an addition has raised an alarm."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from sparseband.learner.contract import Outcome
from sparseband.learner.novelty.questions import AnyTask, narrowed
from sparseband.service.context import Context
from sparseband.service.labeling.schedules import schedule_refit
from sparseband.service.labeling.state.queue import replace_queue
from sparseband.service.pools.features import StoredPool
from sparseband.service.storage.schema import comparisons
from sparseband.service.storage.sessions import SessionRecord

NEW_KINDS = "Rows were added that differ from the earlier ones. Those are asked about first."
ALARMS_HEEDED = 5  # the newest
FIRST_QUEUE = 300


def ask_first(db: sa.Connection, session: SessionRecord, rows: Sequence[int]) -> None:
    """In this order, until the fit that chooses among them. The caller holds the session's lock."""
    if _is_steered(session):
        replace_queue(db, session, rows[:FIRST_QUEUE], inside=0)
        schedule_refit(db, session)


def close_toward_new_kinds(
    context: Context,
    session: SessionRecord,
    pool: StoredPool,
    task: AnyTask,
    close: Callable[[AnyTask], Outcome],
) -> tuple[Outcome, bool]:
    """Also says whether the band is among them."""
    groups = []
    if session.pool_revision and _is_steered(session):
        alarms = sa.select(comparisons.c.strangest).filter_by(session_key=session.key, alarm=True)
        with context.database.read() as db:
            newest = db.scalars(
                alarms.order_by(comparisons.c.first_row.desc()).limit(ALARMS_HEEDED)
            )
            groups = [pool.numbers_among(rows) for rows in newest]
    focused = narrowed(task, groups)
    outcome = close(focused or task)
    if focused and outcome.band and not outcome.band.reason:
        return replace(outcome, band=replace(outcome.band, reason=NEW_KINDS)), True
    return outcome, False


def _is_steered(session: SessionRecord) -> bool:
    """The others' guarantees rest on their own way of drawing rows."""
    return session.can_refit and not session.finds and session.settings["strategy"] != "random"
