"""The centre of the hinge solve: few weights that score the examples about as the guide does.

Cutting a guide down to its largest weights would ruin it where features overlap. So features are
chosen and weighted afresh, by forward selection (orthogonal least squares; Chen et al., 1989).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from sparseband.arrays import Block, Indices, Vector
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Window
from sparseband.learner.sparsify.examples import Examples

MOST_SPARE_COLUMNS = 600
RIDGE, PRIOR_RIDGE = 0.02, 1e-4  # for every weight alike, and over its prior variance
# How much more a feature must explain to be chosen over one that people read more easily.
OBSCURITY = {"characters": 1.5, "topic": 2.0, "landmark": 2.0, "rank": 1.2}
RUNNERS_UP = 5


@dataclass(frozen=True, eq=False)
class Centre:
    """A halfspace on c features, each less its mean over the examples and over its spread."""

    columns: Indices  # (c,) places among the standard features: those chosen, then runners-up
    size: int  # how many are chosen
    weights: Vector  # (c,) zero for the runners-up
    intercept: float
    mean: Vector  # (c,) of the standard features; zero without an intercept
    features: Block  # (examples, c) in these units


class Selector:
    """Picks up to `most` features: that many if `exact`, or else those that are worth having."""

    def __init__(
        self, standardiser: Standardiser, window: Window, labeled: Window, most: int, exact: bool
    ) -> None:
        self._standardiser, self._window, self._labeled = standardiser, window, labeled
        self._most, self._exact = most, exact
        standard = standardiser.standardise(labeled.features)
        self._squares = (standard * standard).T
        self._obscurity = np.ones(len(standardiser.kinds))
        for kind, obscurity in OBSCURITY.items():
            self._obscurity[standardiser.kinds == kind] = obscurity

    def centre(
        self, examples: Examples, guided: Block, negligible: float, has_intercept: bool
    ) -> Centre:
        """`guided` are the guide's own weights."""
        standardiser, shares = self._standardiser, examples.shares.astype(np.float32)
        candidates = self._candidates(examples, guided, negligible)
        spread = standardiser.spread[candidates]
        parts = self._labeled.features[examples.labels], self._window.features[examples.places]
        block = np.vstack([standardiser.pick(part, candidates) for part in parts])
        mean = (shares @ block) * has_intercept
        block -= mean
        block /= spread.astype(np.float32)
        intercept = float(examples.shares @ examples.scores * has_intercept)
        weighted = block * np.sqrt(shares)[:, None]
        gram = (weighted.T @ weighted).astype(np.float64)
        moments = (shares * (examples.scores - intercept)).astype(np.float32) @ block

        # The ridge pulls toward the guide's weights, so that look-alike features do not cancel out.
        ridge = RIDGE + PRIOR_RIDGE / (standardiser.relevance[candidates] * spread**2)
        np.fill_diagonal(gram, (1 + 1e-4) * np.diag(gram) + ridge)
        moments = moments + ridge * guided[candidates] * spread
        order, gains, factor = _select(
            gram, moments, self._obscurity[candidates], self._most + RUNNERS_UP
        )
        size = min(self._most, len(order))
        if not self._exact:
            forgone = np.cumsum(gains[size - 1 :: -1] ** 2)  # by stopping before each
            size = max(1, int(np.sum(forgone > negligible)))
        kept = order[: size + RUNNERS_UP]
        weights = np.zeros(len(kept))
        weights[:size] = solve_triangular(factor[:size, kept[:size]], gains[:size])
        features = block.take(kept, axis=1)
        return Centre(candidates[kept], size, weights, intercept, mean[kept], features)

    def _candidates(self, examples: Examples, guided: Block, negligible: float) -> Indices:
        # A rare class's telling feature hardly varies over the pool, but it does over its labels.
        shares = np.zeros(len(self._labeled.rows), np.float32)
        shares[examples.labels] = examples.shares[: len(examples.labels)]
        importance = guided**2 * (self._standardiser.spread**2 + self._squares @ shares)
        count = min(self._most + MOST_SPARE_COLUMNS, 3 * self._most + 100, len(importance))
        order = np.flatnonzero(importance >= np.partition(importance, -count)[-count])
        order = order[np.argsort(-importance[order], kind="stable")[:count]]
        left_out = importance.sum() - np.cumsum(importance[order])
        return order[: 1 + np.sum(left_out > 0.1 * negligible) + RUNNERS_UP]


def _select(
    gram: Block, moments: Vector, obscurity: Vector, most: int
) -> tuple[Indices, Vector, Block]:
    """Add whichever feature lowers the squared error most, again and again.

    Gives their order, the roots of what each takes off that error, and the Cholesky factor.
    """
    most = min(most, len(moments))
    order, gains, factor = np.empty(most, np.intp), np.empty(most), np.empty((most, len(moments)))
    unexplained, moments, taken = np.diag(gram).copy(), moments.copy(), np.zeros(len(moments))
    for step in range(most):
        best = order[step] = (moments * moments / (unexplained * obscurity) - taken).argmax()
        taken[best], length = np.inf, unexplained[best] ** 0.5
        row = factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / length
        gains[step] = gain = moments[best] / length
        moments -= gain * row
        unexplained = np.maximum(unexplained - row * row, RIDGE)
    return order, gains, factor
