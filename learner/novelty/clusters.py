"""Groups of rows that are more alike than the pool's rows usually are."""

from typing import Any

import numpy as np

from sparseband.arrays import Block, Indices, Matrix, dense, stack

FEWEST_ROWS = 5
CLOSE_PAIRS = 0.04, 0.2  # the least and the greatest share of pairs that count as close


def find_clusters(rows: Matrix, pool: Matrix, classes: int) -> list[Indices]:
    """Places among `rows`: the largest group first, and in each the most typical row first.

    Two groups join if their rows are on average as close as the pool's closest pairs, of which
    there are as many as would share a class.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    count = rows.shape[0]
    if count < FEWEST_ROWS or pool.shape[0] < 2:
        return []
    apart = _angles(stack(rows, pool), count)
    own, usual = apart[:count, :count], apart[count:, count:]
    reach = np.quantile(usual[np.triu_indices_from(usual, 1)], np.clip(1 / classes, *CLOSE_PAIRS))
    numbers = fcluster(linkage(own[np.triu_indices(count, 1)], "average"), reach, "distance")
    groups = [np.flatnonzero(numbers == number) for number in np.unique(numbers)]
    return [
        group[np.argsort(own[np.ix_(group, group)].sum(axis=1), kind="stable")]
        for group in sorted(groups, key=len, reverse=True)
        if len(group) >= FEWEST_ROWS
    ]


def _angles(points: Matrix, first_of_pool: int) -> Block:
    """One less the cosine between each two points, seen from the middle of the pool."""
    wide: Any = points.astype(np.float64)
    products = dense(wide @ wide.T)
    to_middle = products[:, first_of_pool:].mean(axis=1)
    products += to_middle[first_of_pool:].mean() - to_middle - to_middle[:, None]
    lengths = np.sqrt(np.diag(products).clip(1e-30))
    return np.asarray((1 - products / lengths / lengths[:, None]).clip(0))
