"""Thinning and measuring the rows of the pool that features are fitted on."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.tables.batch import Batch


def thin(sample: Batch, column: str, rows: int) -> Batch:
    """One column of at most this many rows, drawn at random since files often have a pattern."""
    kept = np.sort(np.random.default_rng(0).permutation(len(sample))[:rows]).tolist()
    cells = sample.cells[column]
    return Batch([sample.ids[row] for row in kept], {column: [cells[row] for row in kept]}, {})


def deviations(block: Matrix) -> NDArray[np.float32]:
    """The standard deviation of each column."""
    rows, width = block.shape
    if isinstance(block, csr_array):
        mean = np.bincount(block.indices, block.data, width) / rows
        zeros = rows - np.bincount(block.indices, minlength=width)
        offsets = block.data - mean[block.indices]
        squares = zeros * mean**2 + np.bincount(block.indices, offsets**2, width)
    else:
        mean = block.mean(axis=0, dtype=np.float64)
        parts = (block[start : start + 256] for start in range(0, rows, 256))  # bounds the copies
        squares = np.sum([np.square(part - mean).sum(axis=0) for part in parts], axis=0)
    return np.asarray(np.sqrt(squares / rows), dtype=np.float32)
