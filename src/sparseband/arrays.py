"""Names for the array types that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

Vector: TypeAlias = NDArray[np.float64]
Scores: TypeAlias = NDArray[np.float64]  # (rows,) for two classes, else (rows, classes)
Probabilities: TypeAlias = NDArray[np.float64]  # (rows, classes); each row sums to 1
Indices: TypeAlias = NDArray[np.intp]
Marks: TypeAlias = NDArray[np.int8]  # (…, tags): 1 where a tag applies, 0 where not, −1 if unknown
Block: TypeAlias = NDArray[np.floating[Any]]  # dense, in single or double precision
Matrix: TypeAlias = Block | csr_array[Any, tuple[int, int]]
# Anything stored is a flat mapping of plain arrays, so that nothing needs pickle.
Arrays: TypeAlias = dict[str, NDArray[Any]]


def dense(matrix: Matrix) -> Block:
    return matrix.toarray() if isinstance(matrix, csr_array) else matrix


def stack(upper: Matrix, lower: Matrix) -> Matrix:
    if isinstance(upper, np.ndarray) and isinstance(lower, np.ndarray):
        return np.vstack([upper, lower])
    return vstack([csr_array(upper), csr_array(lower)], format="csr")


def widen(block: csr_array, start: int, width: int) -> csr_array:
    """The block from column `start` on, among zeros."""
    return csr_array((block.data, block.indices + start, block.indptr), (block.shape[0], width))


def beside(left: Matrix, right: Block) -> Matrix:
    if isinstance(left, np.ndarray):
        return np.hstack([left, right])
    return hstack([left, csr_array(right)], format="csr")
