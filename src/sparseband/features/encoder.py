"""What every encoder has in common: it is plain data that turns some columns into features."""

from abc import abstractmethod
from collections.abc import Set
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema, PositiveInt
from pydantic_core import core_schema
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.container import Format
from sparseband.errors import InputError
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column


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

    def replace(self, **changes: Any) -> Self:
        """Unlike `model_copy`, it checks the result and keeps nothing that was cached."""
        return type(self)(**{n: getattr(self, n) for n in type(self).model_fields} | changes)


class Packed(Stored):
    """Stored by itself."""

    FORMAT: ClassVar[Format]

    def to_bytes(self) -> bytes:
        return self.FORMAT.pack(self.model_dump())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.FORMAT.unpack(data, cls.model_validate, f"The stored {cls.__name__.lower()}")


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


def thin(sample: Batch, column: str, rows: int) -> Batch:
    """One column of at most this many rows, drawn at random since files often have a pattern."""
    kept = np.sort(np.random.default_rng(0).permutation(len(sample))[:rows]).tolist()
    cells = sample.cells[column]
    return Batch([sample.ids[row] for row in kept], {column: [cells[row] for row in kept]}, {})


def deviations(block: Matrix) -> NDArray[np.float32]:
    """The standard deviation of each column."""
    rows, width = block.shape
    if isinstance(block, csr_array):
        mean = np.bincount(block.indices, block.data, width) / rows
        zeros = rows - np.bincount(block.indices, minlength=width)
        offsets = block.data - mean[block.indices]
        squares = zeros * mean**2 + np.bincount(block.indices, offsets**2, width)
    else:
        mean = block.mean(axis=0, dtype=np.float64)
        parts = (block[start : start + 256] for start in range(0, rows, 256))  # bounds the copies
        squares = np.sum([np.square(part - mean).sum(axis=0) for part in parts], axis=0)
    return np.asarray(np.sqrt(squares / rows), dtype=np.float32)


class PretrainedEncoder(Encoder):
    column: str
    model: str  # `owner/name@commit` on the model hub, or a folder
    digest: str  # of the model's files, and of how they are used
    width: PositiveInt

    @property
    def derived(self) -> Column:
        """The column that keeps the vectors, so that they are computed once."""
        return Column(name=f"sparseband_embedding_{self.column}", kind="vector", width=self.width)

    def reads(self) -> list[str]:
        return [self.column]

    def _require_digest(self, digest: str, kind: str) -> None:
        if digest != self.digest:
            raise InputError(
                f"{self.model} is not the {kind} that these features were fitted with: "
                f"its digest is {digest[:12]}, not {self.digest[:12]}."
            )
