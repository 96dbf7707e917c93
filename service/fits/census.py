"""Rows that stand for the whole file, so that a share counts duplicates as an export does."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices, Matrix, Scores, Vector
from sparseband.learner.decision import Decision
from sparseband.service.context import Context
from sparseband.service.pools.features import StoredPool
from sparseband.service.pools.items import live_repeats
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import items

MOST_REPEATED_ROWS = 5000


@dataclass(frozen=True)
class Census:
    distinct: Matrix  # a fair sample of the distinct rows
    distinct_rows: int
    repeated: Matrix
    repeats: Vector  # how many of the file's later rows each of `repeated` stands for

    @property
    def weights(self) -> Vector:
        """How many rows of the file each score stands for."""
        sampled = self.distinct.shape[0]
        return np.append(np.full(sampled, self.distinct_rows / sampled), self.repeats)

    def thinned(self, step: int) -> Self:
        return replace(self, distinct=self.distinct[::step]) if step > 1 else self

    def scores(self, decision: Decision) -> Scores:
        parts = (self.distinct, self.repeated)
        return np.concatenate([decision.scores(part) for part in parts if part.shape[0]])


def take_census(context: Context, stored: StoredPool, labels: int) -> Census:
    pool, window = stored.ready, stored.window(labels).features
    if pool.rows == pool.distinct_rows:
        return Census(window, stored.size, window[:0], np.empty(0))
    rows, repeats = context.cache.get(
        ("repeats", pool.key), pool.revision, lambda: _count_repeats(context, pool)
    )
    repeated = stored.part("repeated", stored.numbers_of(rows.tolist())).features
    return Census(window, stored.size, repeated, repeats)


def _count_repeats(context: Context, pool: ReadyPool) -> tuple[tuple[Indices, Vector], int]:
    query = sa.select(items.c.original).where(live_repeats(pool))
    with context.database.read() as db:
        originals = np.sort(np.fromiter(db.scalars(query), np.intp))
    # Evenly spaced picks cannot miss a row that is repeated often enough to matter.
    too_many = len(np.unique(originals)) > MOST_REPEATED_ROWS
    step = -(-len(originals) // MOST_REPEATED_ROWS) if too_many else 1
    rows, picks = np.unique(originals[::step], return_counts=True)
    return (rows, picks * len(originals) / picks.sum()), 2 * rows.nbytes
