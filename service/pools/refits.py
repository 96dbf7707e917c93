"""Fitting the featurizer again, once the rows have words that it lacks or lack some that it has."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer, rows_to_fit_on
from sparseband.features.refit import forgets, lacks_features, refit_featurizer
from sparseband.service.context import Context
from sparseband.service.pools.features import affordable_window_rows, load_featurizer
from sparseband.service.pools.items import fetch_blocks, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import retired_by
from sparseband.service.storage.schema import additions, featurizers, models, pools, sessions, votes
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.batch import Batch, concatenate


class Refit(NamedTuple):
    featurizer: Featurizer
    packed: bytes  # beforehand, since that is too slow to do under a lock
    window_rows: int


def refit_if_needed(
    context: Context, pool: ReadyPool, brought: range, retired: Collection[int]
) -> Refit | None:
    """It reads samples of fixed size, so the cost does not grow with the pool."""
    if not brought and not retired:
        return None
    old = load_featurizer(context, FeatureSpace(pool.key, pool.featurizer))
    newest: set[int] = set()
    if brought:
        with context.database.read() as db:
            seen = min(pool.featurizer, brought.start) or _imported_rows(db, pool, brought.start)
        newest = _some_of(context, pool, range(seen, pool.end), _favoured(pool)) or {brought.start}
        if lacks_features(old, pool.columns, _batch(context, pool, newest)):
            return refit(context, pool, old, newest)
    if not retired:
        return None
    try:
        new = refit(context, pool, old, newest)
    except InputError:  # the rows that are left are all alike
        return None
    if len(retired) > rows_to_fit_on(pool.columns):
        return new
    return new if forgets(old, new.featurizer, _batch(context, pool, retired)) else None


def refit(
    context: Context, pool: ReadyPool, old: Featurizer, newest: Collection[int] = ()
) -> Refit:
    size = rows_to_fit_on(pool.columns)
    with context.database.read() as db:
        labeled = list(db.scalars(_labeled_rows(pool)))
    # A uniform sample of a large pool would miss the new words, and those that labels rest on.
    rows = {*newest, *_some_of(context, pool, labeled, _favoured(pool))}
    rest = size if pool.rows <= size else size - len(rows)
    rows |= _some_of(context, pool, range(pool.end), rest * pool.end // pool.rows)
    sample = _batch(context, pool, rows)
    new = refit_featurizer(old, pool.columns, sample)
    return Refit(new, new.to_bytes(), affordable_window_rows(new, sample))


def store_refit(db: sa.Connection, pool: ReadyPool, new: Refit) -> ReadyPool:
    """The one that it replaces stays, since a session that is being created may have chosen it."""
    last = db.execute(sa.select(pools.c.featurizer).where(pools.c.key == pool.key)).scalar_one()
    revision = max(pool.end, last + 1)
    ours = sessions.c.pool_key == pool.key
    used = sa.union(
        sa.select(sessions.c.featurizer).where(ours),
        sa.select(models.c.featurizer).join(sessions).where(ours),
    )
    older = (featurizers.c.pool_key == pool.key) & (featurizers.c.revision < pool.featurizer)
    db.execute(featurizers.delete().where(older, featurizers.c.revision.not_in(used)))
    db.execute(
        featurizers.insert().values(pool_key=pool.key, revision=revision, content=new.packed)
    )
    changes = {
        "featurizer": revision,
        "dimension": new.featurizer.dimension,
        "window_rows": new.window_rows,
    }
    db.execute(pools.update().where(pools.c.key == pool.key).values(changes))
    return replace(pool, featurizer=revision)


def _favoured(pool: ReadyPool) -> int:
    """How many of the newest rows a sample takes, and as many of the labeled."""
    return rows_to_fit_on(pool.columns) // 4


def _some_of(context: Context, pool: ReadyPool, rows: range | list[int], most: int) -> set[int]:
    chosen = np.random.default_rng(pool.end).choice(len(rows), min(most, len(rows)), replace=False)
    with context.database.read() as db:
        return {rows[n] for n in chosen} - set(db.scalars(retired_by(pool.key, pool.revision)))


def _imported_rows(db: sa.Connection, pool: ReadyPool, first_new_row: int) -> int:
    added = sa.select(sa.func.sum(additions.c.outcome["added"].as_integer()))
    return first_new_row - (db.scalar(added.where(additions.c.pool_key == pool.key)) or 0)


def _labeled_rows(pool: ReadyPool) -> sa.Select[int]:
    labeled = sa.select(votes.c.original).join(sessions).where(votes.c.label.is_not(None))
    return labeled.where(sessions.c.pool_key == pool.key).distinct().order_by(votes.c.original)


def _batch(context: Context, pool: ReadyPool, rows: Collection[int]) -> Batch:
    return concatenate(
        [to_batch(pool, block) for block in fetch_blocks(context.database, pool, rows)]
    )
