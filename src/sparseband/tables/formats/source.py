"""What every reader gives: raw values in chunks, and what it noticed about the file."""

import errno
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

from sparseband.errors import InputError
from sparseband.tables.cells.number_block import NumberCells
from sparseband.tables.limits import MIB, check_density, check_shape
from sparseband.tables.schema import ColumnKind

EMPTY = "The file is empty: it has no rows."

CHUNK_ROWS = 10_000
CHUNK_CELLS = 600_000
CHUNK_BYTES = 4 * MIB

Record: TypeAlias = tuple[int, Any, int]  # where a row is in the file, the row, and its size


class Chunk:
    def __init__(
        self,
        columns: dict[str, Any],
        numbers: Sequence[int],
        unit: str = "Row",
        files: Sequence[str] = (),
    ) -> None:
        self.columns = columns  # a sequence of values, or a matrix; a column left out is empty
        self.numbers = numbers  # where each row is in the file, counted from 1
        self.unit = unit
        self.files = files  # each row's, where several are joined

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def with_columns(self, columns: dict[str, Any]) -> "Chunk":
        return Chunk(columns, self.numbers, self.unit, self.files)

    def __len__(self) -> int:
        return len(self.numbers)

    def place(self, index: int) -> str:
        return f"{self.unit} {self.numbers[index]}"

    def column(self, name: str) -> Any:
        return self.columns[name] if name in self.columns else [None] * len(self)

    def take(self, rows: Sequence[int]) -> "Chunk":
        take_block = cache(lambda block: block.take(rows))

        def taken(values: Any) -> Any:
            if isinstance(values, NumberCells):
                return NumberCells(take_block(values.block), values.position)
            return [values[row] for row in rows] if isinstance(values, Sequence) else values[rows]

        columns = {name: taken(values) for name, values in self.columns.items()}
        return Chunk(columns, taken(self.numbers), self.unit)


class Notes:
    """Warnings. A file is read several times, and each warning is kept once."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def add(self, message: str) -> None:
        self._messages[message] = None

    def add_for_rows(self, numbers: Sequence[int], unit: str, message: str) -> None:
        if numbers:
            more = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
            self.add(f"{unit} {numbers[0]}{more}: {message}")

    def with_first(self, message: str) -> str:
        """A refusal, and the first warning, which may be its cause."""
        return " ".join([message, *islice(self._messages, 1)])

    def __iter__(self) -> Iterator[str]:
        return iter(self._messages)


@dataclass(frozen=True)
class Source:
    chunks: Callable[[], Iterator[Chunk]]
    notes: Notes = field(default_factory=Notes)
    unnamed: frozenset[str] = frozenset()  # columns whose names the file does not give
    semicolons: bool = False  # as saved where the decimal mark is a comma
    rough_rows: int = 0  # to tell the progress of the first pass; 0 if the format gives no clue
    categorical: frozenset[str] = frozenset()  # columns that the file declares to be categories
    kinds: dict[str, ColumnKind] = field(default_factory=dict)  # those that a folder settles

    def mapped(self, change: Callable[[Chunk], Chunk]) -> "Source":
        """A chunk that is left with no rows is passed over."""
        return replace(self, chunks=lambda: filter(len, map(change, self.chunks())))


def is_full(rows: int, columns: int, size: int) -> bool:
    return rows >= CHUNK_ROWS or rows * columns >= CHUNK_CELLS or size >= CHUNK_BYTES


def chunks_of_records(records: Iterable[Record], unit: str) -> Iterator[Chunk]:
    """A record may leave columns out."""
    rows: list[dict[str, Any]] = []
    numbers: list[int] = []
    names: dict[str, Any] = {}
    size = given = 0

    def chunk() -> Chunk:
        check_shape(len(rows), len(names))
        return Chunk({name: [row.get(name) for row in rows] for name in names}, numbers, unit)

    for count, (number, row, length) in enumerate(records, 1):
        rows.append(row)
        numbers.append(number)
        names |= row
        size, given = size + length, given + len(row)
        if is_full(len(rows), len(names), size):
            check_density(count * len(names), given)
            yield chunk()
            rows, numbers, size = [], [], 0
    if rows:
        yield chunk()


@contextmanager
def unreadable_as(format: str) -> Iterator[None]:
    """Libraries report a damaged file with errors of every type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault, not the file's
        reason = re.sub(r"'/[^']*'", "the file", str(error))[:200].rstrip(". \n")
        if isinstance(error, MemoryError):
            reason = "it needs too much memory"
        raise InputError(
            f"The file cannot be read as {format}: {reason}. Save it again, or set `format`."
        ) from error
