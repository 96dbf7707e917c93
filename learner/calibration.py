"""From a model's scores to the probability of each class.

For two classes this is Platt scaling (Platt, 1999), and for more, temperature scaling (Guo et al.,
2017), which never changes which class is best.
"""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Indices, Probabilities, Scores, Vector

STEEPEST = 200.0  # logits for each standard deviation of the scores
FLATTEST = 1e-3


@dataclass(frozen=True)
class Calibration:
    slope: float  # logits for each unit of score
    offset: float = 0.0  # two classes: the log odds of class 1 at a score of zero
    unseen: float = 0.0  # more: the probability that the classes with no scorer share equally

    def probabilities(self, scores: Scores) -> Probabilities:
        if scores.ndim == 1:
            return softmax(scores[:, None] * (0, self.slope) + (0, self.offset))
        probabilities, unknown = softmax(self.slope * scores), np.isneginf(scores)
        if not unknown.any():
            return probabilities
        each = self.unseen / unknown.sum(axis=1, keepdims=True)
        return np.where(unknown, each, (1 - self.unseen) * probabilities)


def calibrate(scores: Scores, targets: Probabilities, weights: Vector | None = None) -> Calibration:
    """The calibration with the least cross-entropy to `targets`, of shape (rows, classes)."""
    from scipy.optimize import minimize

    shares = np.ones(len(scores)) if weights is None else weights
    masses = targets * (shares / shares.sum())[:, None]
    unseen, two = 0.0, scores.ndim == 1
    if two:
        scores = np.column_stack([0 * scores, scores])
    else:
        known = np.isfinite(scores[0])
        unseen = float(masses[:, ~known].sum())
        scores, masses = scores[:, known], masses[:, known]
    scores = scores - scores.mean(axis=1, keepdims=True)
    unit = 2 * float(np.sqrt(np.mean(scores**2))) or 1.0
    scores, totals = scores / unit, masses.sum(axis=1, keepdims=True)
    second = np.arange(scores.shape[1]) * two  # what the offset is added to

    def loss(parameters: Vector) -> tuple[float, Vector]:
        logits = parameters[0] * scores + parameters[1] * second
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        residuals = totals * np.exp(logits) - masses
        gradient = np.array([np.sum(residuals * scores), np.sum(residuals * second)])
        return -float(np.sum(masses * logits)), gradient

    limits = [(FLATTEST, STEEPEST), (-STEEPEST, STEEPEST)]
    best = minimize(loss, np.array([1.0, 0.0]), jac=True, bounds=limits, tol=1e-9).x
    return Calibration(float(best[0]) / unit, float(best[1]), min(unseen, 1.0))


def calibrate_on_labels(scores: Scores, classes: Indices) -> Calibration:
    """From labeled rows alone, for a strategy that has no probabilities of its own.

    Rows were chosen by their features, not their classes, so the chance of a class given a score
    is the same among them as in the pool. Smoothed targets keep it short of certainty.
    """
    count = 2 if scores.ndim == 1 else scores.shape[1]
    sizes = np.bincount(classes, minlength=count)
    doubt = (
        1 / (sizes[classes] + 2.0) if count == 2 else np.full(len(classes), 2 / (len(classes) + 4))
    )
    others = np.ones(count) if count == 2 else 1.0 * np.isfinite(scores[0])
    targets = np.outer(doubt, others / max(others.sum() - 1, 1))
    targets[np.arange(len(classes)), classes] = 1 - doubt
    fitted = calibrate(scores, targets)
    # Good–Turing: the classes not yet seen are as likely as those that were seen just once.
    unseen = (np.sum(sizes == 1) + 0.5) / (len(classes) + 1) * (not others.all())
    # An unseen class is never likelier than the average seen one.
    return Calibration(fitted.slope, fitted.offset, float(min(unseen, 1 - others.mean())))


def softmax(logits: Scores) -> Probabilities:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
