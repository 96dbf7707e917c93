"""When a fit is due. It is asked for in the transaction that makes it so."""

from collections.abc import Collection

import sqlalchemy as sa

from sparseband.service.jobs import queue as jobs
from sparseband.service.labeling.bands import current_draw
from sparseband.service.sessions.records import SessionRecord
from sparseband.service.storage.tables import models, queue

LABELS_PER_FIT = 10
GROWTH_PER_FIT = 0.02


def schedule_fit(
    db: sa.Connection, before: SessionRecord, after: SessionRecord, corrected: Collection[int] = ()
) -> None:
    just_finished = after.finish_reason is not None and before.finish_reason is None
    if after.quota is not None:
        due = _quota_is_due(db, after, just_finished, corrected)
    else:
        late_label = after.finish_reason is not None and after.labeled > before.labeled
        on_schedule = after.labeled >= next_fit_at(before.labeled)
        due = bool(corrected) or on_schedule or late_label or (just_finished and after.labeled > 0)
    if due:
        jobs.enqueue(db, "fit", after.key)


def next_fit_at(labeled: int) -> int:
    """The first count above this one in 10, 20, 30, …, where the step grows to 2% of the count."""
    count = 0
    while count <= labeled:
        count += LABELS_PER_FIT * max(1, int(GROWTH_PER_FIT * count) // LABELS_PER_FIT)
    return count


def _quota_is_due(
    db: sa.Connection, session: SessionRecord, just_finished: bool, corrected: Collection[int]
) -> bool:
    if corrected:
        _mark_changed_epochs(db, session, corrected)
    if session.ended:
        return False
    if jobs.pending(db, "fit", session.key):
        return bool(corrected)  # asking again makes a running fit start over with the new labels
    draw = current_draw(db, session)
    return not draw.waiting or (just_finished and bool(draw.labeled))


def _mark_changed_epochs(db: sa.Connection, session: SessionRecord, rows: Collection[int]) -> None:
    epochs = sa.select(queue.c.epoch).where(
        queue.c.session_key == session.key, queue.c.original.in_(rows)
    )
    changed = models.update().where(models.c.session_key == session.key, models.c.epoch.in_(epochs))
    db.execute(changed.values(labels_changed=True))
