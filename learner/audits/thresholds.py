"""The precision and recall of each threshold, from answers that the model did not learn from.

The chance of the class is a logistic curve in the model's log odds, which a Gaussian process may
bend. Curves drawn from the posterior are summed over the pool.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from sparseband.arrays import Block, Vector

Measure = Literal["precision", "recall"]
LOW, VALUE, HIGH = range(3)
QUANTILES = (0.025, 0.5, 0.975)
OFFSET, SLOPE, BEND = 3.0, 10.0, 0.6  # prior deviations, in logits; see benchmarks/thresholds.py
_KNOTS = np.linspace(-4, 4, 13)  # of the bends, in deviations of the pool's log odds
SURE, LEAST_SHARE = 0.8, 0.25  # a row's chance that is always called; of a precision, that never is
FEWEST_CALLED, MOST_FALSE = 20, 0.8  # rows, and a share of the others: beyond is of no use


class Tradeoff(NamedTuple):
    threshold: Vector  # descending
    share: Vector  # of the rows, that each calls
    precision: Vector  # (3, thresholds): LOW, VALUE and HIGH
    recall: Vector

    def choose(self, measure: Measure, wanted: float, end: int = LOW) -> int | None:
        """The best place at which this end of the range reaches the target."""
        hits, enough = self.share * self.precision[VALUE], getattr(self, measure)[end] >= wanted
        enough &= (measure == "precision") | (self.share - hits <= MOST_FALSE * (1 - hits[-1]))
        gains = hits - self.share * (SURE if measure == "recall" else LEAST_SHARE * wanted)
        return int(np.where(enough, gains, -np.inf).argmax()) if enough.any() else None


def trade_off(pool: Vector, claimed: Vector, members: Vector, weights: Vector) -> Tradeoff:
    """From the model's probabilities for the pool and for answered rows, and who is a member."""
    pool = np.sort(pool)  # cut into groups by rank, and by value so that none spans a gap
    cuts = np.r_[np.arange(400) * len(pool) // 400, pool.searchsorted(np.arange(20) / 20)]
    lowest = np.unique(pool[cuts[cuts <= max(len(pool) - FEWEST_CALLED, 0)]])[::-1]
    groups, answered = (np.searchsorted(-lowest[:-1], -each) for each in (pool, claimed))
    rows, odds = np.bincount(groups), logit(pool.clip(1e-300, 1 - 1e-15))
    x = np.bincount(groups, odds) / rows / (odds.std() or 1)
    x -= np.median(x[answered])
    basis = np.c_[OFFSET + 0 * x, SLOPE * x, BEND * np.exp(-((x[:, None] - _KNOTS) ** 2))]
    counts = np.array([np.bincount(answered, w, len(x)) for w in (weights, weights * members)])
    rates = expit(_draw_curves(basis, *counts)).clip(1e-9, 1 - 1e-9)
    hits, called = np.cumsum(rows[:, None] * rates, axis=0), np.cumsum(rows)
    ranges = (np.quantile(hits / whole, QUANTILES, axis=1) for whole in (called[:, None], hits[-1]))
    below = np.append(pool[::-1], 0)[called]  # halfway there, rounding moves no row across
    return Tradeoff((lowest + below) / 2, called / len(pool), *ranges)


def _draw_curves(basis: Block, seen: Vector, found: Vector) -> Block:
    """Logits, from Laplace's approximation. Resampling drops the flat ones that it wrongly has."""
    mode, random = np.zeros(basis.shape[1]), np.random.default_rng(0)  # a question has one answer
    for _ in range(30):
        rates = expit(basis @ mode)
        spread = np.linalg.inv(basis.T * (seen * rates * (1 - rates)) @ basis + np.eye(len(mode)))
        mode += spread @ (basis.T @ (found - seen * rates) - mode)
    noise = random.normal(size=(len(mode), 2000))
    logits = basis @ (drawn := mode[:, None] + np.linalg.cholesky(spread) @ noise)
    fit = found @ logits - seen @ np.logaddexp(0, logits) + (noise**2 - drawn**2).sum(axis=0) / 2
    return np.asarray(logits[:, random.choice(len(fit), 1000, p=softmax(fit))])
