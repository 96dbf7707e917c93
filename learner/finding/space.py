"""The space in which rows are ranked: how much each group of features counts toward likeness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Matrix, Vector
from sparseband.learner.decision import Halfspace, rescale
from sparseband.learner.pool import FeatureGroup, GroupKind, Window

# Beside the words of the same column. Topics and embeddings only sum those words up.
TEXT_SHARES: dict[GroupKind, float] = {
    "word": 1,
    "characters": 1,
    "topic": 1 / 3,
    "embedding": 1 / 3,
}


@dataclass(frozen=True, eq=False)
class RankingSpace:
    """x ↦ x · scale − shift, which gives the pool a total variance of 1."""

    scale: Vector
    shift: Vector
    typical_text: Vector  # the pool's mean in this space, on the features of texts alone

    @classmethod
    def of(cls, window: Window, groups: Sequence[FeatureGroup]) -> Self:
        scale, centre, text = np.zeros((3, len(window.spread)))
        is_dense = not isinstance(window.features, csr_array)
        for group, importance in _importances(window, groups):
            part = slice(group.start, group.stop)
            spread = window.spread[part]
            if group.kind == "landmark" or not spread.any():
                continue
            unit = np.ones(len(spread))
            if group.kind == "vector" and is_dense:  # each in a scale of the user's own
                unit = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 0)
            scale[part] = (spread > 0) * unit * np.sqrt(importance) / np.linalg.norm(unit * spread)
            if group.kind in TEXT_SHARES:
                text[part] = window.mean[part]
            else:
                centre[part] = window.mean[part] * (is_dense | (window.density[part] > 0.5))
        scale /= np.linalg.norm(scale * window.spread) or 1
        return cls(scale, centre * scale, text * scale)

    def place(self, features: Matrix) -> Matrix:
        if not isinstance(features, csr_array):
            return rescale(features, self.scale, self.shift)
        scaled = rescale(features, self.scale, np.zeros(1))
        if not self.shift.any():
            return scaled
        ones = csr_array(np.ones((features.shape[0], 1)))
        return csr_array(scaled - ones @ csr_array(self.shift[None]))

    def halfspace(self, weights: Vector, intercept: float) -> Halfspace:
        """The function with these weights in this space, on the features as the pool gives them."""
        return Halfspace.from_weights(weights * self.scale, intercept - float(weights @ self.shift))


def _importances(
    window: Window, groups: Sequence[FeatureGroup]
) -> Iterator[tuple[FeatureGroup, float]]:
    """The square root of how many things a group says about a row.

    So an abstract counts about three times as much as its title: neither alike, nor in proportion
    to its length.
    """
    words = 1.0  # in the text column that the group at hand comes from; its words come first
    for group in groups:
        filled = float(window.density[group.start : group.stop].sum())
        if group.kind == "word":
            words = filled
        share = TEXT_SHARES.get(group.kind)
        yield group, np.sqrt(filled) if share is None else share * np.sqrt(words)
