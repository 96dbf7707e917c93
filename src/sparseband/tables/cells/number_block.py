"""The number columns of a wide table, held together.

A chunk of such a table has few rows, so work done column by column would be nearly all set-up.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.tables.cells.values import EXACT_INTEGERS
from sparseband.tables.schema import DecimalMark

FEWEST_COLUMNS = 50
_LARGEST = 9e15  # longer runs of digits may be codes


def number_cells(values: Vector) -> list[Any]:
    """Whole numbers become ints, so that 1 and 1.0 are one cell. What is not finite is empty."""
    cells = values.astype(object)
    whole = (values == np.trunc(values)) & (np.abs(values) < EXACT_INTEGERS)
    cells[whole] = values[whole].astype(np.int64)
    cells[~np.isfinite(values)] = None
    return list(cells.tolist())


def _number_cell(value: float) -> int | float | None:
    return None if math.isnan(value) else int(value) if value.is_integer() else value


@dataclass(eq=False, slots=True)
class NumberArray(Sequence[Any]):
    """A number column's cells, which become Python's numbers only when they are asked for."""

    values: Vector  # with NaN for an empty cell

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Vector:
        return np.array(self.values, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return NumberArray(self.values[index])
        return _number_cell(self.values.item(index))

    def __iter__(self) -> Iterator[Any]:
        return iter(number_cells(self.values))


class Spelling(NamedTuple):
    """How a text file wrote a block's numbers."""

    texts: Any  # an Arrow array of every cell, row after row
    blanked: NDArray[np.bool_]  # columns × rows: where a word such as `NA` stands for no number
    fits: dict[DecimalMark, list[bool]]  # for each column, whether it has no other mark


@dataclass(frozen=True, eq=False)
class NumberBlock:
    values: Vector  # columns × rows, with NaN for a missing number
    spelling: Spelling | None = None

    @cached_property
    def blanked(self) -> NDArray[np.bool_]:
        return self.spelling.blanked if self.spelling else np.zeros(self.values.shape, bool)

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        return np.ascontiguousarray(~np.isnan(self.values) | self.blanked)

    def exact_columns(self) -> list[int]:
        return list(np.flatnonzero(~(np.abs(self.values) >= _LARGEST).any(axis=1)).tolist())

    def cells_at(self, columns: Indices, rows: Indices) -> list[Any]:
        """Filled cells, as the file has them."""
        if self.spelling is None:
            return number_cells(self.values[columns, rows])
        texts = self.spelling.texts.take(rows * len(self.values) + columns)
        return list(texts.to_numpy(zero_copy_only=False).tolist())

    def take(self, rows: Sequence[int]) -> "NumberBlock":
        if self.spelling is None:
            return NumberBlock(self.values[:, rows])
        (texts, blanked, fits), width = self.spelling, len(self.values)
        places = np.add.outer(np.array(rows, np.intp) * width, np.arange(width)).ravel()
        spelling = Spelling(texts.take(places), blanked[:, rows], fits)
        return NumberBlock(self.values[:, rows], spelling)


@dataclass(eq=False, slots=True)
class NumberCells(Sequence[Any]):
    """One column of a block. As a sequence, it is the cells as the file has them."""

    block: NumberBlock
    position: int

    @property
    def values(self) -> Vector:
        return self.block.values[self.position, :]

    @property
    def blanked(self) -> Indices:
        return self.block.blanked[self.position, :].nonzero()[0]

    def fits(self, decimal: DecimalMark) -> bool:
        """Whether the cells have these values when they are read with that decimal mark."""
        return self.block.spelling is None or self.block.spelling.fits[decimal][self.position]

    def __len__(self) -> int:
        return int(self.block.values.shape[1])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        if (spelling := self.block.spelling) is None:
            return _number_cell(self.block.values.item(self.position, index))
        return spelling.texts[index * len(self.block.values) + self.position].as_py() or None

    def __iter__(self) -> Iterator[Any]:
        if (spelling := self.block.spelling) is None:
            yield from map(_number_cell, self.values.tolist())
        elif len(self):
            yield self[0]  # most trials of another kind or notation end here
            places = np.arange(1, len(self)) * len(self.block.values) + self.position
            texts = spelling.texts.take(places).to_numpy(zero_copy_only=False)
            yield from (text or None for text in texts)
