"""The schedule of epochs, and the steps of each. Names follow section 4 of the paper."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from sparseband.arrays import Indices, Matrix
from sparseband.errors import InputError, LimitError
from sparseband.learner.contract import Band, Belief, Certificate, Fit, Labels, Task
from sparseband.learner.decision import Halfspace, margins, rescale
from sparseband.learner.hinge import solve_hinge
from sparseband.learner.pool import is_straight
from sparseband.learner.projection import Region
from sparseband.learner.settings import Settings
from sparseband.learner.strategies.basics import check_sparsity
from sparseband.learner.strategies.zhang2018.settings import DEFAULT_CONSTANTS
from sparseband.learner.threshold import hard_threshold

MOST_EPOCHS = 40
MOST_QUOTA = 10**9
REPLACEMENTS = 10_000  # drawn beyond the quota, to stand in for skipped rows
LABEL_MORE = "The labels drawn so far give no model. Label more."
ZERO_VECTOR = (
    "The first epoch gave the zero vector, so there is no model to go on from: its labeled "
    "rows favour no direction. Check the features, or use the adaptive strategy."
)


@dataclass(frozen=True)
class Epoch:
    quota: int  # n_k
    half_width: float | None  # b_k; epoch 0 draws from the whole pool
    tau: float
    l2_radius: float  # r_k
    l1_radius: float  # ρ_k


def schedule(settings: Settings, dimension: int) -> list[Epoch]:
    """Epochs 0 … k₀. Raises InputError if the settings do not define them."""
    t = _sparsity(settings, dimension)
    c1, c2, c3, C1 = (getattr(settings, name) or usual for name, usual in DEFAULT_CONSTANTS.items())
    last = max(math.ceil(-math.log2(C1) - math.log2(settings.epsilon)), 0)
    if last >= MOST_EPOCHS:
        raise LimitError(f"That takes more than {MOST_EPOCHS} epochs. Raise epsilon or C1.")
    logs = math.log(dimension) - math.log(settings.epsilon) - math.log(settings.delta)
    quotas = [
        math.ceil(c1 * t * (logs + math.log((k + 1) * (k + 2))) ** 3) for k in range(last + 1)
    ]
    if quotas[-1] > MOST_QUOTA:
        raise LimitError(f"That takes more than {MOST_QUOTA:,} labels an epoch. Lower c1.")
    terms = t + settings.intercept  # an intercept gets the room of one more weight
    epochs = [Epoch(quotas[0], None, c3, 1.0, math.sqrt(terms))]
    for k in range(1, last + 1):
        radius = 2.0 ** (-k - 3)
        epochs.append(Epoch(quotas[k], c2 / 2**k, c3 / 2**k, radius, math.sqrt(2 * terms) * radius))
    return epochs


def plan(settings: Settings, dimension: int, classes: int) -> list[int]:
    if settings.plain:
        raise InputError(
            "The zhang2018 strategy starts each epoch from the halfspace that it serves, so it "
            "cannot serve a plain model. Use the adaptive strategy."
        )
    if classes > 2:
        raise InputError(
            "The zhang2018 strategy is the paper's algorithm, which learns one halfspace between "
            f"two classes. For {classes} classes, use the adaptive strategy."
        )
    return [epoch.quota for epoch in schedule(settings, dimension)]


def open(settings: Settings, size: int, dimension: int) -> Band:
    return _draw(settings, 0, schedule(settings, dimension)[0], np.arange(size))


def fit(task: Task) -> Belief:
    epochs = schedule(task.settings, task.pool.dimension)
    if task.epoch >= len(epochs):
        return Belief()
    epoch, drawn = epochs[task.epoch], task.drawn
    model, certificate = _minimise(task, epoch, drawn) if drawn else (None, None)
    decision = model or task.previous
    if decision is None:
        return Belief(warning=LABEL_MORE if _quota_is_open(task, epoch) else ZERO_VECTOR)
    count = len(drawn or ())
    notes = _notes(task.epoch, epoch, count, model, certificate)
    return Belief(fit=Fit(decision, certificate, count, notes=notes))


def choose(task: Task, belief: Belief) -> Band | None:
    epochs = schedule(task.settings, task.pool.dimension)
    if belief.fit is None:  # so there is no band, and only the rest of the first quota can help
        if task.epoch >= len(epochs) or not _quota_is_open(task, epochs[0]):
            return None
        rows = np.setdiff1d(np.arange(task.pool.size), task.excluded)
        return _draw(task.settings, 0, epochs[0], rows)
    if task.epoch + 1 == len(epochs):
        return None
    following = epochs[task.epoch + 1]
    scores = np.concatenate([belief.fit.decision.scores(block) for block in task.pool.scan()])
    inside = np.flatnonzero(margins(scores) <= (following.half_width or np.inf))
    return _draw(task.settings, task.epoch + 1, following, np.setdiff1d(inside, task.excluded))


def _minimise(task: Task, epoch: Epoch, drawn: Labels) -> tuple[Halfspace | None, Certificate]:
    """Steps 4 and 5 of the algorithm. The model is None where they give the zero vector."""
    dimension, features = task.pool.dimension, task.pool.take(drawn.rows)
    if not (straight := is_straight(task.pool.groups)).all():
        features = rescale(features, straight.astype(float), np.zeros(dimension))
    signs, centre = drawn.signs(1), np.zeros(dimension)
    intercept = 0.0
    if isinstance(task.previous, Halfspace):
        centre[task.previous.indices] = task.previous.values
        intercept = task.previous.intercept
    if task.settings.intercept:
        features, centre = _with_ones(features), np.append(centre, intercept)
    region = Region(centre, epoch.l2_radius, epoch.l1_radius)
    solution = solve_hinge(features, signs, region, tau=epoch.tau)
    support = np.flatnonzero(solution.dual)
    certificate = Certificate(
        solution.objective,
        solution.duality_gap,
        solution.converged,
        drawn.rows[support],
        (solution.dual * signs)[support],
    )
    weights = hard_threshold(solution.w[:dimension], _sparsity(task.settings, dimension))
    length = float(np.linalg.norm(weights))
    if length == 0:
        return None, certificate
    intercept = float(solution.w[-1]) if task.settings.intercept else 0.0
    return Halfspace.from_weights(weights / length, intercept / length), certificate


def _draw(settings: Settings, k: int, epoch: Epoch, candidates: Indices) -> Band:
    count = min(len(candidates), epoch.quota + REPLACEMENTS)
    rows = settings.stream("band", k).choice(candidates, count, replace=False)
    reason = None
    if count < epoch.quota:
        reason = (
            f"The {'band' if k else 'pool'} holds {count:,} rows, fewer than the quota of "
            f"{epoch.quota:,}, so epoch {k} will close on what it holds."
        )
    return Band(rows, count, epoch.half_width, epoch.quota, reason)


def _quota_is_open(task: Task, epoch: Epoch) -> bool:
    return len(task.drawn or ()) < min(epoch.quota, task.pool.size - len(np.unique(task.excluded)))


def _notes(
    k: int, epoch: Epoch, labels: int, model: Halfspace | None, certificate: Certificate | None
) -> tuple[str, ...]:
    if certificate is None:
        return (f"Epoch {k} had no labeled row in its band, so the last model is kept.",)
    notes = []
    if labels < epoch.quota:
        notes.append(
            f"Epoch {k} closed on {labels:,} labels, short of its quota of {epoch.quota:,}."
        )
    if not certificate.converged:
        notes.append(f"The solver did not converge: its gap is {certificate.duality_gap:.2g}.")
    if model is None:
        notes.append(f"Epoch {k} gave the zero vector, so the last model is kept.")
    return tuple(notes)


def _with_ones(features: Matrix) -> Matrix:
    ones = np.ones((features.shape[0], 1), features.dtype)
    if isinstance(features, csr_array):
        return csr_array(hstack([features, csr_array(ones)], format="csr"))
    return np.hstack([features, ones])


def _sparsity(settings: Settings, dimension: int) -> int:
    if settings.sparsity is None:
        raise InputError('The zhang2018 strategy needs a number for the sparsity, not "auto".')
    check_sparsity(settings, dimension)
    return settings.sparsity
