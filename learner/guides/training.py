"""The labels that a fit works on, and how a warm start finds them again."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Arrays, Block, Indices, Matrix
from sparseband.learner.contract import TagTask, Task
from sparseband.learner.guesses.clues import clues_of
from sparseband.learner.guides.context import Context
from sparseband.learner.guides.descriptions import described_surroundings, described_weights
from sparseband.learner.guides.geometry import geometry_of
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.pool import Pool, Window

MOST_LABELS = 30_000
MOST_DENSE_VALUES = 20_000_000
MOST_SPARSE_VALUES = 4_000_000
MOST_SCORES = 600_000  # labels × classes
ALWAYS_AFFORDABLE = 1000  # labels, however wide their rows


@dataclass(frozen=True, eq=False)
class TrainingSet:
    positions: Indices  # (n,) among the task's labels
    labeled: Window  # their rows, in that order
    classes: Indices  # (n,) places in `known`
    features: Matrix  # (n, d), standardised
    around: Block  # (n, r), from the context
    known: Indices  # the numbers of the classes that have a label, a guess or a usable description
    described: Block  # (d + r, s): the weights that the descriptions suggest
    context: Context
    standardiser: Standardiser
    intercept: bool

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Indices:
        return self.labeled.rows

    @property
    def latents(self) -> int:
        """s, the number of latent scores."""
        return int(self.described.shape[1])

    @property
    def identity(self) -> Arrays:
        """What a warm start knows the labels and the scores by. A corrected label is a new one."""
        return {"labels": self._keys, "known": self.known[-self.latents :]}

    @property
    def _keys(self) -> Indices:
        return (self.rows.astype(np.int64) << 16) + self.known[self.classes]

    def continues(self, state: Arrays) -> bool:
        """Whether the stored labels are close enough to these for a warm start to help."""
        if "labels" not in state or not np.array_equal(state["known"], self.identity["known"]):
            return False
        shared = np.isin(self._keys, state["labels"]).sum()
        return bool(shared >= max(0.5 * len(self), 0.7 * len(state["labels"])))

    def recall(self, state: Arrays, name: str) -> Block:
        """(n, s) values stored for each label, and zero for a new one."""
        return _lookup(self._keys, state["labels"], state[name])

    def recall_weights(self, state: Arrays, name: str) -> Block:
        """(d, s) values stored for the features `state["columns"]`. Zero for the others."""
        return _lookup(self.standardiser.columns, state["columns"], state[name])


def training_set(task: Task, window: Window) -> TrainingSet | None:
    """Every label, or as many as time and memory allow. None if no feature varies."""
    positions = affordable(task, window, task.classes, task.labels.classes)
    rows, numbers = task.labels.rows[positions], task.labels.classes[positions]
    labeled = rows_of(task.pool, window, rows)
    features = labeled.features
    is_whole = len(window.rows) == task.pool.size
    standardiser = Standardiser.of(
        window,
        task.pool.groups,
        task.settings.intercept,
        None if is_whole or not len(rows) else features,
    )
    if not len(standardiser.columns):
        return None
    described = described_weights(task.descriptions, task.classes, standardiser)
    is_described, guessed = described.any(axis=0), guessed_classes(task, window)
    known = np.unique(np.concatenate([numbers, np.flatnonzero(is_described), guessed]))
    geometry, clues = geometry_of(task.pool, window) if task.settings.intercept else None, None
    if task.guesses and len(guessed):
        latents = 1 if task.classes == 2 else len(known)
        clues = clues_of(task.guesses, known, latents, window, geometry)
    context = Context(geometry, clues)
    around = context.of(labeled)
    described = np.pad(described, ((0, around.shape[1]), (0, 0)))
    if geometry:
        span = slice(len(standardiser.columns), len(standardiser.columns) + context.surroundings)
        described[span] = (
            described_surroundings(task.descriptions, task.classes, geometry) * is_described
        )
    return TrainingSet(
        positions,
        labeled,
        np.searchsorted(known, numbers),
        standardiser.standardise(features),
        around,
        known,
        np.diff(described) / 2 if task.classes == 2 else described[:, known],
        context,
        standardiser,
        task.settings.intercept,
    )


def guessed_classes(task: Task, window: Window) -> Indices:
    guesses = task.guesses.of(window.rows) if task.guesses else np.empty(0, np.intp)
    return np.unique(guesses[guesses >= 0])


def rows_of(pool: Pool, window: Window, rows: Indices) -> Window:
    places, found = window.locate(rows)
    return Window(rows, window.features[places] if found.all() else pool.take(rows))


def affordable(task: Task | TagTask, window: Window, scores: int, classes: Indices) -> Indices:
    """Places among the labels: the newest, enough of each class, and a random part of the rest."""
    if isinstance(window.features, csr_array):
        by_width = MOST_SPARSE_VALUES * len(window.rows) // max(window.features.nnz, 1)
    else:
        by_width = MOST_DENSE_VALUES // max(int(np.count_nonzero(window.spread)), 1)
    most = min(MOST_LABELS, max(ALWAYS_AFFORDABLE, min(by_width, MOST_SCORES // scores)))
    if len(task.labels) <= most:
        return np.arange(len(task.labels))
    # Lots belong to rows, so that successive fits keep mostly the same labels.
    lots = task.settings.stream("thin").random(task.pool.size)[task.labels.rows]
    for number in (seen := np.unique(classes)):
        members = np.flatnonzero(classes == number)
        lots[members[np.argsort(lots[members], kind="stable")[: most // (5 * len(seen)) or 1]]] = -2
    lots[-(most // 10) :] -= 1
    return np.sort(np.argsort(lots, kind="stable")[:most])


def _lookup(wanted: Indices, keys: Indices, values: Block) -> Block:
    order = np.argsort(keys, kind="stable")
    places = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(order) - 1)]
    return np.where((keys[places] == wanted)[:, None], values[places], 0).astype(np.float64)
