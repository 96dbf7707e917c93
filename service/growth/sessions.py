"""Bringing a pool's sessions up to its new size."""

import sqlalchemy as sa

from sparseband.service.labeling.schedules import schedule_of, schedule_refit
from sparseband.service.storage.schema import learner_states, sessions
from sparseband.service.storage.sessions import session_by_key, update_session


def follow_pool(db: sa.Connection, pool_key: int, distinct_rows: int, featurizer: int) -> None:
    """The caller holds the pool's lock. A session that had run out of rows goes on."""
    visible = sa.select(sessions.c.key).where(
        sessions.c.pool_key == pool_key, sessions.c.id.is_not(None)
    )
    for key in db.scalars(visible.order_by(sessions.c.key)).all():
        follow(db, key, distinct_rows, featurizer)


def follow(db: sa.Connection, session_key: int, distinct_rows: int, featurizer: int) -> None:
    session = session_by_key(db, session_key, lock=True)
    changes = {"distinct_rows": distinct_rows}
    # Epochs that are never refitted build on each other's weights, so they keep their features.
    if featurizer != session.featurizer and schedule_of(session).CAN_REFIT:
        changes["featurizer"] = featurizer
        db.execute(learner_states.delete().where(learner_states.c.session_key == session.key))
    if (changed := update_session(db, session, **changes)) != session:
        schedule_refit(db, changed)
