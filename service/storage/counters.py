"""Totals over all sessions there have been. Prometheus takes a fall for a restart."""

from collections import Counter

import sqlalchemy as sa

from sparseband.service.storage.schema import comparisons, models, retired_counts, sessions
from sparseband.service.storage.statements import upsert

FIT_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60)


def totals(db: sa.Connection) -> Counter[str]:
    """Give it a snapshot, or a session that is being deleted may count twice."""
    counts = _count(db, sessions.c.id.is_not(None))
    counts.update({row.name: row.value for row in db.execute(retired_counts.select())})
    return counts


def retire(db: sa.Connection, session_key: int) -> None:
    """Call this in the transaction that hides the session."""
    for name, value in _count(db, sessions.c.key == session_key).items():
        added = {"value": retired_counts.c.value + value}
        count = upsert(db, retired_counts).values(name=name, value=value)
        db.execute(count.on_conflict_do_update(index_elements=["name"], set_=added))


def _count(db: sa.Connection, which: sa.ColumnElement[bool]) -> Counter[str]:
    seconds = models.c.fit_seconds
    within = (sa.func.count().filter(seconds <= bound).label(str(bound)) for bound in FIT_BUCKETS)
    fits = sa.select(sa.func.sum(seconds).label("seconds"), sa.func.count().label("+Inf"), *within)
    answers = sa.select(sa.func.sum(sessions.c.last_event).label("answers"))
    alarms = sa.select(sa.func.count().label("alarms")).where(comparisons.c.alarm)
    found = {
        **db.execute(alarms.join_from(comparisons, sessions).where(which)).one()._asdict(),
        **db.execute(fits.join_from(models, sessions).where(which)).one()._asdict(),
        **db.execute(answers.where(which)).one()._asdict(),
    }
    return Counter({name: value or 0 for name, value in found.items()})
