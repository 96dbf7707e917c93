"""The next band: rows whose best two classes are close, and some from unvisited parts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtr

from sparseband.arrays import Block, Indices, Matrix, Vector, dense
from sparseband.learner.contract import Band, Task
from sparseband.learner.decision import margins
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Window
from sparseband.learner.strategies.adaptive.belief import GuidedBelief
from sparseband.learner.strategies.adaptive.covering import covering_order
from sparseband.learner.strategies.adaptive.explore import explore, likest_to_descriptions
from sparseband.learner.strategies.adaptive.frontier import Frontier, frontier_of
from sparseband.learner.strategies.basics import ONE_CLASS, next_uniform_band

BAND_ROWS = 50
BATCH = 10
CANDIDATES = 100
SETTLED = 0.2  # the chance of a surprise in the next batch, below which it explores as well
MOST_EXPLORING = 0.5  # of the band
FIRST_EXPLORING, EXPLORING_LABELS = 0.4, 20  # a share that falls to one row in ten at 150 labels
SCREENED_NEAR, SCREENED_FAR = 500, 100
SKETCH_WIDTH = 64
COPY_DISTANCE = 0.04  # squared, as a share of that between two random rows
LEAST_FEATURES_FOR_COPIES = 8  # with fewer, rows near one boundary cannot help being alike


def search_for_second_class(task: Task) -> Band:
    """The band until two classes have labels. Uniform draws are its reserve."""
    uniform, window = next_uniform_band(task, ONE_CLASS), task.pool.window(len(task.labels))
    found = explore(task, window, BAND_ROWS, tails=True)
    found = _interleave(found, likest_to_descriptions(task, window), MOST_EXPLORING)
    rows = np.concatenate([found, uniform.rows[~np.isin(uniform.rows, found)]])[: task.queue_size]
    return Band(rows, inside=len(rows), reason=ONE_CLASS)


def choose_band(task: Task, belief: GuidedBelief) -> Band:
    frontier = frontier_of(task, belief)
    if not (count := len(frontier.rows)):  # the window is used up, and perhaps the pool
        return replace(next_uniform_band(task), inside=0)

    # Ranks reach to the end, in case everything near the boundary is one row in many copies.
    far = np.geomspace(min(SCREENED_NEAR, count), count, SCREENED_FAR).astype(int) - 1
    ranks = np.union1d(np.arange(min(SCREENED_NEAR, count)), far)
    copies = _near_copies(task, belief.training.standardiser, frontier.features(ranks))
    priority = np.arange(1, count + 1)
    priority[ranks] *= 1 + np.tril(copies, -1).sum(axis=1)
    order = np.argsort(priority, kind="stable")[: task.queue_size + BAND_ROWS]
    if belief.guide.covariance:
        order[:CANDIDATES] = _covered(belief.guide.covariance, frontier, order[:CANDIDATES])
    nearest, share = frontier.rows[order], _exploring_share(task, belief, frontier.gaps[order])

    inside = nearest[:BAND_ROWS]
    if wanted := int(share * len(inside)):
        clusters = explore(task, belief.window, wanted, tails=False)
        described = likest_to_descriptions(task, belief.window)
        inside = _interleave(inside, _interleave(clusters, described, 0.5), share)
    inside = inside[: task.queue_size]
    queue = np.concatenate([inside, nearest[~np.isin(nearest, inside)]])[: task.queue_size]
    features = frontier.features(np.flatnonzero(np.isin(frontier.rows, inside)))
    return Band(queue, len(inside), float(margins(belief.fit.decision.scores(features)).max()))


def _covered(covariance: Callable[[Window], Block], frontier: Frontier, ranks: Indices) -> Indices:
    """Covering lowers only the variance that labels can remove, so it takes turns with margins."""
    between = covariance(Window(frontier.rows[ranks], frontier.features(ranks)))
    covering = ranks[covering_order(frontier.gaps[ranks], between)]
    return _interleave(covering, ranks, 1 / (1 + float(np.median(np.diag(between)).clip(0))))


def _exploring_share(task: Task, belief: GuidedBelief, gaps: Vector) -> float:
    """Of the band, for rows that may show an unseen class, or an unseen part of one."""
    surprise = np.mean(ndtr(-gaps[:BATCH] / np.sqrt(belief.guide.predictive_variance)))
    if surprise < SETTLED:  # the boundary runs through a gap, so what is left lies elsewhere
        return MOST_EXPLORING
    # Laplace's rule of succession gives the chance that a batch of random rows has a new class.
    labels, unseen = len(task.labels), task.classes - len(task.labels.seen)
    share = BATCH * unseen / (labels + task.classes)
    if belief.guide.name == "dense":  # which may be sure of a whole region, and wrong
        share = max(share, EXPLORING_LABELS / (labels + EXPLORING_LABELS / FIRST_EXPLORING))
    return min(share, MOST_EXPLORING)


def _interleave(rows: Indices, others: Indices, share: float) -> Indices:
    """As many as `rows`, of which about this share are `others`, evenly spread."""
    turns = np.append(np.arange(len(rows)) * share, (np.arange(len(others)) + 0.5) * (1 - share))
    merged = np.append(rows, others)[np.argsort(turns, kind="stable")]
    return np.array(list(dict.fromkeys(merged)), np.intp)[: len(rows)]


def _near_copies(task: Task, standardiser: Standardiser, features: Matrix) -> NDArray[np.bool_]:
    """Which pairs of these rows are nearly the same, judged on a count sketch of each."""
    width = len(standardiser.columns)
    if width < LEAST_FEATURES_FOR_COPIES:
        return np.eye(features.shape[0], dtype=bool)
    signs = task.settings.stream("sketch").choice([-1.0, 1.0], width)
    sketcher = csr_array(
        (signs * standardiser.scale, (standardiser.columns, np.arange(width) % SKETCH_WIDTH)),
        shape=(standardiser.dimension, SKETCH_WIDTH),
    )
    sketches = dense(features @ sketcher)
    sketches -= sketches.mean(axis=0)
    lengths = np.sum(sketches**2, axis=1)
    distances = lengths[:, None] + lengths - 2 * sketches @ sketches.T
    return np.asarray(distances <= COPY_DISTANCE * 2 * np.sum(standardiser.spread**2))
