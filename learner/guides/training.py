"""The labels that a fit works on, and how a warm start finds them again."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Arrays, Block, Indices, Matrix
from sparseband.learner.contract import Task
from sparseband.learner.guides.descriptions import described_surroundings, described_weights
from sparseband.learner.guides.geometry import Geometry, geometry_of
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Window

MOST_LABELS = 30_000
MOST_DENSE_VALUES = 20_000_000
MOST_SPARSE_VALUES = 4_000_000
MOST_SCORES = 600_000  # labels × classes
ALWAYS_AFFORDABLE = 1000  # labels, however wide their rows


@dataclass(frozen=True, eq=False)
class TrainingSet:
    positions: Indices  # (n,) among the task's labels
    rows: Indices  # (n,)
    classes: Indices  # (n,) places in `known`
    given: Matrix  # (n, dimension), the features as the pool gives them
    features: Matrix  # (n, d), standardised
    surroundings: Block  # (n, r)
    known: Indices  # the numbers of the classes that have a label or a usable description
    described: Block  # (d + r, s): the weights that the descriptions suggest
    geometry: Geometry | None
    standardiser: Standardiser
    intercept: bool

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def latents(self) -> int:
        """s, the number of latent scores."""
        return int(self.described.shape[1])

    @cached_property
    def squares(self) -> Matrix:
        return cast(Matrix, self.features * self.features)

    @property
    def identity(self) -> Arrays:
        """What a warm start knows the labels and the scores by. A corrected label is a new one."""
        return {"labels": self._keys, "known": self.known[-self.latents :]}

    @property
    def _keys(self) -> Indices:
        return (self.rows.astype(np.int64) << 16) + self.known[self.classes]

    def continues(self, state: Arrays) -> bool:
        """Whether the stored labels are close enough to these for a warm start to help."""
        if "labels" not in state:
            return False
        shared = np.isin(self._keys, state["labels"]).sum()
        return bool(shared >= max(0.5 * len(self), 0.7 * len(state["labels"])))

    def recall(self, state: Arrays, name: str, cold: Block) -> Block:
        """(n, s) values stored for each label: zero for a new label, and `cold` for a new class."""
        return self.recall_latents(state, _lookup(self._keys, state["labels"], state[name]), cold)

    def recall_weights(self, state: Arrays, name: str) -> Block:
        """(d, s) values stored for the features `state["columns"]`. Zero for the others."""
        stored = _lookup(self.standardiser.columns, state["columns"], state[name])
        return self.recall_latents(state, stored, np.zeros(self.latents))

    def recall_latents(self, state: Arrays, stored: Block, cold: Block) -> Block:
        """`stored`, with its last axis in today's order of scores, and `cold` for a new class."""
        known = self.identity["known"]
        places = np.searchsorted(state["known"], known).clip(max=len(state["known"]) - 1)
        return np.where(state["known"][places] == known, stored[..., places], cold)


def training_set(task: Task, window: Window) -> TrainingSet | None:
    """Every label, or as many as time and memory allow. None if no feature varies."""
    positions = _thin(task, _affordable_labels(task, window))
    rows, numbers = task.labels.rows[positions], task.labels.classes[positions]
    features = _features_of(task, window, rows)
    is_whole = len(window.rows) == task.pool.size
    standardiser = Standardiser.of(
        window, task.pool.groups, task.settings.intercept, None if is_whole else features
    )
    if not len(standardiser.columns):
        return None
    geometry = geometry_of(task.pool, window) if task.settings.intercept else None
    surroundings = (
        geometry.surroundings(features, rows) if geometry else np.empty((len(rows), 0), np.float32)
    )
    described = described_weights(task, standardiser)
    known = np.union1d(numbers, np.flatnonzero(described.any(axis=0)))
    if geometry:
        described = np.vstack(
            [described, described_surroundings(task, geometry) * described.any(axis=0)]
        )
    return TrainingSet(
        positions,
        rows,
        np.searchsorted(known, numbers),
        features,
        standardiser.standardise(features),
        surroundings,
        known,
        np.diff(described) / 2 if task.classes == 2 else described[:, known],
        geometry,
        standardiser,
        task.settings.intercept,
    )


def _features_of(task: Task, window: Window, rows: Indices) -> Matrix:
    places, found = window.locate(rows)
    return window.features[places] if found.all() else task.pool.take(rows)


def _affordable_labels(task: Task, window: Window) -> int:
    if isinstance(window.features, csr_array):
        by_width = MOST_SPARSE_VALUES * len(window.rows) // max(window.features.nnz, 1)
    else:
        by_width = MOST_DENSE_VALUES // max(int(np.count_nonzero(window.spread)), 1)
    return min(MOST_LABELS, max(ALWAYS_AFFORDABLE, min(by_width, MOST_SCORES // task.classes)))


def _thin(task: Task, most: int) -> Indices:
    """The newest labels, enough of each class, and a random part of the others."""
    labels = task.labels
    if len(labels) <= most:
        return np.arange(len(labels))
    # Lots belong to rows, so that successive fits keep mostly the same labels.
    lots = task.settings.stream("thin").random(task.pool.size)[labels.rows]
    each = max(most // (5 * len(labels.seen)), 1)
    for number in labels.seen:
        members = np.flatnonzero(labels.classes == number)
        lots[members[np.argsort(lots[members], kind="stable")[:each]]] = -2
    lots[-(most // 10) :] -= 1
    return np.sort(np.argsort(lots, kind="stable")[:most])


def _lookup(wanted: Indices, keys: Indices, values: Block) -> Block:
    order = np.argsort(keys, kind="stable")
    places = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(order) - 1)]
    return np.where((keys[places] == wanted)[:, None], values[places], 0).astype(np.float64)
