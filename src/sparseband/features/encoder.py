"""What every encoder has in common: it is plain data that turns some columns into features."""

from abc import abstractmethod
from collections.abc import Set
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

from sparseband.arrays import Matrix
from sparseband.features.sample import deviations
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
    opposite: str | None = None  # its name in a row where it is negative, if that differs
    slope: float | None = None  # its rise for one unit of the column, where that is constant
    origin: float = 0.0  # the cell at which such a feature is zero


class Encoder(Stored):
    @abstractmethod
    def reads(self) -> list[str]:
        """The names of the columns that it needs."""

    @abstractmethod
    def layout(self) -> list[tuple[GroupKind, int]]:
        """The kind and width of each block that `encode` gives. It may leave out empty ones."""

    @abstractmethod
    def encode(self, batch: Batch) -> list[Matrix]:
        """Finite float32 blocks. A row's features do not depend on the other rows."""

    @abstractmethod
    def feature(self, kind: GroupKind, index: int) -> Feature:
        """Describe one feature of the block of this kind."""

    def without(self, columns: Set[str]) -> Self | None:
        """The same features in the same order, but for those of these columns."""
        return self if columns.isdisjoint(self.reads()) else None

    def is_sparse(self) -> bool:
        """Whether its features are too many to hold densely."""
        return False

    def spread(self, sample: Batch) -> Floats:
        """Each feature's standard deviation."""
        return np.concatenate([deviations(block) for block in self.encode(sample)])


def require(condition: bool, expectation: str) -> None:
    if not condition:
        raise ValueError(f"expected {expectation}")
