"""Fitting the featurizer again once added rows bring words or categories that it lacks."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.features.featurizer import rows_to_fit_on
from sparseband.features.refit import lacks_features, refit_featurizer
from sparseband.service.context import Context
from sparseband.service.pools.features import affordable_window_rows, load_featurizer
from sparseband.service.pools.items import fetch_blocks, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import retired_by
from sparseband.service.storage.schema import additions, featurizers, models, pools, sessions, votes
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.batch import Batch, concatenate


class Refit(NamedTuple):
    featurizer: bytes  # packed beforehand, since that is too slow to do under a lock
    dimension: int
    window_rows: int


def refit_if_needed(context: Context, grown: ReadyPool, brought: range) -> Refit | None:
    """It reads a sample of fixed size, so the cost does not grow with the pool."""
    rng = np.random.default_rng(grown.end)
    size = rows_to_fit_on(grown.columns)
    favoured = size // 4  # of the newest, and as many of the labeled
    with context.database.read() as db:
        retired = set(db.scalars(retired_by(grown.key, grown.revision)))
        unseen = range(grown.featurizer or _imported_rows(db, grown, brought.start), grown.end)

    def some_of(rows: range | list[int], most: int) -> set[int]:
        chosen = rng.choice(len(rows), min(most, len(rows)), replace=False)
        return {rows[n] for n in chosen} - retired

    old = load_featurizer(context, FeatureSpace(grown.key, grown.featurizer))
    newest = some_of(unseen, favoured) or {brought.start}
    if not lacks_features(old, grown.columns, _batch(context, grown, newest)):
        return None

    with context.database.read() as db:
        labeled = list(db.scalars(_labeled_rows(grown)))
    # A uniform sample of a large pool would miss the new words, and those that labels rest on.
    rows = newest | some_of(labeled, favoured)
    rest = size if grown.rows <= size else size - len(rows)
    drawn = some_of(range(grown.end), rest * grown.end // grown.rows)
    sample = _batch(context, grown, rows | drawn)
    new = refit_featurizer(old, grown.columns, sample)
    return Refit(new.to_bytes(), new.dimension, affordable_window_rows(new, sample))


def store_refit(db: sa.Connection, pool: ReadyPool, refit: Refit) -> ReadyPool:
    """The one that it replaces stays, since a session that is being created may have chosen it."""
    ours = sessions.c.pool_key == pool.key
    used = sa.union(
        sa.select(sessions.c.featurizer).where(ours),
        sa.select(models.c.featurizer).join(sessions).where(ours),
    )
    older = (featurizers.c.pool_key == pool.key) & (featurizers.c.revision < pool.featurizer)
    db.execute(featurizers.delete().where(older, featurizers.c.revision.not_in(used)))
    db.execute(
        featurizers.insert().values(pool_key=pool.key, revision=pool.end, content=refit.featurizer)
    )
    changes = {
        "featurizer": pool.end,
        "dimension": refit.dimension,
        "window_rows": refit.window_rows,
    }
    db.execute(pools.update().where(pools.c.key == pool.key).values(changes))
    return replace(pool, featurizer=pool.end)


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
