"""Some rows of a table, in the one form that readers give and everything else takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from sparseband.arrays import Matrix, Vector
from sparseband.tables.cells.number_block import number_cells
from sparseband.tables.schema import Cell


@dataclass(frozen=True)
class Batch:
    ids: list[str]
    cells: dict[str, list[Cell]]  # by column name; neither the id nor the vector columns
    vectors: dict[str, Matrix]  # by column name; finite float32, dense or CSR
    # A compact batch has number columns here instead of in `cells`, with NaN for an empty cell.
    numbers: dict[str, Vector] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def cells_at(self, name: str, rows: Sequence[int]) -> list[Cell]:
        if name in self.numbers:
            return number_cells(self.numbers[name].take(rows))
        cells = self.cells[name]
        return [cells[row] for row in rows]

    def expanded(self) -> "Batch":
        """With every number in `cells`."""
        if not self.numbers:
            return self
        numbers = zip(self.numbers, number_cells(np.array([*self.numbers.values()])), strict=True)
        return Batch(self.ids, self.cells | dict(numbers), self.vectors)

    def take(self, rows: Sequence[int]) -> "Batch":
        places = np.asarray(rows, np.intp)
        return Batch(
            [self.ids[row] for row in rows],
            {name: [cells[row] for row in rows] for name, cells in self.cells.items()},
            {name: matrix[places] for name, matrix in self.vectors.items()},
            {name: values[places] for name, values in self.numbers.items()},
        )


def concatenate(batches: Sequence[Batch]) -> Batch:
    """The rows of one or more batches that have the same columns."""
    first = batches[0]
    compact = set(first.numbers).intersection(*(batch.numbers for batch in batches))

    def cells(name: str) -> list[Cell]:
        return [cell for batch in batches for cell in batch.cells_at(name, range(len(batch)))]

    return Batch(
        [item_id for batch in batches for item_id in batch.ids],
        {name: cells(name) for name in (*first.cells, *first.numbers) if name not in compact},
        {name: _stack([batch.vectors[name] for batch in batches]) for name in first.vectors},
        {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in compact},
    )


def _stack(matrices: list[Any]) -> Matrix:
    if isinstance(matrices[0], csr_array):
        return csr_array(vstack(matrices, format="csr"))
    return np.concatenate(matrices)
