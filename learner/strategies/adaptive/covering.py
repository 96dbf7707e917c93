"""Of the rows near a boundary, those whose labels would tell the most about the others."""

import numpy as np
from scipy.special import ndtr

from sparseband.arrays import Block, Indices, Vector


def covering_order(gaps: Vector, covariance: Block) -> Indices:
    """Pick the row whose label would most narrow the margins of all, imagine that label, repeat.

    This is greedy integrated variance reduction (Cohn, 1996), weighted toward the boundary.
    `covariance` is that of the rows' `gaps`, beside a noise of variance 1.
    """
    covariance, order = covariance.astype(np.float64), np.empty(len(gaps), np.intp)
    for step in range(len(order)):
        variances = np.maximum(np.diag(covariance), 0) + 1
        z = gaps / np.sqrt(variances)
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi * variances)
        information = density**2 / (ndtr(z) * ndtr(-z) + 1e-9)
        gains = information * (covariance**2 @ density)
        gains[order[:step]] = -1
        best = order[step] = gains.argmax()
        covariance -= np.outer(information[best] * covariance[best], covariance[best])
    return order
