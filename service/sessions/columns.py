"""Dropping columns from a session: its models do not read them, nor its labelers see them."""

from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.schedules import schedule_of, schedule_refit
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.schema import learner_states
from sparseband.service.storage.sessions import (
    FeatureSpace,
    SessionRecord,
    find_session,
    update_session,
)
from sparseband.tables.names import NameIndex


def space_without(context: Context, pool: ReadyPool, names: Sequence[str]) -> FeatureSpace:
    """Refuses names that are no columns, and dropping all that there is to learn from."""
    index = NameIndex(column.name for column in pool.columns)
    named = set(map(index.require, names))
    if any(column.kind == "id" and column.name in named for column in pool.columns):
        raise InputError("The column of ids cannot be dropped. It is no feature.")
    space = FeatureSpace(pool.key, pool.featurizer, tuple(sorted(named)))
    if named:
        load_featurizer(context, space)
    return space


def check_dropping(context: Context, session_id: str, names: Sequence[str]) -> list[str]:
    """The names as the pool spells them. It loads the featurizer, so call it holding no lock."""
    with context.database.read() as db:
        pool = ready_pool(context, db, find_session(db, session_id).pool_key)
    return list(space_without(context, pool, names).dropped)


def drop_columns(db: sa.Connection, session: SessionRecord, dropped: list[str]) -> SessionRecord:
    """They replace those dropped before. Published models keep the columns that they had."""
    if dropped == session.dropped_columns:
        return session
    if not schedule_of(session).CAN_REFIT:
        raise ConflictError(
            "This strategy builds each epoch on the last, so its columns cannot change. Start a new"
            " session with `dropped_columns`, and with this one as `labels_session`."
        )
    db.execute(learner_states.delete().where(learner_states.c.session_key == session.key))
    session = update_session(db, session, dropped_columns=dropped, giveaway=None)
    schedule_refit(db, session)
    return session
