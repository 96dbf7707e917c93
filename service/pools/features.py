"""A stored pool as the learner sees it.

Features are not stored. They are computed from the items by the same featurizer that scores new
rows, for a window of the pool at a time, and cached.
"""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import sqlalchemy as sa
from scipy import sparse

from sparseband.arrays import Indices, Matrix, dense
from sparseband.features.featurizer import Featurizer
from sparseband.learner.pool import WINDOW_ROWS, FeatureGroup, Window, window_rows, window_turn
from sparseband.service.context import Context
from sparseband.service.jobs import Progress
from sparseband.service.pools.items import fetch_batches, original_rows, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import featurizers
from sparseband.service.storage.sessions import FeatureSpace
from sparseband.tables.batch import Batch

WINDOW_BYTES = 2**30
_FEATURIZER_EXPANSION = 6  # its size in memory over its size as stored


def load_featurizer(context: Context, space: FeatureSpace) -> Featurizer:
    def load() -> tuple[Featurizer, int]:
        stored = sa.select(featurizers.c.content).where(
            featurizers.c.pool_key == space.pool_key, featurizers.c.revision == space.revision
        )
        with context.database.read() as db:
            content = db.execute(stored).scalar_one()
        featurizer = Featurizer.from_bytes(content).without(set(space.dropped))
        return featurizer, _FEATURIZER_EXPANSION * len(content)

    # Two, since a pinned model may be of an earlier revision than the newest.
    slot = "featurizer", space.pool_key, space.dropped
    return context.cache.get(slot, space.revision, load, kept=2)


def affordable_window_rows(featurizer: Featurizer, sample: Batch) -> int:
    few = featurizer.transform(sample.take(range(min(100, len(sample)))))
    bytes_per_row = max(1, bytes_of(few) // few.shape[0])
    return max(100, min(WINDOW_ROWS, WINDOW_BYTES // bytes_per_row))


class StoredPool:
    """Satisfies `learner.pool.Pool`. The learner's row i is the stored row `originals[i]`."""

    def __init__(
        self,
        context: Context,
        pool: ReadyPool,
        space: FeatureSpace,
        show_progress: Progress | None = None,
    ) -> None:
        self._context = context
        self.ready = pool
        self._featurizer = load_featurizer(context, space)
        self._slot, self._version = (pool.key, space.dropped), (space.revision, pool.revision)
        self._show_progress = show_progress
        self.originals = original_rows(context, pool)
        self.size = pool.distinct_rows
        self.dimension = self._featurizer.dimension
        self.groups: Sequence[FeatureGroup] = self._featurizer.groups

    def numbers_of(self, originals: Sequence[int]) -> Indices:
        return np.searchsorted(self.originals, originals)

    def numbers_among(self, rows: Sequence[int] | Indices) -> Indices:
        """Of those rows, which may be of another revision, that are originals in this one."""
        return np.flatnonzero(np.isin(self.originals, rows))

    def take(self, rows: Indices) -> Matrix:
        if self.size <= self.ready.window_rows or not len(rows):
            return self.window(0).features[rows]
        return self._compute(rows)

    def scan(self) -> Iterator[Matrix]:
        if self.size <= self.ready.window_rows:
            yield self.window(0).features
            return
        for stored in scan_items(
            self._context.database, self.ready, show_progress=self._show_progress
        ):
            if distinct := [item for item in stored if item.row == item.original]:
                yield self._featurizer.transform(to_batch(self.ready, distinct))

    def window(self, labels: int) -> Window:
        turn, windows = window_turn(self.size, labels, self.ready.window_rows)

        def load() -> tuple[Window, int]:
            rows = window_rows(self.size, turn, windows)
            features = self._compute(rows)
            return Window(rows, features), bytes_of(features)

        return self._context.cache.get(("window", self._slot, turn), self._version, load)

    def part(self, purpose: Hashable, rows: Indices) -> Window:
        """These rows, ascending, with their features. Cached, so treat it as read-only."""

        def load() -> tuple[Window, int]:
            features = self.take(rows)
            return Window(rows, features), bytes_of(features) + 2 * rows.nbytes

        return self._context.cache.get((purpose, self._slot), (self._version, rows.tobytes()), load)

    def _compute(self, rows: Indices) -> Matrix:
        batches = fetch_batches(self._context.database, self.ready, self.originals[rows].tolist())
        blocks = map(self._featurizer.transform, batches)
        first = next(blocks)
        if isinstance(first, sparse.csr_array):
            return sparse.vstack([first, *map(sparse.csr_array, blocks)], format="csr")
        features = np.empty((len(rows), self.dimension), first.dtype)  # filled in place: it is big
        features[: len(first)] = first
        for number, block in enumerate(blocks, start=1):
            features[number * len(first) :][: block.shape[0]] = dense(block)
        return features


def bytes_of(matrix: Matrix) -> int:
    if isinstance(matrix, sparse.csr_array):
        return matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    return matrix.nbytes
