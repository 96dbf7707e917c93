"""Simulated labelers. An oracle is any callable from items to labels, where None abstains.

Those made here always give an item the same answer, in any order and in any process, so asking
twice never averages their noise away. All but `truth_column` read `item.data["vector"]`.
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseband.arrays import Vector
from sparseband.errors import InputError
from sparseband.tables.schema import ReadOptions
from sparseband.wire.pools import Item

__all__ = [
    "Oracle",
    "adversarial_noise",
    "bounded_noise",
    "instance_noise",
    "noiseless",
    "truth_column",
]

CLASSES = ("negative", "positive")

Oracle: TypeAlias = Callable[[Sequence[Item]], Sequence[str | None]]
_Rows: TypeAlias = NDArray[np.floating[Any]]


def noiseless(weights: ArrayLike, *, classes: Sequence[str] = CLASSES) -> Oracle:
    """Answers the second class where vector · weights > 0, and the first elsewhere."""
    return bounded_noise(weights, 0.0, classes=classes)


def bounded_noise(
    weights: ArrayLike, rate: float, *, classes: Sequence[str] = CLASSES, seed: int = 0
) -> Oracle:
    """Gets each item wrong with chance `rate`."""
    _check_rate(rate)
    return _flipping(_unit(weights), lambda _: rate, classes, seed)


def instance_noise(
    weights: ArrayLike, rate: float, *, classes: Sequence[str] = CLASSES, seed: int = 0
) -> Oracle:
    """Errs with a chance of at most `rate`, which depends on the item.

    The chance is highest at the boundary, and higher toward one end of a hidden direction, so the
    mistakes do not cancel out.
    """
    _check_rate(rate)
    normal = _unit(weights)
    hidden = _hidden_direction(normal, seed)

    def chance(rows: _Rows) -> Vector:
        nearness = np.exp(-((rows @ normal) ** 2) / 2)
        return np.asarray(rate * nearness * (1 + np.tanh(2 * (rows @ hidden))) / 2)

    return _flipping(normal, chance, classes, seed)


def adversarial_noise(
    weights: ArrayLike,
    rate: float,
    pool: ArrayLike,
    *,
    classes: Sequence[str] = CLASSES,
    seed: int = 0,
) -> Oracle:
    """Is wrong on the share `rate` of `pool`, chosen to mislead.

    It tilts the boundary toward a hidden dense direction until that many rows change sides. The
    lies agree with one another and sit at the boundary, where an active learner asks.
    """
    _check_rate(rate)
    normal = _unit(weights)
    hidden = _hidden_direction(normal, seed)
    rows = np.asarray(pool, dtype=np.float32)
    if rows.shape[1:] != normal.shape or not len(rows):
        raise InputError(f"The pool must hold rows of {len(normal)} numbers, like the weights.")

    def tilt_that_flips(rows: _Rows) -> Vector:
        along, across = (rows @ axis.astype(np.float32) for axis in (normal, hidden))
        return np.asarray(np.arctan2(along, across) % np.pi, dtype=np.float64)

    tilt = np.quantile(tilt_that_flips(rows), rate) if rate else 0.0
    return _flipping(
        normal, lambda rows: np.where(tilt_that_flips(rows) < tilt, 1.0, 0.0), classes, seed
    )


def truth_column(path: str | Path, column: str, options: ReadOptions | None = None) -> Oracle:
    """Answers from a column of a local file, by item id, and abstains where the cell is empty."""
    from sparseband.tables.reading import open_labeled

    _, answers = open_labeled(Path(path), column, options or ReadOptions())

    def oracle(items: Sequence[Item]) -> list[str | None]:
        for item in items:
            if item.id not in answers:
                raise InputError(f"{path} has no row with the id {item.id!r}.")
        return [answers[item.id] for item in items]

    return oracle


def _flipping(
    normal: Vector, chance: Callable[[_Rows], Vector | float], classes: Sequence[str], seed: int
) -> Oracle:
    if len(classes) != 2:
        raise InputError("A halfspace needs two classes, the negative one first.")

    def oracle(items: Sequence[Item]) -> list[str]:
        rows = np.empty((len(items), len(normal)), dtype=np.float32)
        for row, item in zip(rows, items, strict=True):
            if np.shape(item.data.get("vector", ())) != normal.shape:
                raise InputError(f"Item {item.id!r} has no `vector` of {len(normal)} numbers.")
            row[:] = item.data["vector"]
        flipped = np.array([_coin(item.id, seed) for item in items]) < chance(rows)
        return [classes[int(positive)] for positive in (rows @ normal > 0) ^ flipped]

    return oracle


def _coin(item_id: str, seed: int) -> float:
    """Uniform on [0, 1), and fixed by the id and the seed."""
    digest = hashlib.blake2b(f"{seed} {item_id}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def _hidden_direction(normal: Vector, seed: int) -> Vector:
    """A random unit vector along the boundary."""
    if len(normal) < 2:
        raise InputError("This kind of noise needs at least two dimensions.")
    direction = np.random.default_rng([seed, len(normal)]).normal(size=len(normal))
    return _unit(direction - (direction @ normal) * normal)


def _unit(weights: ArrayLike) -> Vector:
    vector = np.asarray(weights, dtype=np.float64)
    length = np.linalg.norm(vector)
    if vector.ndim != 1 or not 0 < length < np.inf:
        raise InputError("The weights must be one row of finite numbers, not all zero.")
    return vector / length


def _check_rate(rate: float) -> None:
    if not 0 <= rate < 0.5:
        raise InputError(f"The noise rate is {rate}; it must be at least 0 and below 0.5.")
