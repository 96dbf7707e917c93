"""A classifier's confidence, as a sign of a row that belongs to none of its classes."""

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Scores, Vector
from sparseband.learner.calibration import softmax

LOWEST = 0.35  # of the ceiling. With a half, 6% or 7% of new texts were called novel


def confidences(scores: Scores, slope: float, catch_all: int | None) -> Vector:
    """The probability of the likeliest of many classes, but for the one that takes the rest."""
    probabilities = softmax(slope * scores)
    if catch_all is not None:
        probabilities[:, catch_all] = 0
    return np.asarray(probabilities.max(axis=1))


def as_if_unlabeled(confidence: Vector, labeled: NDArray[np.bool_]) -> Vector:
    """Rows were labeled because the model doubted them, and it is sure of them only since.

    New rows like them would still be doubted. So they take confidences from just under those of
    the unlabeled rows, which is cheaper than cross-validation and about as well calibrated.
    """
    ceiling = 1.0 if labeled.all() else np.quantile(confidence[~labeled], labeled.mean())
    result = confidence.copy()
    result[labeled] = np.linspace(LOWEST * ceiling, ceiling, labeled.sum())
    return result
