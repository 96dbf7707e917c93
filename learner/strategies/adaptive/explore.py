"""Rows from parts of the pool that the labels have not reached.

A class that no label has shown yet is usually a cluster of its own, or a tail in some direction.
Both are looked for in the pool's leading principal components, where such shapes stand out.
"""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from scipy.special import log_ndtr

from sparseband.arrays import Block, Indices
from sparseband.learner.contract import Task
from sparseband.learner.guides.descriptions import described_weights
from sparseband.learner.guides.geometry import geometry_of
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Window
from sparseband.learner.strategies.basics import askable

MOST_ROWS = 2000
MOST_LABELS = 500
MOST_DESCRIBED = 12
COMPONENTS = 30
CLUSTER_TRIALS = 20
TAIL = 2.0  # deviations from the mean at which a rare class is supposed to begin
TAIL_NOISE_VARIANCE = 0.1


def explore(task: Task, window: Window, count: int, *, tails: bool) -> Indices:
    """Rows from unvisited clusters, in turn with unvisited tails if asked for."""
    random = task.settings.stream("explore", len(task.labels))
    free = random.permutation(askable(task, window.rows))[:MOST_ROWS]
    visited = np.flatnonzero(np.isin(window.rows, task.labels.rows))
    visited = random.permutation(visited)[:MOST_LABELS]
    if len(free) <= 2 or not (geometry := geometry_of(task.pool, window)):
        return window.rows.take(free[:count])
    points = _half_whitened(geometry.points[np.concatenate([free, visited]), :COMPONENTS])
    taken = list(range(len(free), len(points)))
    searches = [_clusters(points, taken, random)]
    if tails:
        searches.append(_tails(points, taken))
    found = [next(search) for search in islice(cycle(searches), min(count, len(free)))]
    return window.rows.take(free[found])


def likest_to_descriptions(task: Task, window: Window) -> Indices:
    """For each described class that has no label, the row most like its description."""
    free = askable(task, window.rows)
    unseen = np.setdiff1d(np.arange(task.classes), task.labels.seen)
    if task.descriptions is None or not (len(free) and len(unseen) and window.spread.any()):
        return free[:0]
    standardiser = Standardiser.of(window, task.pool.groups, intercept=False)
    weights = described_weights(task.descriptions, task.classes, standardiser)[:, unseen]
    usable = np.flatnonzero(weights.any(axis=0))
    if not len(usable):
        return free[:0]
    random = task.settings.stream("described", len(task.labels))
    chosen = random.permutation(usable)[:MOST_DESCRIBED]
    given, _ = standardiser.restore(weights[:, chosen], np.zeros(len(chosen)))
    return np.asarray(window.rows[free[window.scores(given)[free].argmax(axis=0)]])


def _half_whitened(points: Block) -> Block:
    """With a mean squared length of 1."""
    points = points.astype(np.float64) / np.sqrt(points.std(axis=0) + 1e-12)
    return np.asarray(points / (np.sqrt(np.sum(points**2) / len(points)) or 1))


def _clusters(points: Block, taken: list[int], random: np.random.Generator) -> Iterator[int]:
    """Add to `taken`, again and again, a row that brings many others nearer to a taken one."""
    lengths = np.sum(points**2, axis=1)

    def distances_from(rows: Indices | list[int]) -> Block:
        return np.asarray(lengths[rows, None] + lengths - 2 * points[rows] @ points.T).clip(0)

    gaps, known = np.full(len(points), 4 * lengths.max()), 0
    while True:
        gaps = np.minimum(gaps, distances_from(taken[known:]).min(axis=0, initial=np.inf))
        known = len(taken)
        chances = gaps**2 + 1e-12
        chances[taken] = 0
        trials = random.choice(len(points), CLUSTER_TRIALS, p=chances / chances.sum())
        savings = np.maximum(gaps - distances_from(trials), 0).sum(axis=1)
        taken.append(int(trials[savings.argmax()]))
        yield taken[-1]


def _tails(points: Block, taken: list[int]) -> Iterator[int]:
    """Add the row likeliest to pass TAIL in an unknown direction, given that no taken row does."""
    mean, covariance = np.zeros(points.shape[1]), np.eye(points.shape[1])
    known = 0
    while True:
        for point in points[taken[known:]]:
            along = covariance @ point
            deviation = np.sqrt(point @ along + TAIL_NOISE_VARIANCE)
            margin = (TAIL - point @ mean) / deviation
            ratio = np.exp(-(margin**2) / 2 - log_ndtr(margin)) / np.sqrt(2 * np.pi)
            mean -= along * ratio / deviation
            covariance -= np.outer(along, along) * ratio * (ratio + margin) / deviation**2
        known = len(taken)
        variances = np.sum(points @ covariance * points, axis=1) + TAIL_NOISE_VARIANCE
        margins = (points @ mean - TAIL) / np.sqrt(variances)
        margins[taken] = -np.inf
        taken.append(int(margins.argmax()))
        yield taken[-1]
