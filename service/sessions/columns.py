"""A session's dropped columns and guess columns, which are no features and are not shown."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.guesses.columns import check_columns
from sparseband.service.labeling.answers.readers import Reader, reader_of
from sparseband.service.labeling.schedules import schedule_refit
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.records import ReadyPool, session_and_pool
from sparseband.service.storage.sessions import (
    FeatureSpace,
    SessionRecord,
    forget_learner_state,
    update_session,
)
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import FEATURE_KINDS
from sparseband.wire.sessions import SessionChange


class Columns(NamedTuple):
    """By the names of the session's fields, and as the pool spells them."""

    dropped_columns: list[str]
    guess_columns: list[str]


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


def answer_columns(pool: ReadyPool, *readers: Reader | None) -> list[str]:
    """Those that hold answers, though they were imported as features."""
    read = {name for reader in readers if reader for name in reader.columns}
    return [c.name for c in pool.columns if c.name in read and c.kind in FEATURE_KINDS]


def check_change(
    context: Context, session_id: str, change: SessionChange
) -> tuple[Columns, Columns]:
    """The columns as they are, and as wanted. It may read the pool, so call it holding no lock."""
    session, pool = session_and_pool(context, session_id)
    dropped, guessing = present = _columns_of(session)
    if "dropped_columns" in change.model_fields_set:
        dropped = list(space_without(context, pool, change.dropped_columns).dropped)
    if "guess_columns" in change.model_fields_set:
        guessing = check_columns(
            context,
            pool,
            session.question,
            change.guess_columns,
            session.settings,
            session.labels_column,
        )
    answers = set(answer_columns(pool, reader_of(session, pool)))
    if answers - set(dropped):
        raise InputError(f"The tags are read from {listed(answers)}, so that must stay dropped.")
    space_without(context, pool, [*dropped, *guessing])
    return present, Columns(dropped, guessing)


def set_columns(
    db: sa.Connection, session: SessionRecord, checked_on: Columns, wanted: Columns
) -> SessionRecord:
    """They replace those from before. Published models keep the columns that they had."""
    present = _columns_of(session)
    if wanted == present:
        return session
    if checked_on != present:
        raise ConflictError("Someone else has just changed the columns. Look, and try again.")
    if not session.can_refit:
        raise ConflictError(
            "This strategy builds each epoch on the last, so its columns cannot change. Start a new"
            " session with `dropped_columns`, and with this one as `labels_session`."
        )
    forget_learner_state(db, session)
    session = update_session(db, session, **wanted._asdict(), giveaway=None)
    schedule_refit(db, session)
    return session


def _columns_of(session: SessionRecord) -> Columns:
    return Columns(session.dropped_columns, session.guess_columns)
