"""What a strategy may know about the unlabeled rows."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sparseband.arrays import Block, Indices, Matrix, Vector

WINDOW_ROWS = 25_000
LABELS_PER_WINDOW = 500
BLOCK_CELLS = 250_000
MOST_DERIVED = 20

T = TypeVar("T")

GroupKind = Literal[
    "vector",
    "value",
    "rank",
    "missing",
    "category",
    "word",
    "characters",
    "topic",
    "embedding",
    "landmark",
]
TEXT_KINDS = frozenset({"word", "characters", "topic", "embedding"})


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
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def mean(self) -> Vector:
        return self._moments[0]

    @property
    def spread(self) -> Vector:
        """Each feature's standard deviation; zero for a constant one."""
        return self._moments[1]

    @property
    def density(self) -> Vector:
        """The share of rows in which each feature is not zero."""
        return self._moments[2]

    def locate(self, rows: Indices) -> tuple[Indices, NDArray[np.bool_]]:
        """Each row's place in the window, and whether it has one."""
        return locate(self.rows, rows)

    def derived(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Something dear that no label bears on. It lasts as the window does, if it is in use."""
        self._derived[key] = self._derived.pop(key) if key in self._derived else work_out()
        for stale in list(self._derived)[:-MOST_DERIVED]:
            del self._derived[stale]
        return cast(T, self._derived[key])

    def scores(self, weights: Block) -> Block:
        """features · weights, in the features' own precision: a wider one would copy them all."""
        size = np.abs(weights).max() or 1.0  # the weights alone may be out of that range
        narrow = (weights / size).astype(np.result_type(self.features.dtype, np.float32))
        return np.asarray(self.features @ narrow, dtype=np.float64) * size

    @cached_property
    def _moments(self) -> tuple[Vector, Vector, Vector]:
        if isinstance(self.features, csr_array):
            return _sparse_moments(self.features)
        return _dense_moments(self.features)


def locate(ascending: Indices, wanted: Indices) -> tuple[Indices, NDArray[np.bool_]]:
    places = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return places, ascending[places] == wanted


def _dense_moments(features: Block) -> tuple[Vector, Vector, Vector]:
    count, width = features.shape
    origin = features[0].astype(np.float64)  # sums about a row stay exact under a large offset
    sums, squares, filled = np.zeros((3, width))
    step = max(1, BLOCK_CELLS // width)
    for start in range(0, count, step):
        block = features[start : start + step]
        filled += np.count_nonzero(block, axis=0)
        moved = block - origin
        sums += moved.sum(axis=0)
        squares += np.einsum("ij,ij->j", moved, moved)
    variance = np.maximum(squares / count - (sums / count) ** 2, 0)
    return origin + sums / count, np.sqrt(variance), filled / count


def _sparse_moments(features: "csr_array[Any, tuple[int, int]]") -> tuple[Vector, Vector, Vector]:
    count, width = features.shape

    def totals(term: Callable[[Vector, Indices], Vector]) -> Vector:
        sums, step = np.zeros(width), max(BLOCK_CELLS, width)
        for start in range(0, features.nnz, step):
            columns = features.indices[start : start + step].astype(np.intp)
            values = features.data[start : start + step].astype(np.float64)
            sums += np.bincount(columns, term(values, columns), width)
        return sums

    filled = totals(lambda values, _: np.abs(np.sign(values)))
    mean = totals(lambda values, _: values) / count
    squares = totals(lambda values, columns: (values != 0) * (values - mean[columns]) ** 2)
    spread = np.sqrt((squares + (count - filled) * mean**2) / count)
    return mean, np.where(spread > 1e-10 * np.abs(mean), spread, 0), filled / count


def is_straight(groups: Sequence[FeatureGroup]) -> NDArray[np.bool_]:
    """Which features are not landmarks. Only the dense guide can tell if those are wanted."""
    return np.repeat([g.kind != "landmark" for g in groups], [g.stop - g.start for g in groups])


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
