"""The default strategy: guide, sparse centre, constrained hinge solve, hard threshold, band."""

import numpy as np

from sparseband.errors import InputError
from sparseband.learner.contract import Band, Fit, Outcome, Settings, Task
from sparseband.learner.decision import Halfspace

FIRST_QUEUE = 300
ONE_CLASS = "Every label so far is of one class, so it keeps drawing until it has seen both."


def plan(settings: Settings, dimension: int) -> list[int] | None:
    if settings.sparsity is not None and settings.sparsity > dimension:
        raise InputError(
            f"The sparsity is {settings.sparsity}, but the pool has only {dimension} features. "
            'Lower it, or use "auto".'
        )
    return None


def open(settings: Settings, size: int, dimension: int) -> Band:
    rows = settings.stream("open").choice(size, min(size, FIRST_QUEUE), replace=False)
    return Band(rows, inside=len(rows))


def close(task: Task) -> Outcome:
    from sklearn.linear_model import LogisticRegression

    labels, settings = task.labels, task.settings
    window = task.pool.window(len(labels))
    free = np.flatnonzero(~np.isin(window.rows, np.r_[labels.rows, task.excluded]))
    if len(np.unique(labels.signs)) < 2:
        drawn = settings.stream("cold", len(labels)).permutation(free)[: task.queue_size]
        return Outcome(None, Band(window.rows[drawn], len(drawn), reason=ONE_CLASS))
    guide = LogisticRegression(C=10, class_weight="balanced", fit_intercept=settings.intercept)
    guide.fit(task.pool.take(labels.rows), labels.signs)
    weights = guide.coef_[0].astype(np.float64)
    kept = np.sort(np.argsort(-np.abs(weights))[: settings.sparsity or len(labels)])
    decision = Halfspace(kept, weights[kept], float(guide.intercept_[0]))
    distance = np.abs(decision.scores(window.features))
    nearest = free[np.argsort(distance[free])[: task.queue_size]]
    band = Band(window.rows[nearest], len(nearest), float(distance[nearest].max(initial=0)))
    return Outcome(Fit(decision, None, len(labels), guide="dense"), band)
