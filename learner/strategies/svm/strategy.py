"""Fit a machine to the labels, and ask near its boundary."""

from dataclasses import dataclass, replace

import numpy as np

from sparseband.arrays import Matrix
from sparseband.errors import InputError
from sparseband.learner.calibration import Calibration, calibrate_on_labels
from sparseband.learner.contract import Band, Belief, Fit, Labels, Task
from sparseband.learner.decision import Decision
from sparseband.learner.pool import Window
from sparseband.learner.settings import Settings
from sparseband.learner.strategies.basics import (
    ONE_CLASS,
    check_sparsity,
    first_uniform_band,
    next_uniform_band,
)
from sparseband.learner.strategies.svm.band import around, unexplored
from sparseband.learner.strategies.svm.classes import train_classes
from sparseband.learner.strategies.svm.machine import overflows
from sparseband.learner.strategies.svm.space import Space, fit_space

FOLDS, MOST_CALIBRATED = 3, 1000
OVERFLOW = "The polynomial kernel overflows on these rows. Lower the degree or gamma."


@dataclass(frozen=True, kw_only=True, eq=False)
class MarginBelief(Belief):
    window: Window
    space: Space
    boundary: Decision | None = None  # the served model's, or a stand-in's while there is none


def plan(settings: Settings, dimension: int, classes: int) -> None:
    check_sparsity(settings, dimension)
    if not settings.intercept:
        raise InputError("The svm strategy always fits an offset. Leave the intercept on.")
    if settings.kernel != "linear" and settings.sparsity is not None:
        raise InputError(
            f"A machine with the {settings.kernel} kernel has no weights for a sparsity to limit. "
            'Use "auto", or the linear kernel.'
        )
    if settings.margin == "hard" and settings.penalty is not None:
        raise InputError("A hard margin has no penalty. Leave it out, or use a soft margin.")


def open(settings: Settings, size: int, dimension: int) -> Band:
    return first_uniform_band(settings, size)


def fit(task: Task) -> MarginBelief:
    settings, labels = task.settings, task.labels
    window = task.pool.window(len(labels))
    space = fit_space(window, task.pool.groups)
    if len(labels.seen) < 2:
        return MarginBelief(window=window, space=space)
    features = task.pool.take(labels.rows)
    if overflows(settings, space, features):
        return MarginBelief(window=window, space=space, warning=OVERFLOW)
    machine, cost = train_classes(task, space, features, window)
    if settings.margin == "hard" and not machine.separates:
        soft, _ = train_classes(
            replace(task, settings=settings.but(margin="soft")), space, features, window
        )
        return MarginBelief(
            window=window, space=space, boundary=soft.decision, warning=_inseparable(task)
        )
    notes = () if machine.certificate.converged else (_unconverged(settings),)
    fitted = Fit(
        machine.decision,
        machine.certificate,
        len(labels),
        sparsity_cost=cost,
        notes=notes,
        calibration=_calibration(task, space, features, window),
    )
    return MarginBelief(fit=fitted, window=window, space=machine.space, boundary=machine.decision)


def choose(task: Task, belief: MarginBelief) -> Band:
    if len(task.labels.seen) < 2:
        return unexplored(task, belief.window, belief.space, ONE_CLASS)
    if belief.boundary is None:
        return next_uniform_band(task)
    band = around(belief.boundary, task, belief.window, belief.space)
    # Without a fit, the width would refer to a model that nobody can see.
    return band if belief.fit else replace(band, half_width=None)


def _calibration(task: Task, space: Space, features: Matrix, window: Window) -> Calibration | None:
    """On labels that a machine did not see (Platt, 1999). None if a class has too few."""
    newest = np.arange(len(task.labels))[-MOST_CALIBRATED:]
    classes = task.labels.classes[newest]
    if np.bincount(classes, minlength=task.classes)[task.labels.seen].min() < 2:
        return None
    folds, scores = np.argsort(np.argsort(classes, kind="stable"), kind="stable") % FOLDS, []
    for fold in range(FOLDS):
        seen = newest[folds != fold]
        labels = Labels(task.labels.rows[seen], task.labels.classes[seen])
        machine, _ = train_classes(replace(task, labels=labels), space, features[seen], window)
        scores.append(machine.decision.scores(features[newest[folds == fold]]))
    return calibrate_on_labels(np.concatenate(scores), classes[np.argsort(folds, kind="stable")])


def _inseparable(task: Task) -> str:
    limit = f" on {task.settings.sparsity} features" if task.settings.sparsity else ""
    return (
        f"A hard margin needs classes that can be separated, and the {task.settings.kernel} "
        f"kernel{limit} cannot separate these {len(task.labels):,} labels, or only by a margin too "
        "thin to compute. Correct any wrong labels, or start a session with a soft margin."
    )


def _unconverged(settings: Settings) -> str:
    remedy = "a soft margin" if settings.margin == "hard" else "a lower penalty"
    return f"The solver stopped short of the optimum, as the duality gap shows. Try {remedy}."
