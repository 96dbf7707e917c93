"""Showing, changing and deleting sessions."""

from collections.abc import Collection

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
from sparseband.wire.sessions import Plan, SessionChange, SessionInfo, SessionPage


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
        for kind in ("fit", "scan", "rank", "audit"):
            jobs.cancel(db, kind, session.key)


def _describe(db: sa.Connection, session: SessionRecord) -> SessionInfo:
    fit, quotas = jobs.pending(db, "fit", session.key), session.plan
    derived = {
        "epsilon": learner_settings(session.settings).epsilon,
        "pool_id": db.scalar(sa.select(pools.c.id).where(pools.c.key == session.pool_key)),
        "tags": session.classes if session.tags else [],
        "votes": session.seats,
        "status": "finished" if session.finish_reason else "labeling",
        "reason": session.finish_reason or session.band_reason,
        "band": session.half_width,
        "labeled": session.labeled - session.tied,
        "edited": count_edited(db, session),
        "plan": Plan(epochs=len(quotas), quotas=quotas, labels=sum(quotas)) if quotas else None,
        "fit_due": fit is not None,
        "fit_progress": fit and fit.progress,
        "fit_error": fit and fit.error,
    }
    return SessionInfo.model_validate(vars(session) | session.settings | derived)
