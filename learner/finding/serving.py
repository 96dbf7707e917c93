"""The model that a session serves while it finds: a small ranker, with a boundary put on it."""

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Matrix, Vector
from sparseband.learner.calibration import calibrate_on_labels
from sparseband.learner.contract import Fit, Task
from sparseband.learner.finding.ranker import fit_ranker
from sparseband.learner.finding.space import RankingSpace
from sparseband.learner.threshold import hard_threshold

USUAL_WEIGHTS = 300
FOLDS = 3
NOTE = (
    "This model is a summary of the ranking. Its labels were chosen to find positives, so a "
    "session with the goal `classify` makes a better classifier of them."
)


def fit_served(task: Task, space: RankingSpace, examples: Matrix, influence: Vector) -> Fit:
    """`examples` are the labeled rows in `space`; `influence` is each feature's on the ranking."""
    kept = np.flatnonzero(hard_threshold(influence, task.settings.sparsity or USUAL_WEIGHTS))
    narrow, positive = examples[:, kept], task.labels.classes == 1
    weights = np.zeros(len(influence))
    weights[kept], intercept = fit_ranker(narrow, positive)
    scores = held_out_scores(narrow, positive)
    cut = _best_cut(scores, positive)
    return Fit(
        decision=space.halfspace(weights, intercept - cut),
        certificate=None,
        labels_used=len(positive),
        notes=(NOTE,),
        calibration=calibrate_on_labels(scores - cut, task.labels.classes),
    )


def held_out_scores(examples: Matrix, positive: NDArray[np.bool_]) -> Vector:
    """A ranker scores the positives that it has seen far above those that it has not."""
    if min(positive.sum(), (~positive).sum()) < FOLDS:
        weights, intercept = fit_ranker(examples, positive)
        return np.asarray(examples @ weights + intercept)
    folds = np.where(positive, positive.cumsum(), (~positive).cumsum()) % FOLDS
    scores = np.empty(len(positive))
    for fold in range(FOLDS):
        held, seen = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        weights, intercept = fit_ranker(examples[seen], positive[seen])
        scores[held] = examples[held] @ weights + intercept
    return scores


def _best_cut(scores: Vector, positive: NDArray[np.bool_]) -> float:
    """The threshold with the best F1."""
    order = np.argsort(-scores, kind="stable")
    f1 = positive[order].cumsum() / (np.arange(1, len(order) + 1) + positive.sum())
    last = int(f1.argmax())
    return float(scores[order[last : last + 2]].mean())
