"""The centre of the hinge solve: few weights that score the examples about as the guide does.

Cutting a guide down to its largest weights would ruin it where features overlap. So features are
chosen and weighted afresh, by forward selection (orthogonal least squares; Chen et al., 1989).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from sparseband.arrays import Block, Indices, Matrix, Vector, dense
from sparseband.learner.guides.standardising import Standardiser

MOST_SPARE_COLUMNS = 600
RIDGE, PRIOR_RIDGE = 0.02, 1e-4  # for every weight alike, and over its prior variance
# How much more a feature must explain to be chosen over one that people read more easily.
OBSCURITY = {"characters": 1.5, "topic": 2.0, "landmark": 2.0, "rank": 1.2}
RUNNERS_UP = 5


@dataclass(frozen=True, eq=False)
class Imitation:
    """m rows, with the labeled ones first."""

    labels: Indices  # their places in the training set
    features: Matrix  # (m, dimension), as given
    scores: Block  # (m,) to aim at, for this class
    rivals: Block  # (m,) the best of the guide's scores for the others
    signs: Vector  # (m,) +1 in the class and −1 outside, by the label or else by the guide
    shares: Vector  # (m,) how much each counts, in all 1
    confidence: Vector  # (m,) from 0 to 1, in each sign


@dataclass(frozen=True, eq=False)
class Aim:
    """The halfspace that is wanted for one class or tag."""

    guided: Block  # (d,) the guide's own weights
    most: int  # weights
    exact: bool  # whether it is to have that many, or no more than are worth having
    deviation: float  # the error in a typical score that bears on its class
    negligible: float  # the squared error that a smaller model may add unnoticed
    intercept: bool


@dataclass(frozen=True, eq=False)
class Centre:
    """A halfspace on c features, each less its mean over the examples and over its spread."""

    columns: Indices  # (c,) places among the standard features: those chosen, then runners-up
    size: int  # how many are chosen
    weights: Vector  # (c,) zero for the runners-up
    intercept: float
    mean: Vector  # (c,) of the standard features; zero without an intercept
    features: Block  # (m, c) the examples, in these units


def find_centre(
    examples: Imitation, aim: Aim, standardiser: Standardiser, squares: Matrix
) -> Centre:
    """`squares` are those of all the labeled rows' standard features."""
    shares, guided, most, negligible = examples.shares, aim.guided, aim.most, aim.negligible
    # A rare class's telling feature hardly varies over the pool, but it does over its labels.
    labeled_shares = np.bincount(examples.labels, shares[: len(examples.labels)], squares.shape[0])
    energy = standardiser.spread**2 + labeled_shares.astype(np.float32) @ squares
    candidates = _candidates(guided**2 * energy, most, negligible)

    spread = standardiser.spread[candidates]
    block = dense(standardiser.standardise(examples.features, candidates))
    mean = (shares.astype(np.float32) @ block) * aim.intercept
    block -= mean
    block /= spread.astype(np.float32)
    intercept = float(shares @ examples.scores * aim.intercept)
    weighted = block * np.sqrt(shares, dtype=np.float32)[:, None]
    gram = (weighted.T @ weighted).astype(np.float64)
    moments = (shares * (examples.scores - intercept)).astype(np.float32) @ block
    # The ridge pulls toward the guide's weights, so that look-alike features do not cancel out.
    ridge = RIDGE + PRIOR_RIDGE / (standardiser.relevance[candidates] * spread**2)
    np.fill_diagonal(gram, (1 + 1e-4) * np.diag(gram) + ridge)
    moments = moments + ridge * guided[candidates] * spread

    obscurity = np.array(
        [OBSCURITY.get(kind, 1.0) for kind in standardiser.kinds[candidates].tolist()]
    )
    path = _select(gram, moments, obscurity, most + RUNNERS_UP)
    size = min(most, len(path.order))
    if not aim.exact:
        forgone = np.cumsum(path.gains[size - 1 :: -1] ** 2)  # by stopping before each
        size = max(1, int(np.sum(forgone > negligible)))
    kept = path.order[: size + RUNNERS_UP]
    weights = np.zeros(len(kept))
    weights[:size] = solve_triangular(path.factor[:size, kept[:size]], path.gains[:size])
    return Centre(candidates[kept], size, weights, intercept, mean[kept], block[:, kept])


def _candidates(importance: Vector, most: int, negligible: float) -> Indices:
    count = min(most + MOST_SPARE_COLUMNS, 3 * most + 100, len(importance))
    order = np.flatnonzero(importance >= np.partition(importance, -count)[-count])
    order = order[np.argsort(-importance[order], kind="stable")[:count]]
    left_out = importance.sum() - np.cumsum(importance[order])
    return order[: 1 + np.sum(left_out > 0.1 * negligible) + RUNNERS_UP]


@dataclass(frozen=True, eq=False)
class _Path:
    order: Indices
    gains: Vector  # their squares are what each feature takes off the squared error
    factor: Block  # the Cholesky factor of the Gram matrix, pivoted in that order


def _select(gram: Block, moments: Vector, obscurity: Vector, most: int) -> _Path:
    """Add whichever feature lowers the squared error most, again and again."""
    most = min(most, len(moments))
    order, gains, factor = np.empty(most, np.intp), np.empty(most), np.empty((most, len(moments)))
    unexplained, moments = np.diag(gram).copy(), moments.copy()
    for step in range(most):
        merit = moments**2 / (unexplained * obscurity)
        merit[order[:step]] = -1
        best = order[step] = merit.argmax()
        length = np.sqrt(unexplained[best])
        row = factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / length
        gains[step] = moments[best] / length
        moments -= gains[step] * row
        unexplained = np.maximum(unexplained - row**2, RIDGE)
    return _Path(order, gains, factor)
