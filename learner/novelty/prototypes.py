"""Centres of k-means that stand for the pool, since a model may hold none of its rows."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from sparseband.arrays import Block, Indices, Matrix, Vector, dense

ROWS_PER_PROTOTYPE = 12
FEWEST_MEMBERS = 5  # that a prototype is the mean of
FEWEST_HOLDERS = 3  # of its members, that have a feature, or else it is zero
ROUNDS = 6


def fit_prototypes(points: Matrix, most: int) -> Matrix:
    """Of distinct rows in random order. With too few of them, the origin is the only one."""
    count = max(1, min(most, points.shape[0] // ROWS_PER_PROTOTYPE))
    centres = points[:count]
    for _ in range(ROUNDS):
        members = _gaps(points, _facing(centres)).argmin(axis=1)
        groups = _groups(members, centres.shape[0])
        if not groups.shape[0]:
            return points[:1] * 0
        centres = diags_array(1 / groups.sum(axis=1)) @ groups @ points
    present: Any = points != 0
    shared = groups @ present.astype(np.float32) >= FEWEST_HOLDERS
    return _facing(centres * shared).astype(np.float32)


def distances(points: Matrix, prototypes: Matrix) -> Vector:
    """Squared, from each point to the nearest prototype."""
    return np.asarray(squared_lengths(points) + _gaps(points, prototypes).min(axis=1), np.float64)


def squared_lengths(points: Matrix) -> Block:
    if isinstance(points, csr_array):
        return np.asarray(points.power(2).sum(axis=1))
    return np.asarray(np.einsum("ij,ij->i", points, points))


def _facing(centres: Any) -> Matrix:
    """Sparse rows are told apart by their direction, so their centres get a length of 1."""
    if isinstance(centres, np.ndarray):
        return centres
    return csr_array(diags_array(1 / np.sqrt(squared_lengths(centres)).clip(1e-9)) @ centres)


def _gaps(points: Matrix, centres: Matrix) -> Block:
    """Squared distances, less each point's own squared length."""
    products: Any = points @ (-2 * centres.T)
    gaps = dense(products)
    gaps += squared_lengths(centres)
    return gaps


def _groups(members: Indices, count: int) -> csr_array:
    """Clusters × rows, of the clusters that are large enough."""
    ones = np.ones(len(members), np.float32)
    groups = csr_array((ones, (members, np.arange(len(members)))), (count, len(members)))
    return groups[np.flatnonzero(np.bincount(members, minlength=count) >= FEWEST_MEMBERS)]
