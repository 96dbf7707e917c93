"""The features in the units that the guides work in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.arrays import Block, Indices, Matrix, Vector
from sparseband.learner.pool import BLOCK_CELLS, FeatureGroup, Window


@dataclass(frozen=True, eq=False)
class Standardiser:
    """standard = (x − shift) · scale, for the d features that vary. Each array is (d,)."""

    columns: Indices
    scale: Vector
    shift: Vector  # zero for sparse features, and without an intercept
    mean: Vector  # of the standard features over the pool; zero without an intercept
    spread: Vector  # their standard deviations
    density: Vector  # the share of rows in which each is not zero
    kinds: NDArray[np.str_]
    dimension: int  # of the features as given

    @classmethod
    def of(
        cls,
        window: Window,
        groups: Sequence[FeatureGroup],
        intercept: bool,
        labeled: Matrix | None = None,
    ) -> "Standardiser":
        """A feature that varies only among the `labeled` rows counts as if the window held them."""
        spread, density = window.spread, window.density
        if labeled is not None:
            others = Window(np.arange(labeled.shape[0]), labeled)
            share = len(others.rows) / (len(others.rows) + len(window.rows))
            density = np.where(spread > 0, density, others.density * share)
            spread = np.where(spread > 0, spread, others.spread * np.sqrt(share))
        columns = np.flatnonzero(spread)
        # Scaled by spread alone, a feature seen in a handful of rows would tower over the others.
        scale = density[columns] ** 0.25 / spread[columns]
        mean = window.mean[columns] * intercept
        shift = mean * (not isinstance(window.features, csr_array))
        owners = np.searchsorted([group.stop for group in groups], columns, side="right")
        return cls(
            columns,
            scale,
            shift,
            mean=(mean - shift) * scale,
            spread=spread[columns] * scale,
            density=density[columns],
            kinds=np.array([group.kind for group in groups])[owners],
            dimension=len(spread),
        )

    def standardise(self, features: Matrix) -> Matrix:
        if not isinstance(features, csr_array):
            return self.pick(features, np.arange(len(self.columns)))
        kept = features[:, self.columns]
        values = (kept.data * self.scale[kept.indices]).astype(np.float32)
        return csr_array((values, kept.indices, kept.indptr), shape=kept.shape)

    def pick(self, features: Matrix, places: Indices) -> Block:
        """The standard features at these places, as a dense block."""
        columns, scale, shift = self.columns[places], self.scale[places], self.shift[places]
        standard = np.empty((features.shape[0], len(columns)), np.float32)
        if isinstance(features, csr_array):
            return np.multiply(features[:, columns].toarray(), scale, out=standard)
        step = max(1, BLOCK_CELLS // len(columns))  # in blocks, to bound the float64 copies
        for start in range(0, len(features), step):
            block = features[start : start + step].take(columns, axis=1)
            standard[start : start + step] = (block - shift) * scale
        return standard

    @cached_property
    def relevance(self) -> Vector:
        """Each weight's prior variance, in proportion: together they give a score variance 1.

        Derived features come in scales that were chosen to say this, so those are brought back.
        """
        is_raw = self.kinds == "vector"
        relevance = np.ones(len(is_raw)) / (np.sum(self.spread[is_raw] ** 2) or 1)
        relevance[~is_raw] = self.scale[~is_raw] ** -2
        return np.asarray(relevance / (relevance @ self.spread**2))

    def restore(self, weights: Block, intercepts: Vector) -> tuple[Block, Vector]:
        """The scores (standard − mean) · weights + intercepts, on the features as given.

        `weights` is (d, s), and comes back as (dimension, s).
        """
        given = np.zeros((self.dimension, weights.shape[1]))
        given[self.columns] = weights * self.scale[:, None]
        return given, intercepts - (self.mean + self.shift * self.scale) @ weights
