"""From the regression's scores to each tag's log odds, and to its threshold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from sparseband.arrays import Block, Marks, Vector
from sparseband.learner.tags import PRESENT, UNKNOWN

# The map that the tags share: logits for a unit of score, for a deviation of it over the pool,
# and for a unit of the log odds of its mean. Each has its usual value and a deviation.
USUAL = np.array([5.0, 0.5, 0.5, -1.5])
DEVIATIONS = np.array([3.0, 0.3, 0.3, 1.5])
OWN_SLOPE, OWN_OFFSET = 0.2, 0.4  # deviations of a tag from that map
LEAST_SLOPE = 1e-3
MOST_MARKS = 100_000
OWN_SHARE = 0.5  # of a threshold, that serves the tag's own F1 and not that of all tags together
MOST_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Scaling:
    """log odds = slopes · scores + offsets"""

    slopes: Vector
    offsets: Vector

    def log_odds(self, scores: Block) -> Block:
        return np.asarray(scores * self.slopes + self.offsets, np.float32)


def fit_scaling(left_out: Block, marks: Marks, on_pool: Block) -> Scaling:
    """Platt scaling with one map for all tags, from which each may stray as its answers demand.

    A rare tag's scores stay low even where it is sure, so a score also counts by how unusual it is.
    """
    from scipy.optimize import minimize  # slow to import, and only fits need it

    step, count = 1 + marks.size // MOST_MARKS, marks.shape[1]
    known, present = marks[::step] != UNKNOWN, marks[::step] == PRESENT
    mean, spread = on_pool.mean(axis=0, dtype=np.float64), on_pool.std(axis=0, dtype=np.float64)
    spread += 0.2 * spread.mean() + 1e-6
    share = mean.clip(0.005, 0.995)
    standard, odds = (left_out[::step] - mean) / spread, np.log(share / (1 - share))

    def line(free: Vector) -> tuple[Vector, Vector]:
        """Of the standard scores. The parameters are in units of their prior deviations."""
        shared, own = USUAL + DEVIATIONS * free[:4], free[4:].reshape(2, count)
        slopes = shared[0] * spread + shared[1] + OWN_SLOPE * own[0]
        return slopes, shared[2] * odds + shared[3] + OWN_OFFSET * own[1]

    def loss(free: Vector) -> tuple[float, Vector]:
        slopes, offsets = line(free)
        logits = standard * slopes + offsets
        misses = known * (expit(logits) - present)
        by_slope, by_offset = np.sum(misses * standard, axis=0), misses.sum(axis=0)
        shared = [by_slope @ spread, by_slope.sum(), by_offset @ odds, by_offset.sum()]
        gradient = np.r_[DEVIATIONS * shared, OWN_SLOPE * by_slope, OWN_OFFSET * by_offset]
        total = np.sum(known * (np.logaddexp(0, logits) - present * logits))
        return float(total + free @ free / 2), gradient + free

    slopes, offsets = line(
        minimize(loss, np.zeros(4 + 2 * count), jac=True, method="L-BFGS-B", tol=1e-5).x
    )
    slopes = np.maximum(slopes, LEAST_SLOPE) / spread
    return Scaling(slopes, offsets - slopes * mean)


def best_thresholds(chances: Block) -> Vector:
    """The best cut for an F1 is half of that F1 (Lipton et al., 2014), as the chances expect it."""
    chances = chances[:: 1 + len(chances) // MOST_ROWS]
    together = _best_f1(chances.reshape(-1, 1))
    return np.asarray((OWN_SHARE * _best_f1(chances) + (1 - OWN_SHARE) * together) / 2)


def _best_f1(chances: Block) -> Vector:
    """For each column, by fixed-point iteration."""
    f1 = np.zeros(chances.shape[1])
    for _ in range(8):
        called = chances > f1 / 2
        f1 = (
            2 * np.sum(chances * called, axis=0) / (called.sum(axis=0) + chances.sum(axis=0) + 1e-9)
        )
    return f1
