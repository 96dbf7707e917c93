"""Some rows of a table, in the one form that readers give and everything else takes."""

from dataclasses import dataclass

from sparseband.arrays import Matrix
from sparseband.tables.schema import Cell


@dataclass(frozen=True)
class Batch:
    ids: list[str]
    cells: dict[str, list[Cell]]  # by column name; neither the id nor the vector columns
    vectors: dict[str, Matrix]  # by column name; finite float32, dense or CSR

    def __len__(self) -> int:
        return len(self.ids)
