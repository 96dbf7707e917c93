"""How a row's guesses change the probabilities that the served model gives it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Block, Indices, Probabilities
from sparseband.learner.calibration import softmax

MOST_CONFUSIONS = 6  # classes that one guess may speak for or against
FLOOR = 1e-6  # of a probability, so that a guess can overrule any


@dataclass(frozen=True)
class Trust:
    """logits = weight · log(own probabilities) + offsets + the points of the row's guesses."""

    weight: float
    offsets: Sequence[float]  # (k,)
    points: Sequence[tuple[int, int, int, float]]  # a source, its guess, a class, and the logits

    def probabilities(self, own: Probabilities, guesses: Indices) -> Probabilities:
        """`guesses` is (rows, g), with −1 for none. A row with none keeps its own."""
        logits = self.weight * np.log(own + FLOOR) + self.offsets
        for source, column in enumerate(guesses.T):
            table = np.zeros((own.shape[1] + 1, own.shape[1]))  # whose last row is for no guess
            for owner, guess, number, value in self.points:
                table[guess, number] += value * (owner == source)
            logits += table[column]
        has_guess = (guesses >= 0).any(axis=1, keepdims=True)
        return np.where(has_guess, softmax(logits), own)


def fit_trust(
    own: Probabilities, logits: Block, guesses: Indices, tables: Block, known: Indices
) -> Trust:
    """So that `own` stands in for all of some rows' `logits` that their guesses do not explain.

    `logits` are of the `known` classes, and `tables` (g, known, known) has each guess's part.
    """
    points, rest = [], logits.astype(np.float64)
    for source, table in enumerate(tables - np.median(tables, axis=2, keepdims=True)):
        has_guess = np.isin(guesses[:, source], known)
        rest[has_guess] -= table[np.searchsorted(known, guesses[has_guess, source])]
        for guess, row in zip(known.tolist(), table, strict=True):
            largest = np.argsort(-np.abs(row), kind="stable")[:MOST_CONFUSIONS]
            points += [(source, guess, int(known[at]), float(row[at])) for at in largest]
    given = np.log(own[:, known] + FLOOR)
    given, rest = (each - each.mean(axis=1, keepdims=True) for each in (given, rest))
    varying = given - given.mean(axis=0)
    weight = max(float(np.sum(varying * rest) / (np.sum(varying**2) + 1e-9)), 0.0)
    offsets = np.full(own.shape[1], np.log(FLOOR))
    offsets[known] = np.mean(rest - weight * given, axis=0)
    return Trust(weight, offsets.tolist(), points)
