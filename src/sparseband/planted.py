"""Synthetic pools whose true classifier is a known sparse halfspace."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Vector
from sparseband.errors import InputError

__all__ = ["Distribution", "Planted", "plant"]

Distribution = Literal["gaussian", "uniform", "laplace"]


@dataclass(frozen=True, eq=False)
class Planted:
    """A row x is positive when x · weights > 0."""

    weights: Vector  # sparse, of unit length
    pool: NDArray[np.float32]  # to learn from; row i has the item id str(i)
    held_out: NDArray[np.float32]  # from the same distribution, to measure on

    def is_positive(self, rows: NDArray[np.float32]) -> NDArray[np.bool_]:
        support = np.flatnonzero(self.weights)
        return rows[:, support] @ self.weights[support] > 0

    def error(self, scores: Vector) -> float:
        """The share of held-out rows whose score has the wrong sign."""
        return float(np.mean((scores > 0) != self.is_positive(self.held_out)))


def plant(
    rows: int = 20_000,
    dimension: int = 1000,
    sparsity: int = 10,
    *,
    distribution: Distribution = "gaussian",
    held_out: int = 10_000,
    seed: int = 0,
) -> Planted:
    """Draw a halfspace with `sparsity` Gaussian weights, and isotropic rows for it to label."""
    if distribution not in get_args(Distribution):
        raise InputError(
            f"Unknown distribution {distribution!r}: use gaussian, uniform or laplace."
        )
    if not 1 <= sparsity <= dimension:
        raise InputError(
            f"The sparsity is {sparsity}; it must be from 1 to {dimension}, the dimension."
        )
    if rows < 1 or held_out < 0:
        raise InputError("A pool needs at least one row, and held_out cannot be negative.")
    # Separate streams, so that a pool of another size keeps the same halfspace.
    for_weights, for_pool, for_held_out = np.random.default_rng(seed).spawn(3)
    weights = np.zeros(dimension)
    weights[for_weights.choice(dimension, sparsity, replace=False)] = for_weights.normal(
        size=sparsity
    )
    return Planted(
        weights / np.linalg.norm(weights),
        _draw(distribution, (rows, dimension), for_pool),
        _draw(distribution, (held_out, dimension), for_held_out),
    )


def _draw(
    distribution: Distribution, shape: tuple[int, int], random: np.random.Generator
) -> NDArray[np.float32]:
    """Independent entries of mean 0 and variance 1, made in place because pools are large."""
    if distribution == "gaussian":
        return random.standard_normal(shape, dtype=np.float32)
    if distribution == "uniform":
        rows = random.random(shape, dtype=np.float32)
        rows -= 0.5
        rows *= math.sqrt(12)
        return rows
    rows = random.standard_exponential(shape, dtype=np.float32)
    np.negative(rows, out=rows, where=random.integers(2, size=shape, dtype=np.bool_))
    rows /= math.sqrt(2)
    return rows
