"""The shape of the unlabeled rows: their principal components, and what surrounds each row.

A row's *surroundings* are the components of the rows that a short random walk from it reaches,
over nearest neighbours (as in Wu et al., 2019). As features, they let one label speak for a whole
cluster. None of this depends on a label or a setting, so it is worked out once for each window.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Block, Indices, Matrix
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import BLOCK_CELLS, Pool, Window, locate

MOST_ANCHORS = 5000
COMPONENTS = 128
NEIGHBOURS = 10
STEPS, ONWARD = 6, 0.7  # of the walk: its longest, and the chance of each further step


@dataclass(frozen=True, eq=False)
class Geometry:
    standardiser: Standardiser
    axes: Block  # (d, components), the strongest first
    rows: Indices  # the window's
    points: Block  # (window rows, components)
    anchors: Indices  # the places in the window that may be neighbours; all, in a small one

    def surroundings(self, features: Matrix, rows: Indices | None = None) -> Block:
        """(rows, components). Over the pool they have mean 0 and a mean squared length of 1."""
        places, found = locate(self.rows, np.full(features.shape[0], -1) if rows is None else rows)
        surroundings, others = self._surroundings[places], np.flatnonzero(~found)
        if len(others):
            points = _project(self.standardiser, self.axes, features[others])
            surroundings[others] = self._step(points, np.full(len(others), -1)) @ self._reached
        return surroundings

    @cached_property
    def _surroundings(self) -> Block:
        return np.asarray(self._neighbours @ self._reached)

    @cached_property
    def _neighbours(self) -> csr_array:
        return self._step(self.points, np.arange(len(self.points)))

    @cached_property
    def _reached(self) -> Block:
        """(anchors, components): the mean point at which a walk from each anchor ends."""
        step = self._neighbours[self.anchors]
        # Whitened, since the walk itself picks out the components in which neighbours agree.
        reached = start = self.points[self.anchors] / (self.points.std(axis=0) + 1e-9)
        for _ in range(STEPS):
            reached = (1 - ONWARD) * start + ONWARD * (step @ reached)
        seen = step @ reached
        return np.asarray((reached - seen.mean(axis=0)) / (np.sqrt(seen.var(axis=0).sum()) or 1))

    def _step(self, points: Block, places: Indices) -> csr_array:
        """(points, anchors): even chances of the nearest by cosine. None is its own neighbour."""
        marks = self.points[self.anchors]
        marks /= np.linalg.norm(marks, axis=1, keepdims=True) + 1e-12
        count = min(NEIGHBOURS, len(marks) - 1)
        found = np.empty((len(points), count), np.intp)
        step = max(BLOCK_CELLS // len(marks), 1)
        for start in range(0, len(points), step):
            block = slice(start, start + step)
            likeness = points[block] @ marks.T
            likeness[places[block, None] == self.anchors] = -np.inf
            for column in found[block].T:
                column[:] = likeness.argmax(axis=1)
                likeness[np.arange(len(column)), column] = -np.inf
        chances = np.full(found.size, 1 / count, np.float32)
        starts = np.arange(0, found.size + 1, count)
        return csr_array((chances, found.ravel(), starts), (len(points), len(marks)))


def geometry_of(pool: Pool, window: Window) -> Geometry | None:
    """None if the window's rows are all alike."""

    def work_out() -> Geometry:
        standardiser = Standardiser.of(window, pool.groups, intercept=True)
        random = np.random.default_rng(0)
        anchors = np.sort(random.permutation(len(window.rows))[:MOST_ANCHORS])
        axes = _principal_axes(standardiser, window.features[anchors], random)
        points = _project(standardiser, axes, window.features)
        return Geometry(standardiser, axes, window.rows, points, anchors)

    return window.derived("geometry", work_out) if window.spread.any() else None


def _principal_axes(
    standardiser: Standardiser, features: Matrix, random: np.random.Generator
) -> Block:
    """By subspace iteration (Halko et al., 2011), in the metric of the dense guide's prior."""
    # Topics are the words' own leading components, and would drown the finer ones.
    is_topic = standardiser.kinds == "topic"
    metric = standardiser.relevance * (is_topic.all() | ~is_topic)
    root = np.sqrt(metric, dtype=np.float32)[:, None]
    standard, mean = standardiser.standardise(features), standardiser.mean.astype(np.float32)

    def backward(basis: Block) -> Block:
        return np.asarray(root * (standard.T @ basis - np.outer(mean, basis.sum(axis=0))))

    count = min(COMPONENTS, *standard.shape)
    basis = random.standard_normal((standard.shape[0], count), dtype=np.float32)
    for _ in range(2):
        weights = root * backward(basis)
        basis = np.linalg.qr(standard @ weights - mean @ weights).Q
    spanning = backward(basis)
    variances, rotation = np.linalg.eigh(spanning.T @ spanning)
    real = np.flatnonzero(variances > 1e-5 * variances[-1])[::-1]
    return np.asarray(root * (spanning @ (rotation[:, real] / np.sqrt(variances[real]))))


def _project(standardiser: Standardiser, axes: Block, features: Matrix) -> Block:
    step = 2000  # rows, to bound the standardised copy
    blocks = [
        standardiser.standardise(features[start : start + step]) @ axes
        for start in range(0, features.shape[0], step)
    ]
    return np.asarray(np.vstack(blocks) - standardiser.mean.astype(np.float32) @ axes)
