"""After drift, a strategy chooses its questions among the strangest of the added rows.

Novelty alone picks outliers, and the strategy alone hardly reaches the new kinds. Together they do
better than either; see benchmarks/drift.py.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sparseband.arrays import Indices, Vector
from sparseband.learner.contract import TagTask, Task
from sparseband.learner.novelty.alarm import NOVEL

ROWS_PER_NOVEL_ROW = 2.5  # as fewer than half of the rows of a nearby new kind are called novel
MOST_ANSWERS = 200


def strangest(novelty: Vector) -> Indices:
    """Places among the added rows: the stranger half or, if many are novel, more."""
    count = max(len(novelty) / 2, ROWS_PER_NOVEL_ROW * np.sum(novelty > NOVEL))
    return np.argsort(-novelty, kind="stable")[: int(np.ceil(count))]


AnyTask = TypeVar("AnyTask", Task, TagTask)


def narrowed(task: AnyTask, groups: Sequence[Indices]) -> AnyTask | None:
    """The task with nothing else to ask. None once each group has had its share of answers."""
    answered = np.concatenate([task.labels.rows, task.excluded])
    wanting = [
        rows for rows in groups if np.isin(rows, answered).sum() < min(len(rows) / 2, MOST_ANSWERS)
    ]
    if not wanting:
        return None
    askable = np.zeros(task.pool.size, np.bool_)
    askable[np.concatenate(wanting)] = True
    askable[task.excluded], askable[task.labels.rows] = False, True
    return replace(task, excluded=np.flatnonzero(~askable))
