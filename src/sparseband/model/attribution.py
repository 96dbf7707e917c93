"""Each feature's share of each row's score."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.arrays import Matrix, Vector
from sparseband.learner.decision import (
    Decision,
    KernelMachine,
    Scorecard,
    Scorer,
    kernel_of,
    rescale,
)

_LINEAR_ROWS_AT_ONCE = 10_000
_KERNEL_CELLS_AT_ONCE = 4_000_000


def rows_at_once(decision: Decision) -> int:
    """A kernel machine's shares are worked out densely, so they take much more memory."""
    if machine := kernel_of(decision):
        return max(_KERNEL_CELLS_AT_ONCE // sum(machine.support.shape), 1)
    return _LINEAR_ROWS_AT_ONCE


def feature_shares(scorer: Scorer, features: Matrix) -> tuple[csr_array, float]:
    """Each feature's share of each score (rows, features), and what all rows get besides."""
    if isinstance(scorer, KernelMachine):
        return _kernel_shares(scorer, features)
    terms = (
        scorer.passed(features) if isinstance(scorer, Scorecard) else features[:, scorer.indices]
    )
    own = csr_array(terms * scorer.values)
    shares = csr_array((own.data, scorer.indices[own.indices], own.indptr), features.shape)
    shares.sum_duplicates()  # a scorecard may test a number more than once
    return shares, 0.0


def _kernel_shares(machine: KernelMachine, features: Matrix) -> tuple[csr_array, float]:
    """Each feature's share in moving the score away from that of the origin, and that score.

    A kernel is a function of a sum with one term for each feature. So each kernel value's change
    is divided among the features in proportion to their terms, and the shares add up exactly.
    """
    rows, support = rescale(features, machine.scale, machine.shift), machine.support
    products = csr_array(rows @ support.T).toarray()  # either may be dense or sparse
    if machine.kernel == "poly":
        at_origin = np.full(support.shape[0], machine.coef0**machine.degree)
        inner = machine.gamma * products + machine.coef0
        # (aᵈ − cᵈ) / (a − c), written without the division
        powers = range(machine.degree)
        slopes = sum(inner**k * machine.coef0 ** (machine.degree - 1 - k) for k in powers)
        shares = _pulls(rows, machine.gamma * slopes * machine.coefficients, support)
    else:
        origin = -machine.gamma * _squared_lengths(support)
        change = machine.gamma * (2 * products - _squared_lengths(rows)[:, None])
        at_origin = np.exp(origin)
        # (eᵃ − eᵇ) / (a − b), from the larger exponent so that nothing overflows
        gap = np.maximum(np.abs(change), 1e-300)
        slopes = np.exp(origin + np.maximum(change, 0)) * -np.expm1(-gap) / gap
        rates = machine.gamma * slopes * machine.coefficients
        own = csr_array(rows * rows * rates.sum(axis=1, keepdims=True))
        shares = 2 * _pulls(rows, rates, support) - own
    return shares, float(at_origin @ machine.coefficients)


def _pulls(rows: Matrix, rates: NDArray[np.float64], support: Matrix) -> csr_array:
    """rows ∘ (rates · support)."""
    return csr_array(rows * (rates @ support))


def _squared_lengths(matrix: Matrix) -> Vector:
    return np.asarray((matrix * matrix).sum(axis=1, dtype=np.float64))
