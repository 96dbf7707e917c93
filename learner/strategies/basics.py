"""The checks and the uniform draws that the strategies have in common."""

import numpy as np

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.learner.contract import Band, TagTask, Task
from sparseband.learner.settings import Settings

FIRST_QUEUE = 300
ONE_CLASS = "A model needs two classes, and the last fit had one class at most. It draws widely."


def check_sparsity(settings: Settings, dimension: int) -> None:
    if settings.sparsity is not None and not 1 <= settings.sparsity <= dimension:
        raise InputError(
            f"The sparsity is {settings.sparsity}, but the pool has {dimension} features. It "
            f"cannot be above the pool's dimension: choose a sparsity from 1 to {dimension}."
        )


def first_uniform_band(settings: Settings, size: int) -> Band:
    rows = _shuffled(settings, size)[:FIRST_QUEUE]
    return Band(rows, inside=len(rows))


def next_uniform_band(task: Task | TagTask, reason: str | None = None) -> Band:
    """Carry on down the order that the first band began. Empty once the pool is used up."""
    order = _shuffled(task.settings, task.pool.size)
    rows = order[askable(task, order)][: task.queue_size]
    return Band(rows, inside=len(rows), reason=reason)


def askable(task: Task | TagTask, rows: Indices) -> Indices:
    """The positions in `rows` of those that are neither labeled nor excluded."""
    return np.flatnonzero(~np.isin(rows, np.concatenate([task.labels.rows, task.excluded])))


def _shuffled(settings: Settings, size: int) -> Indices:
    return settings.stream("uniform").permutation(size)
