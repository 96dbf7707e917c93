"""The two kinds of decision function that a fit can produce. A score above zero is positive."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from sparseband.arrays import Indices, Matrix, Vector, dense

KernelName = Literal["linear", "poly", "rbf"]


@dataclass(frozen=True, eq=False)
class Halfspace:
    """score(x) = x[indices] · values + intercept, on the features just as the pool gives them."""

    indices: Indices  # ascending
    values: Vector
    intercept: float = 0.0

    def scores(self, features: Matrix) -> Vector:
        kept = dense(features[:, self.indices]).astype(np.float64)
        return kept @ self.values + self.intercept


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """score(x) = Σ coefficients[i] · K(support[i], x · scale − shift) + intercept.

    K is (gamma · u·v + coef0)^degree for `poly` and exp(−gamma · ‖u − v‖²) for `rbf`.
    """

    kernel: Literal["poly", "rbf"]
    support: Matrix  # already scaled and shifted
    coefficients: Vector  # αᵢyᵢ
    intercept: float
    scale: Vector
    shift: Vector  # all zero for sparse features, which are never centred
    gamma: float
    degree: int
    coef0: float

    def scores(self, features: Matrix) -> Vector:
        from sklearn.metrics.pairwise import pairwise_kernels

        settings = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
        scores = np.empty(features.shape[0])
        for start in range(0, len(scores), 2000):  # in blocks, to bound the kernel matrix
            block = features[start : start + 2000] * self.scale
            if self.shift.any():
                block = dense(block) - self.shift
            kernel = pairwise_kernels(
                block, self.support, metric=self.kernel, filter_params=True, **settings
            )
            scores[start : start + 2000] = kernel @ self.coefficients
        return scores + self.intercept


Decision: TypeAlias = Halfspace | KernelMachine
