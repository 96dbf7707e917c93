"""What a strategy may know about the unlabeled rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from sparseband.arrays import Indices, Matrix, Vector

WINDOW_ROWS = 25_000
LABELS_PER_WINDOW = 500

GroupKind = Literal[
    "vector", "value", "rank", "missing", "category", "word", "characters", "topic", "embedding"
]


@dataclass(frozen=True)
class FeatureGroup:
    """Adjacent features of one kind. Only `vector` features come in the user's own scale."""

    kind: GroupKind
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Window:
    """A random part of the pool, small enough to score at every fit."""

    rows: Indices  # ascending
    features: Matrix

    @cached_property
    def mean(self) -> Vector:
        return np.asarray(self.features.mean(axis=0, dtype=np.float64))

    @cached_property
    def spread(self) -> Vector:
        """Each feature's standard deviation; zero for a constant one."""
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler(with_mean=False)
        for start in range(0, len(self.rows), 1000):  # in blocks, to bound the float64 copies
            scaler.partial_fit(self.features[start : start + 1000])
        return np.sqrt(np.asarray(scaler.var_, dtype=np.float64))


class Pool(Protocol):
    """The distinct rows of a pool as finite features, numbered 0 … size − 1."""

    @property
    def size(self) -> int: ...

    @property
    def dimension(self) -> int: ...

    @property
    def groups(self) -> Sequence[FeatureGroup]: ...

    def take(self, rows: Indices) -> Matrix:
        """The features of these rows, in this order."""

    def scan(self) -> Iterator[Matrix]:
        """Every row in order, a block at a time. Costs a pass over the whole pool."""

    def window(self, labels: int) -> Window:
        """The window in use once this many labels are in. Cached, so treat it as read-only."""


def window_turn(size: int, labels: int, most_rows: int = WINDOW_ROWS) -> tuple[int, int]:
    """Which of how many equal windows is in use. They take turns, so every row gets its chance."""
    windows = math.ceil(size / most_rows)
    return labels // LABELS_PER_WINDOW % windows, windows


def window_rows(size: int, turn: int, windows: int) -> Indices:
    # One fixed shuffle, so that all sessions on a pool share its cached windows.
    return np.sort(np.random.default_rng(0).permutation(size)[turn::windows])


class ArrayPool:
    """A pool held in memory."""

    def __init__(self, features: Matrix, groups: Sequence[FeatureGroup] | None = None) -> None:
        self.size, self.dimension = features.shape
        self.groups = groups or [FeatureGroup("vector", 0, self.dimension)]
        self._features = features
        self._windows: dict[int, Window] = {}

    def take(self, rows: Indices) -> Matrix:
        return self._features[rows]

    def scan(self) -> Iterator[Matrix]:
        yield self._features

    def window(self, labels: int) -> Window:
        turn, windows = window_turn(self.size, labels)
        if turn not in self._windows:
            rows = window_rows(self.size, turn, windows)
            self._windows[turn] = Window(rows, self._features if windows == 1 else self.take(rows))
        return self._windows[turn]
