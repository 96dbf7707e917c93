"""The labeled rows, rewritten so that their columns are nearly uncorrelated.

Message passing diverges along directions that many columns share. So each such factor is taken out
of the columns and becomes an unknown of its own, tied to the weights by its loadings.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Block, Indices, Vector, dense
from sparseband.learner.guides.training import MOST_DENSE_VALUES, TrainingSet

MOST_SPARSE_COLUMNS = 3000
MOST_FACTORS = 12


@dataclass(frozen=True, eq=False)
class Design:
    columns: Indices  # (w,) places among the standard features
    centre: Vector  # (w,) the labeled rows' mean, less the pool's
    loadings: Block  # (f, w), for f factors
    values: Block  # (n, w + f + 1): the columns, then the factors, then the intercept's ones
    squares: Block


def design_of(training: TrainingSet) -> Design:
    features = training.features
    is_straight = training.standardiser.kinds != "landmark"
    columns = np.flatnonzero(is_straight)
    if isinstance(features, csr_array):
        # Chosen blind to the labels, which keeps the cavities fair.
        counts = np.bincount(features.indices, minlength=len(is_straight)) * is_straight
        most = min(
            MOST_SPARSE_COLUMNS, MOST_DENSE_VALUES // len(training), np.count_nonzero(counts)
        )
        columns = np.sort(np.argsort(-counts, kind="stable")[: max(most, 1)])
    block = dense(features[:, columns] if len(columns) < len(is_straight) else features)
    centre = block.mean(axis=0) * training.intercept
    block = block - centre
    loadings = _factors(block)
    factors = block @ loadings.T
    if len(loadings):
        block -= factors @ loadings
    values = np.hstack([block, factors, np.full((len(block), 1), training.intercept, np.float32)])
    return Design(
        columns, centre - training.standardiser.mean[columns], loadings, values, values**2
    )


def _factors(block: Block) -> Block:
    """The directions with much more variance than independent columns would give any."""
    count, width = block.shape
    most = min(MOST_FACTORS, count // 4, width // 2)
    basis = block[np.linspace(0, count - 1, most).astype(int)].T
    for _ in range(2):
        basis = np.linalg.qr(block.T @ (block @ basis)).Q
    projected = block @ basis
    variances, axes = np.linalg.eigh(projected.T @ projected)
    # The upper edge of the Marchenko–Pastur law.
    by_chance = (count**-0.5 + width**-0.5) ** 2 * np.einsum("ij,ij->", block, block)
    return np.asarray((basis @ axes[:, variances > 1.5 * by_chance]).T)
