"""What the answers say of a group of tags, on every row of the window."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from sparseband.arrays import Block, Indices, Marks, Vector
from sparseband.learner.contract import TagTask
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.learner.tags.chances import best_thresholds, fit_scaling
from sparseband.learner.tags.hints import Hints
from sparseband.learner.tags.regression import USUAL_SHARE, regress

MOST_TAGS = 128  # in a group, which bounds the memory of its weights


@dataclass(frozen=True, eq=False)
class TagGuide:
    """For t tags, n answers, and the m rows of the window. Everything is in log odds."""

    tags: Indices  # (t,)
    positions: Indices  # (n,) among the task's answers
    answered: Window  # their rows, in that order
    marks: Marks  # (n, t)
    left_out: Block  # (n, t) without the row's own answer
    fitted: Block  # (n, t) with it
    on_window: Block  # (m, t)
    cuts: Vector  # (t,) from which a tag applies
    weights: Block  # (d, t) on the standard features, that score about as it does
    points: Block  # (sources, 2, t) that it gives a guess of absence, and of presence
    guesses: Marks  # (m, sources, t)
    is_informed: NDArray[np.bool_]  # (t,) whether an answer, a name or a guess speaks of it
    variances: Vector  # of the regression's prior


def groups_of(marks: Marks) -> list[Indices]:
    """Tags that about as many answers speak of, since those can share a factorisation."""
    levels = np.rint(2 * np.log2((len(marks) + 1) / (1 + np.sum(marks != UNKNOWN, axis=0))))
    alike = (np.flatnonzero(levels == level) for level in np.unique(levels))
    return [part for tags in alike for part in np.array_split(tags, -(-len(tags) // MOST_TAGS))]


def fit_guide(
    task: TagTask, window: Window, geometry: Geometry, answered: Window, marks: Marks, tags: Indices
) -> TagGuide:
    """`answered` has the rows of `marks`, which are of all tags."""
    positions = np.flatnonzero((marks[:, tags] != UNKNOWN).any(axis=1))
    answered = Window(answered.rows[positions], answered.features[positions])
    marks, hints = marks[np.ix_(positions, tags)], Hints(task, window, geometry, tags)
    found = regress(geometry, answered, marks, hints.of(answered), hints.usual)
    scores = found.residual.of(window)
    for credence, hint in zip(found.credence, hints.of(window), strict=True):
        scores += credence * hint
    scaling = fit_scaling(found.left_out, marks, scores)
    on_window = scaling.log_odds(scores)
    weights = (found.residual.weights + hints.weights(found.credence)) * scaling.slopes
    trust = found.credence[len(found.credence) - hints.sources :] * scaling.slopes
    is_named = hints.weights(np.ones_like(found.credence)).any(axis=0)
    return TagGuide(
        tags,
        positions,
        answered,
        marks,
        scaling.log_odds(found.left_out),
        scaling.log_odds(found.fitted),
        on_window,
        logit(best_thresholds(expit(on_window)).clip(1e-3)),
        weights[: len(geometry.standardiser.columns)],
        np.stack([-trust * USUAL_SHARE, trust * (1 - USUAL_SHARE)], axis=1),
        hints.guesses(window.rows),
        is_named | hints.guessed | (marks == PRESENT).any(axis=0),
        found.variances,
    )
