"""Gaussian process regression of marks on features, for many tags with one factorisation.

The prior mean is a blend of *hints*, such as a row's likeness to each tag's name. Between sweeps,
the marginal likelihood sets a scale for each kind of feature, and the credence of each hint.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Block, Marks, Matrix, Vector, beside
from sparseband.learner.guides.dense import learn_credence, learn_scales
from sparseband.learner.guides.gaussian import ExactSolver, IterativeSolver, Prior
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window
from sparseband.learner.tags import PRESENT, UNKNOWN

MOST_EXACT_ROWS = 2000
SWEEPS, SWEEPS_FOR_MANY_ROWS, MANY_ROWS = 4, 2, 800
# Variances, as shares of that of a typical tag's marks.
SIGNAL, SURROUNDING_SIGNAL, NOISE, INTERCEPT = 1.0, 0.2, 0.15, 0.1
USUAL_SHARE = 0.1  # of the rows that have a tag, until answers say otherwise
CREDENCE_DEVIATION = 0.3


@dataclass(frozen=True, eq=False)
class Linear:
    """Scores for t tags, linear in a row's standard features (d) and its surroundings (r)."""

    geometry: Geometry
    weights: Block  # (d + r, t)
    intercepts: Vector  # the mean scores over the pool

    def of(self, rows: Window) -> Block:
        standardiser = self.geometry.standardiser
        own, around = np.split(self.weights, [len(standardiser.columns)])
        weights, intercepts = standardiser.restore(own, self.intercepts)
        surroundings = self.geometry.surroundings(rows.features, rows.rows)
        scores = rows.scores(weights) + intercepts + surroundings @ around.astype(np.float32)
        return np.asarray(scores, np.float32)


@dataclass(frozen=True, eq=False)
class Regression:
    residual: Linear  # what the hints leave to explain
    credence: Block  # (hints, t)
    left_out: Block  # (n, t): each row's scores, hints and all, without its own marks
    fitted: Block  # (n, t): with them
    variances: Vector  # (d + r,) of the weights' prior, beside a noise of variance 1


def regress(
    geometry: Geometry,
    rows: Window,
    marks: Marks,
    hints: Sequence[Block] = (),
    usual: Sequence[float] = (),
) -> Regression:
    """`marks` and each of `hints` are (n, t). `usual` is the credence of each before any answer."""
    known, present = marks != UNKNOWN, marks == PRESENT
    shares = (present.sum(axis=0) + 2 * USUAL_SHARE) / (known.sum(axis=0) + 2)
    base, unit = float(shares.mean()), float(np.sqrt(np.mean(shares * (1 - shares))))
    features, prior = design(geometry, rows), _prior(geometry)
    centres = np.outer(usual, np.ones(marks.shape[1]))
    if not len(marks):
        none = np.empty(marks.shape)
        nothing = Linear(geometry, np.zeros((len(prior.shape), len(shares))), shares)
        return Regression(nothing, centres, none, none, prior.shape / NOISE)

    is_few, random = len(marks) <= MOST_EXACT_ROWS, np.random.default_rng(0)
    solver = ExactSolver(features, prior) if is_few else IterativeSolver(features, prior, random)
    clues = np.reshape(hints, (len(hints), *marks.shape)) / unit
    credence, log_scales = centres, np.zeros(prior.groups.max() + 1)
    targets, precisions = (present - base) / unit, np.full((len(marks), 1), 1 / NOISE)
    left_out = np.einsum("ht,hnt->nt", credence, clues) + (shares - base) / unit
    for sweeps_left in reversed(range(SWEEPS if len(marks) < MANY_ROWS else SWEEPS_FOR_MANY_ROWS)):
        # An unknown mark is given the value that the others expect of it, and so pulls on nothing.
        targets = np.where(known, targets, left_out)
        unexplained = targets - np.einsum("ht,hnt->nt", credence, clues)
        posterior = solver.solve(np.exp(log_scales), precisions, precisions * unexplained)
        pulls = precisions * (unexplained - posterior.scores)
        left_out = targets - pulls * (NOISE + posterior.cavity_variances)
        if sweeps_left:
            log_scales = learn_scales(log_scales, posterior)
            curvatures = known / (NOISE + posterior.cavity_variances)
            credence = learn_credence(
                credence, centres, clues, pulls * known, curvatures, CREDENCE_DEVIATION
            )
    solved = unit * solver.weights()
    return Regression(
        Linear(geometry, solved[:-1], base + solved[-1]),
        credence,
        base + unit * left_out,
        base + unit * (targets - pulls * NOISE),
        np.exp(log_scales)[prior.groups] * prior.shape / NOISE,
    )


def design(geometry: Geometry, rows: Window) -> Matrix:
    """(rows, d + r)"""
    surroundings = geometry.surroundings(rows.features, rows.rows)
    return beside(geometry.standardiser.standardise(rows.features), surroundings)


def covariance(geometry: Geometry, rows: Window, variances: Vector) -> Block:
    """Of these rows' scores, before any answer."""
    return _prior(geometry).kernel(design(geometry, rows), variances) + INTERCEPT / NOISE


def _prior(geometry: Geometry) -> Prior:
    standardiser, count = geometry.standardiser, geometry.axes.shape[1]
    kinds = np.append(standardiser.kinds, ["surroundings"] * count)
    return Prior(
        np.append(SIGNAL * standardiser.relevance, np.full(count, SURROUNDING_SIGNAL)),
        np.unique(kinds, return_inverse=True)[1],
        np.append(standardiser.mean, np.zeros(count)),
        INTERCEPT,
    )
