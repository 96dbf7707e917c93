"""How far a guess raises a row in the ranking, when the goal is to find positives."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sparseband.arrays import Indices, Vector

# In logits, from a negative guess to a positive one, and for a deviation of the ranker's score.
USUAL_LIFT, LIFT_DEVIATION = 3.0, 2.0
RANKER_SLOPE = 1.5
INTERCEPT_DEVIATION = 5.0


def lifted(scores: Vector, guesses: Indices, lifts: Vector) -> Vector:
    """`scores` have a deviation of 1 over the pool, and `guesses` is (rows, g)."""
    return np.asarray(RANKER_SLOPE * scores + _signs(guesses) @ lifts)


def learn_lifts(scores: Vector, guesses: Indices, positive: NDArray[np.bool_]) -> Vector:
    """(g,) by logistic regression on labeled rows, with `scores` that did not see their labels."""
    from scipy.optimize import minimize  # slow to import, and only fits need it

    signs = np.column_stack([_signs(guesses), np.ones(len(guesses))])
    usual = np.append(np.full(guesses.shape[1], USUAL_LIFT), 0)
    precisions = np.append(np.full(guesses.shape[1], LIFT_DEVIATION), INTERCEPT_DEVIATION) ** -2

    def loss(lifts: Vector) -> tuple[float, Vector]:
        logits, pull = RANKER_SLOPE * scores + signs @ lifts, precisions * (lifts - usual)
        total = np.sum(np.logaddexp(0, logits) - positive * logits) + pull @ (lifts - usual) / 2
        return float(total), (expit(logits) - positive) @ signs + pull

    return np.asarray(minimize(loss, usual, jac=True).x[:-1].clip(0))


def _signs(guesses: Indices) -> Vector:
    return np.where(guesses < 0, 0, guesses - 0.5)
