"""One support vector machine, solved in the dual by libsvm, with its duality gap."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparseband.arrays import Indices, Matrix, Vector
from sparseband.learner.contract import Certificate, Labels, Settings
from sparseband.learner.decision import Decision, Halfspace, KernelMachine
from sparseband.learner.strategies.svm.space import Space

DEFAULT_PENALTY = 10.0
COEF0 = 1.0  # gives the polynomial kernel its terms of lower degree
HARD_PENALTY = 1e8  # libsvm has no hard margin, but it is the same while no α reaches this
MOST_ITERATIONS = 500_000
RELATIVE_GAP = 1e-2  # a fit counts as converged up to this share of its objective


@dataclass(frozen=True)
class Machine:
    decision: Decision
    certificate: Certificate
    separates: bool  # whether every labeled row is on its own side


def train(
    settings: Settings,
    space: Space,
    labels: Labels,
    features: Matrix,
    columns: Indices | None = None,
) -> Machine:
    """Fit the labeled rows' `features`; a linear machine can be confined to some `columns`."""
    seen = space.see(features)
    if columns is not None:
        seen = seen[:, columns]
    penalty = HARD_PENALTY if settings.margin == "hard" else settings.penalty or DEFAULT_PENALTY
    solved = _libsvm(settings, penalty, seen, labels.signs)
    support = solved.support_.astype(np.intp)
    coefficients, offset = _flat(solved.dual_coef_), float(solved.intercept_[0])
    decision: Decision
    if settings.kernel == "linear":
        weights = np.zeros(len(space.scale))
        weights[slice(None) if columns is None else columns] = coefficients @ seen[support]
        decision = Halfspace.from_weights(weights * space.scale, offset - weights @ space.shift)
    else:
        decision = KernelMachine(
            settings.kernel,
            seen[support],
            coefficients,
            offset,
            space.scale,
            space.shift,
            _gamma(settings),
            settings.degree,
            COEF0,
        )
    scores = decision.scores(features)
    margins = labels.signs * scores
    separates = bool(margins.min() > 0)
    squared_norm = float(coefficients @ (scores[support] - offset))
    if settings.margin == "hard" and separates:
        objective = squared_norm / 2 / float(margins.min()) ** 2  # scaled until it is feasible
    else:
        objective = squared_norm / 2 + penalty * float(np.maximum(1 - margins, 0).sum())
    gap = max(objective - (float(np.abs(coefficients).sum()) - squared_norm / 2), 0.0)
    converged = gap <= RELATIVE_GAP * objective
    certificate = Certificate(objective, gap, converged, labels.rows[support], coefficients)
    return Machine(decision, certificate, separates)


def overflows(settings: Settings, space: Space, features: Matrix) -> bool:
    """Whether the kernel passes the range of the float32 in which libsvm keeps it."""
    if settings.kernel != "poly":
        return False
    seen = space.see(features)
    largest = _gamma(settings) * float((seen * seen).sum(axis=1).max()) + COEF0
    return bool(largest > 1e30 ** (1 / settings.degree))


def eliminate(
    settings: Settings, space: Space, labels: Labels, features: Matrix, full: Halfspace
) -> Indices:
    """The columns left by recursive elimination: drop the least important, refit, and repeat."""
    soft, limit = replace(settings, margin="soft"), settings.sparsity or len(full.indices)
    columns = full.indices
    importance = full.values / space.scale[columns] * space.spread[columns]
    seen = space.see(features)
    while True:
        # Halving is cheap; the last few are dropped with more care, since each one matters.
        count = len(columns) // 2 if len(columns) > 8 * limit else len(columns) * 4 // 5
        columns = np.sort(
            columns[np.argsort(-np.abs(importance), kind="stable")[: max(count, limit)]]
        )
        if len(columns) <= limit:
            return columns
        part = seen[:, columns]
        solved = _libsvm(soft, settings.penalty or DEFAULT_PENALTY, part, labels.signs)
        importance = _flat(solved.dual_coef_) @ part[solved.support_] * space.spread[columns]


def _libsvm(settings: Settings, penalty: float, seen: Matrix, signs: Vector) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    solver = SVC(
        C=penalty,
        kernel=settings.kernel,
        gamma=_gamma(settings),
        degree=settings.degree,
        coef0=COEF0,
        tol=1e-5,
        max_iter=MOST_ITERATIONS,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the gap tells
        return solver.fit(seen, signs)


def _gamma(settings: Settings) -> float:
    return settings.gamma or (2.0 if settings.kernel == "rbf" else 1.0)


def _flat(row: Any) -> Vector:
    return np.asarray(row if isinstance(row, np.ndarray) else row.toarray()).ravel()
