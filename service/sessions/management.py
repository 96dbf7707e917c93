"""Showing, changing and deleting sessions."""

from collections.abc import Collection
from datetime import UTC, datetime

import sqlalchemy as sa

from sparseband.service import jobs, staging
from sparseband.service.access.invitations import withdraw_invitations
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.labeling.review.edited import count_edited
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.paging import Paging
from sparseband.service.sessions.columns import Columns, check_change, set_columns
from sparseband.service.storage.counters import retire
from sparseband.service.storage.schema import pools, sessions
from sparseband.service.storage.sessions import (
    SessionRecord,
    find_session,
    learner_settings,
    lock_session,
    update_session,
)
from sparseband.wire.sessions import (
    ClassChange,
    Giveaway,
    Plan,
    Seeding,
    SessionChange,
    SessionInfo,
    SessionPage,
)


def show_session(context: Context, session_id: str) -> SessionInfo:
    with context.database.snapshot() as db:
        return _describe(db, find_session(db, session_id))


def list_sessions(context: Context, only: Collection[str] | None, paging: Paging) -> SessionPage:
    visible = sessions.c.id.is_not(None) if only is None else sessions.c.id.in_(only)
    with context.database.snapshot() as db:
        query = sa.select(sessions).where(visible)
        page, cursor = paging.fetch(db, query, sessions.c.key, newest_first=True)
        found = [_describe(db, SessionRecord(**session._mapping)) for session in page]
    return SessionPage(sessions=found, next_cursor=cursor)


def seen_by(caller: Caller, session: SessionInfo) -> SessionInfo:
    """The stray values of a label column are cells of rows, which only an admin sees."""
    if session.seeding and caller.role != "admin":
        session.seeding.odd_values, session.seeding.notes = {}, []
    if caller.is_blind(session.votes):  # a count that fell would give a vote away
        session.labeled, session.tied = session.labeled + (session.tied or 0), None
    return session


def change_session(context: Context, session_id: str, change: SessionChange) -> SessionInfo:
    changes = change.model_dump(exclude_unset=True, exclude=None if change.name else {"name"})
    of_columns = [changes.pop(field) for field in Columns._fields if field in changes]
    columns = check_change(context, session_id, change) if of_columns else None
    with context.database.write() as db:
        before = lock_session(db, session_id)
        if columns:
            before = set_columns(db, before, *columns)
        given = {before.question.named(name): text for name, text in change.descriptions.items()}
        changes["descriptions"] = {
            name: text for name, text in (before.descriptions | given).items() if text
        }
        after = update_session(db, before, **changes)
        schedule_fit(db, before, after)
        if after.descriptions != before.descriptions:
            schedule_refit(db, after)
        return _describe(db, after)


def delete_session(context: Context, session_id: str) -> None:
    context.database.make_room()
    with context.database.write() as db:
        session = lock_session(db, session_id)
        retire(db, session.key)
        withdraw_invitations(db, session.id)
        staging.SESSIONS.discard(db, session.key)
        jobs.cancel(db, "fit", session.key)
        jobs.cancel(db, "scan", session.key)
        jobs.cancel(db, "rank", session.key)
        jobs.cancel(db, "audit", session.key)


def _describe(db: sa.Connection, session: SessionRecord) -> SessionInfo:
    fit = jobs.pending(db, "fit", session.key)
    quotas = session.plan
    return SessionInfo(
        **session.settings | {"epsilon": learner_settings(session.settings).epsilon},
        id=session.id,
        name=session.name,
        pool_id=db.execute(
            sa.select(pools.c.id).where(pools.c.key == session.pool_key)
        ).scalar_one(),
        classes=session.classes,
        tags=session.classes if session.tags else [],
        descriptions=session.descriptions,
        instructions=session.instructions,
        class_changes=[ClassChange(**change) for change in session.class_changes],
        budget=session.budget,
        votes=session.seats,
        status="finished" if session.finish_reason else "labeling",
        reason=session.finish_reason or session.band_reason,
        epoch=session.epoch,
        band=session.half_width,
        labeled=session.labeled - session.tied,
        tied=session.tied,
        skipped=session.skipped,
        abstained=session.abstained,
        distinct_rows=session.distinct_rows,
        pool_revision=session.pool_revision,
        edited=count_edited(db, session),
        labels_column=session.labels_column,
        plan=Plan(epochs=len(quotas), quotas=quotas, labels=sum(quotas)) if quotas else None,
        seeding=Seeding(**session.seeding) if session.seeding else None,
        fit_due=fit is not None,
        fit_progress=fit.progress if fit else None,
        fit_error=fit.error if fit else None,
        warning=session.warning,
        dropped_columns=session.dropped_columns,
        guess_columns=session.guess_columns,
        show_guesses=session.show_guesses,
        giveaway=Giveaway(**session.giveaway) if session.giveaway else None,
        created_at=datetime.fromtimestamp(session.created_at, UTC),
    )
