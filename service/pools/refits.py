"""Fitting the featurizer again, once the rows have words that it lacks or lack some that it has."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer, rows_to_fit_on
from sparseband.features.refit import forgets, lacks_features, refit_featurizer
from sparseband.features.text import TextEncoder
from sparseband.service.context import Context
from sparseband.service.pools.features import affordable_window_rows, load_featurizer
from sparseband.service.pools.items import fetch_batch
from sparseband.service.pools.records import ReadyPool, stored_pool, update_pool
from sparseband.service.pools.versions import retired_by
from sparseband.service.storage.schema import additions, featurizers, models, sessions, votes
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.batch import Batch


class Refit(NamedTuple):
    featurizer: Featurizer
    packed: bytes  # beforehand, since that is too slow to do under a lock
    window_rows: int

    @classmethod
    def of(cls, featurizer: Featurizer, sample: Batch) -> Self:
        return cls(featurizer, featurizer.to_bytes(), affordable_window_rows(featurizer, sample))


def refit_if_needed(
    context: Context, pool: ReadyPool, brought: range, lost: Collection[int]
) -> Refit | None:
    """`lost` are the rows whose content no longer counts.

    It reads samples of fixed size, so the cost does not grow with the pool.
    """
    if not brought and not lost:
        return None
    old = load_featurizer(context, FeatureSpace(pool.key, pool.featurizer))
    newest: set[int] = set()
    if brought:
        with context.database.read() as db:
            seen = min(pool.featurizer, brought.start) or _imported_rows(db, pool, brought.start)
        newest = _some_of(context, pool, range(seen, pool.end), _favoured(pool)) or {brought.start}
        batch = fetch_batch(context.database, pool, sorted(newest))
        if lacks_features(old, pool.columns, batch):
            return Refit.of(*refit(context, pool, old, newest))
    are_many = len(lost) > rows_to_fit_on(pool.columns)
    has_terms = any(isinstance(each, TextEncoder | CategoryEncoder) for each in old.encoders)
    if not (are_many or (lost and has_terms)):
        return None
    try:  # only a fit can tell which terms are still common enough to be kept
        new, sample = refit(context, pool, old, newest)
    except InputError:  # the rows that are left are all alike
        return None
    if are_many or forgets(old, new, fetch_batch(context.database, pool, sorted(lost))):
        return Refit.of(new, sample)
    return None


def refit(
    context: Context, pool: ReadyPool, old: Featurizer, newest: Collection[int] = ()
) -> tuple[Featurizer, Batch]:
    """With the sample that it was fitted on."""
    size = rows_to_fit_on(pool.columns)
    with context.database.read() as db:
        labeled = list(db.scalars(_labeled_rows(pool)))
    # A uniform sample of a large pool would miss the new words, and those that labels rest on.
    rows = {*newest, *_some_of(context, pool, labeled, _favoured(pool))}
    rest = size if pool.rows <= size else size - len(rows)
    rows |= _some_of(context, pool, range(pool.end), rest * pool.end // pool.rows)
    sample = fetch_batch(context.database, pool, sorted(rows))
    return refit_featurizer(old, pool.columns, sample), sample


def store_refit(db: sa.Connection, pool: ReadyPool, new: Refit) -> ReadyPool:
    """The one that it replaces stays, since a session that is being created may have chosen it."""
    revision = max(pool.end, stored_pool(db, pool.key).featurizer + 1)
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
    sizes = {"dimension": new.featurizer.dimension, "window_rows": new.window_rows}
    update_pool(db, pool.key, {"featurizer": revision, **sizes})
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
