"""The next band: rows on which many tags are in doubt, above all those with few examples."""

import numpy as np
from scipy.special import expit

from sparseband.arrays import Block, Indices, Vector, stack
from sparseband.learner.contract import Band, TagTask
from sparseband.learner.guides.gaussian import given_labels
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window
from sparseband.learner.strategies.basics import askable, next_uniform_band
from sparseband.learner.tags import PRESENT
from sparseband.learner.tags.guide import TagGuide
from sparseband.learner.tags.regression import covariance

BAND_ROWS, CANDIDATES = 50, 600
MOST_BEARING = 400  # answers, the newest
RARITY = 0.75  # the power of its examples by which a tag counts less


def doubt_of(guide: TagGuide) -> Vector:
    """For each row of the window."""
    chances = expit(guide.on_window)
    examples = np.sum(guide.marks == PRESENT, axis=0)
    return np.asarray((chances * (1 - chances)) @ (1.0 + examples) ** -RARITY)


def choose_band(
    task: TagTask, window: Window, geometry: Geometry, doubt: Vector, guide: TagGuide
) -> Band:
    """`guide` is that of the tags with the most answers."""
    free = askable(task, window.rows)
    if not len(free):  # the window is used up, and perhaps the pool
        return next_uniform_band(task)
    order = free[np.argsort(-doubt[free], kind="stable")][: task.queue_size + CANDIDATES]
    best, bearing = order[:CANDIDATES], slice(-MOST_BEARING, None)
    answered = guide.answered.rows[bearing]
    both = Window(
        np.append(answered, window.rows[best]),
        stack(guide.answered.features[bearing], window.features[best]),
    )
    between = given_labels(covariance(geometry, both, guide.variances), np.ones(len(answered)))
    inside = best[_covering(doubt[best], between)]
    queue = np.append(inside, order[~np.isin(order, inside)])[: task.queue_size]
    return Band(window.rows[queue], min(len(inside), len(queue)))


def _covering(doubt: Vector, between: Block) -> Indices:
    """Again and again, the row whose answer would tell the most about the doubtful ones."""
    order: list[int] = []
    for _ in range(min(BAND_ROWS, len(doubt))):
        variances = np.diag(between).clip(0) + 1
        gains = doubt * (between**2 @ doubt) / variances
        gains[order] = -1
        order.append(best := int(gains.argmax()))
        between = between - np.outer(between[best], between[best] / variances[best])
    return np.array(order, np.intp)
