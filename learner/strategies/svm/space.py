"""What a kernel sees: the features rescaled so that their variances over the pool sum to one.

That makes one penalty and one kernel width serve data in any units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Indices, Matrix, Vector
from sparseband.learner.decision import rescale
from sparseband.learner.pool import FeatureGroup, Window, is_straight


@dataclass(frozen=True, eq=False)
class Space:
    scale: Vector
    shift: Vector
    spread: Vector  # of each feature as it is seen

    def see(self, features: Matrix) -> Matrix:
        return rescale(features, self.scale, self.shift)

    def within(self, columns: Indices) -> "Space":
        """The space of these columns alone. Unless they grew to fill it, they would underfit."""
        factor = np.zeros(len(self.scale))
        factor[columns] = 1 / (np.linalg.norm(self.spread[columns]) or 1)
        return Space(self.scale * factor, self.shift * factor, self.spread * factor)


def fit_space(window: Window, groups: Sequence[FeatureGroup]) -> Space:
    """Only the user's own vectors need evening out: other features come balanced already."""
    is_sparse = isinstance(window.features, csr_array)
    # A constant column's spread comes out as rounding error, which must not be magnified.
    varies = window.spread > 1e-9 * np.abs(window.mean)
    scale = np.ones(len(varies))
    for group in groups:
        if group.kind == "vector":
            part = slice(group.start, group.stop)
            if not is_sparse:  # in sparse data it would blow up the rarest features
                scale[part] = varies[part] / np.where(varies[part], window.spread[part], 1)
            scale[part] /= np.linalg.norm(scale[part] * window.spread[part]) or 1
    scale *= varies & is_straight(groups)
    scale /= np.linalg.norm(scale * window.spread) or 1
    shift = np.zeros(len(scale)) if is_sparse else window.mean * scale
    return Space(scale, shift, window.spread * scale)
