"""What every encoder has in common: it is plain data that turns some columns into features."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch


def _finite_floats(array: object) -> NDArray[np.floating[Any]]:
    if not (isinstance(array, np.ndarray) and array.dtype.kind == "f" and np.isfinite(array).all()):
        raise ValueError("expected an array of finite floats")
    return array


Floats: TypeAlias = Annotated[
    NDArray[np.floating[Any]],
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(_finite_floats)),
]


class Stored(BaseModel):
    """Part of a stored format: its fields are written as they are, and checked when read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Feature:
    name: str
    column: str
    kind: GroupKind
    text: str | None = None  # the word or characters that it counts
    slope: float | None = None  # its rise for one unit of the column, where that is constant


class Encoder(Stored):
    @abstractmethod
    def reads(self) -> list[str]:
        """The names of the columns that it needs."""

    @abstractmethod
    def layout(self) -> list[tuple[GroupKind, int]]:
        """The kind and width of each block that `encode` gives."""

    @abstractmethod
    def encode(self, batch: Batch) -> list[Matrix]:
        """Finite float32 blocks. A row's features do not depend on the other rows."""

    @abstractmethod
    def feature(self, kind: GroupKind, index: int) -> Feature:
        """Describe one feature of the block of this kind."""

    def is_sparse(self) -> bool:
        """Whether its features are too many to hold densely."""
        return False

    def spread(self, sample: Batch) -> Floats:
        """Each feature's standard deviation."""
        return np.concatenate([_deviations(block) for block in self.encode(sample)])


def require(condition: bool, expectation: str) -> None:
    if not condition:
        raise ValueError(f"expected {expectation}")


def split_batch(batch: Batch, rows: int) -> Iterator[Batch]:
    for start in range(0, len(batch), rows):
        part = slice(start, start + rows)
        cells = {name: column[part] for name, column in batch.cells.items()}
        yield Batch(batch.ids[part], cells, {n: v[part] for n, v in batch.vectors.items()})


def _deviations(block: Matrix) -> NDArray[np.float32]:
    rows, width = block.shape
    if isinstance(block, csr_array):
        mean = np.bincount(block.indices, block.data, width) / rows
        squares = np.bincount(block.indices, (block.data - mean[block.indices]) ** 2, width)
        squares = squares + (rows - np.bincount(block.indices, minlength=width)) * mean**2
    else:
        mean = block.mean(axis=0, dtype=np.float64)
        parts = (block[start : start + 256] for start in range(0, rows, 256))  # bounds the copies
        squares = sum(np.square(part - mean).sum(axis=0) for part in parts)
    return np.asarray(np.sqrt(squares / rows), dtype=np.float32)
