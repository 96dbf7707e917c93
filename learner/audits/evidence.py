"""What held-out answers say of a model other than the one that they were drawn or judged by."""

import numpy as np
from scipy.ndimage import median_filter

from sparseband.arrays import Indices, Scores, Vector
from sparseband.learner.calibration import Calibration, calibrate

CHANCE_GAIN = 6.0  # of twice the log-likelihood: a right calibration seldom gains more by refitting


def effective(weights: Vector, claimed: Vector | None = None) -> Vector:
    """Scaled to Kish's effective size. A curve in `claimed` needs them only beside neighbours."""
    if claimed is not None:
        order = np.argsort(claimed, kind="stable")
        weights = (
            weights
            / median_filter(weights[order], 9, mode="nearest")[np.argsort(order, kind="stable")]
        )
    return np.asarray(weights * weights.sum() / (weights @ weights))


def at_same_rank(values: Vector, theirs: Vector, ours: Vector) -> Vector:
    """A stand-in's probabilities on the model's scale, given those of both for the pool."""
    first, last = (np.searchsorted(np.sort(theirs), values, side) for side in ("left", "right"))
    return np.asarray(np.sort(ours)[((first + last - 1) // 2).clip(0)])


def recalibrate(
    prior: Calibration, scores: Scores, classes: Indices, weights: Vector
) -> Calibration:
    """Move toward the answers as far as they refute the prior, after James and Stein."""
    claimed = prior.probabilities(scores)
    answers = np.eye(claimed.shape[1])[classes]
    refitted = calibrate(scores, answers, weights).probabilities(scores)
    gain = 2 * weights @ np.log((refitted + 1e-9) / (claimed + 1e-9))[answers > 0]
    if gain <= CHANCE_GAIN:
        return prior
    return calibrate(scores, answers + CHANCE_GAIN / gain * (claimed - answers), weights)
