"""Which rows an audit takes for new: it covers only those, or reports them apart."""

from datetime import UTC

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.records import NewRows, load_audits
from sparseband.service.pools.additions import additions_with_rows, find_addition
from sparseband.service.pools.records import stored_pool
from sparseband.service.storage.schema import additions, comparisons, versions
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.audits import NewAudit

AUDITS_CONSULTED = 5


def choose_new_rows(db: sa.Connection, session: SessionRecord, request: NewAudit) -> NewRows | None:
    grown = additions_with_rows(session.pool_key).order_by(additions.c.first_row)
    if request.since_addition:
        find_addition(db, session.pool_key, request.since_addition)
        named = sa.select(additions.c.key).where(additions.c.id == request.since_addition)
        grown = grown.where(additions.c.key >= named.scalar_subquery())
    elif request.since:
        moment = request.since.replace(tzinfo=request.since.tzinfo or UTC).timestamp()
        if moment <= stored_pool(db, session.pool_key).created_at:
            return None
        grown = grown.where(additions.c.created_at >= moment)
    else:
        return None if request.has_target else _not_yet_audited(db, session)
    if first := db.execute(grown.limit(1)).first():
        return NewRows(first.id, first.first_row, only=True)
    raise InputError("No rows have been added since then. GET /v1/pools/…/additions lists them.")


def _not_yet_audited(db: sa.Connection, session: SessionRecord) -> NewRows | None:
    """Those since the last audit with figures. Ordinary ones before an alarm would dilute it."""
    recent = reversed(load_audits(db, session)[-AUDITS_CONSULTED:])
    last = next((each for each in recent if load_answers(db, session, each).counted), None)
    alarms = sa.select(comparisons.c.first_row).filter_by(session_key=session.key, alarm=True)
    since = additions_with_rows(session.pool_key).where(
        additions.c.created_at > (last or session).created_at
    )
    in_order = since.order_by(additions.c.first_row.not_in(alarms), additions.c.first_row)
    if first := db.execute(in_order.limit(1)).first():
        return NewRows(first.id, first.first_row, only=False)
    return last.new_rows._replace(only=False) if last and last.new_rows else None


def are_new(db: sa.Connection, pool_key: int, new: NewRows, rows: Indices) -> NDArray[np.bool_]:
    """An edit stores a row again, which does not make it new."""
    edited = sa.select(versions.c.row).where(
        versions.c.pool_key == pool_key,
        versions.c.row >= new.first_row,
        versions.c.first_row < new.first_row,
    )
    return (rows >= new.first_row) & ~np.isin(rows, db.scalars(edited).all())
