"""What the API shows of drift. It names words and rows, so it is for admins."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.records import NewRows, load_audits
from sparseband.service.audits.views import parts_of
from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.additions import additions_with_rows
from sparseband.service.storage.schema import additions, comparisons, sessions
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.drift import AuditedRows, Drift, DriftEntry, DriftPage

_SHOWN = [column for column in comparisons.c if column.name != "strangest"]


def describe(session_id: str, record: Mapping[Any, Any]) -> Drift:
    return Drift.model_validate({"session_id": session_id, **record, **record["details"]})


def drift_of(db: sa.Connection, addition_id: str) -> list[Drift]:
    """For each session on its pool."""
    found = (
        sa.select(sessions.c.id, *_SHOWN)
        .join_from(sessions, comparisons)
        .join(additions, additions.c.pool_key == sessions.c.pool_key)
        .where(additions.c.id == addition_id, additions.c.first_row == comparisons.c.first_row)
        .where(sessions.c.id.is_not(None), additions.c.outcome["added"].as_integer() > 0)
    )
    return [describe(each.id, each._mapping) for each in db.execute(found.order_by(sessions.c.key))]


def list_drift(context: Context, session_id: str, paging: Paging) -> DriftPage:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        grown = additions_with_rows(session.pool_key).where(
            additions.c.created_at >= session.created_at
        )
        page, cursor = paging.fetch(db, grown, additions.c.key, newest_first=True)
        starts = [addition.first_row for addition in page]
        made = sa.select(*_SHOWN).where(
            comparisons.c.session_key == session.key, comparisons.c.first_row.in_(starts)
        )
        drifts = {each.first_row: describe(session.id, each._mapping) for each in db.execute(made)}
        audited = _audited(db, session, starts)
    entries = [
        DriftEntry(
            addition_id=addition.id,
            name=addition.name,
            created_at=addition.created_at,
            added=addition.outcome["added"],
            drift=drifts.get(addition.first_row),
            audits=[figures for new, figures in audited if new.covers(addition.first_row)],
        )
        for addition in page
    ]
    return DriftPage(additions=entries, next_cursor=cursor)


def _audited(
    db: sa.Connection, session: SessionRecord, rows: list[int]
) -> list[tuple[NewRows, AuditedRows]]:
    found = []
    for audit in load_audits(db, session):
        if not (audit.new_rows and any(map(audit.new_rows.covers, rows))):
            continue
        part = parts_of(load_answers(db, session, audit)).get("new_rows")
        if part and part.accuracy:
            figures = AuditedRows(
                **part.model_dump(),
                audit_id=audit.id,
                model_id=audit.model_id,
                labels_used=audit.labels_used,
                since_addition=audit.new_rows.addition_id,
            )
            found.append((audit.new_rows, figures))
    return found
