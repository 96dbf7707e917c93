"""Fitting a model's probabilities to an audit's answers, so that they leave small residuals.

The model may be too sure, too timid, or lean one way. One curve for all classes mends the first
two, and a ridge regression on every class's probability mends the third. Both are cross-fitted, so
that a residual is as large as it would be on a row with no answer.
"""

import numpy as np

from sparseband.arrays import Block, Indices, Probabilities, Vector

FOLDS = 10
RIDGE = 10.0  # in answers
_LEAST_PROBABILITY = 1e-4


def correct(
    drawn: Probabilities, labels: Indices, weights: Vector, others: Probabilities
) -> tuple[Block, Block]:
    """Fitted values for the answered rows, each without its own answer, and for other rows."""
    answers, weights = np.eye(drawn.shape[1])[labels], weights / weights.mean()
    shapes, terms = _shapes(drawn), _terms(drawn)
    fold_of = np.arange(len(labels)) % FOLDS
    fitted, curves, leans = np.empty_like(answers), [], []
    for fold in np.unique(fold_of):
        held = fold_of == fold
        curve, lean = _fit(shapes, terms, answers, weights * ~held)
        fitted[held] = shapes[held] @ curve + terms[held] @ lean
        curves.append(curve)
        leans.append(lean)
    rest = _shapes(others) @ np.mean(curves, axis=0) + _terms(others) @ np.mean(leans, axis=0)
    return fitted, rest


def _fit(shapes: Block, terms: Block, answers: Block, weights: Vector) -> tuple[Vector, Block]:
    shares = weights / (weights.sum() or 1)
    typical_shape, typical_term = np.tensordot(shares, shapes, 1), shares @ terms
    roots = np.sqrt(weights)[:, None]
    x = (roots[..., None] * (shapes - typical_shape)).reshape(answers.size, -1)
    # A few answers must not bend the curve far: each shape's penalty is that of one answer.
    gram = x.T @ x
    gram += np.diag(gram.diagonal() / len(answers) + 1e-9)
    curve = np.linalg.solve(gram, x.T @ (roots * answers).ravel())
    left, x = answers - shapes @ curve, roots * (terms - typical_term)
    lean = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ (roots * left))
    lean[-1] = shares @ left - typical_term @ lean
    return curve, lean


def _shapes(probabilities: Probabilities) -> Block:
    """Shape (rows, classes, 3). Each sums to zero over the classes, so fitted values sum to one."""
    logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    shapes = np.stack([probabilities, logs, _likeliest(probabilities)], axis=2)
    return np.asarray(shapes - shapes.mean(axis=1, keepdims=True))


def _terms(probabilities: Probabilities) -> Block:
    """The last is the intercept."""
    return np.column_stack([probabilities, _likeliest(probabilities), np.ones(len(probabilities))])


def _likeliest(probabilities: Probabilities) -> Block:
    return np.asarray(probabilities == probabilities.max(axis=1, keepdims=True), np.float64)
