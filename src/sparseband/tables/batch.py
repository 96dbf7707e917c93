"""Some rows of a table, in the one form that readers give and everything else takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from sparseband.arrays import Matrix
from sparseband.tables.cells.number_block import NumberArray
from sparseband.tables.schema import Cell


@dataclass(frozen=True)
class Batch:
    ids: list[str]
    cells: dict[str, Sequence[Cell]]  # by column name; neither the id nor the vector columns
    vectors: dict[str, Matrix]  # by column name; finite float32, dense or CSR

    def __len__(self) -> int:
        return len(self.ids)

    def cells_at(self, name: str, rows: Sequence[int]) -> Sequence[Cell]:
        cells = self.cells[name]
        if type(cells) is NumberArray:
            return NumberArray(cells.values.take(rows))
        return [cells[row] for row in rows]

    def take(self, rows: Sequence[int]) -> "Batch":
        places = np.asarray(rows, np.intp)
        return Batch(
            [self.ids[row] for row in rows],
            {name: self.cells_at(name, rows) for name in self.cells},
            {name: matrix[places] for name, matrix in self.vectors.items()},
        )

    def split(self, rows: int) -> Iterator["Batch"]:
        for start in range(0, len(self), rows):
            part = slice(start, start + rows)
            cells = {name: column[part] for name, column in self.cells.items()}
            yield Batch(self.ids[part], cells, {n: v[part] for n, v in self.vectors.items()})


def concatenate(batches: Sequence[Batch]) -> Batch:
    """The rows of one or more batches that have the same columns."""
    first = batches[0]
    return Batch(
        [item_id for batch in batches for item_id in batch.ids],
        {name: _join([batch.cells[name] for batch in batches]) for name in first.cells},
        {name: _stack([batch.vectors[name] for batch in batches]) for name in first.vectors},
    )


def _join(parts: list[Any]) -> Sequence[Cell]:
    if all(type(part) is NumberArray for part in parts):
        return NumberArray(np.concatenate([part.values for part in parts]))
    return list(chain.from_iterable(parts))


def _stack(matrices: list[Any]) -> Matrix:
    if isinstance(matrices[0], csr_array):
        return csr_array(vstack(matrices, format="csr"))
    return np.concatenate(matrices)
