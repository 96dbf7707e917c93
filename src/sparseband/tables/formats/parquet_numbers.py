"""The number columns of a wide Parquet file.

A reader holds a page or two of each column that it has open, which for thousands is gigabytes.
So they are read a few at a time into a temporary file, and from there a few rows at a time.
"""

import weakref
from functools import cached_property
from os import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa

from sparseband.tables.cells.number_block import FEWEST_COLUMNS, NumberBlock, NumberCells

_COLUMNS_AT_ONCE = 64
_ROWS_AT_ONCE = 8192
_VALUE_BYTES = 8


def _many_numbers(schema: Any) -> list[str]:
    """The number columns, if there are many and each column can be asked for by its name."""
    floats = pa.float32(), pa.float64()
    names = [each.name for each in schema if pa.types.is_integer(each.type) or each.type in floats]
    is_distinct = len(set(schema.names)) == len(schema)
    return names if is_distinct and len(names) >= FEWEST_COLUMNS else []


def as_written(array: Any) -> Any:
    """Single precision as the decimals that it stands for: 0.1, not 0.10000000149."""
    return array.cast(pa.string()).cast(pa.float64()) if array.type == pa.float32() else array


class GroupNumbers:
    """Those of one row group. `places` leaves out columns that floats cannot hold exactly."""

    def __init__(self, file: Any, group: int, names: list[str], scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._slabs: list[tuple[int, int]] = []  # where each starts, and its number of columns
        self.places: dict[str, int] = {}
        for first in range(0, len(names), _COLUMNS_AT_ONCE):
            slab = names[first : first + _COLUMNS_AT_ONCE]
            self._slabs.append((scratch.seek(0, SEEK_END), len(slab)))
            exact = set(range(len(slab)))
            for batch in file.iter_batches(_ROWS_AT_ONCE, [group], slab, use_threads=False):
                floats = [as_written(batch[name]) for name in slab]
                values = np.array([each.to_numpy(zero_copy_only=False) for each in floats], float)
                exact.intersection_update(NumberBlock(values).exact_columns())
                scratch.write(np.ascontiguousarray(values.T).data)
            self.places |= {slab[place]: first + place for place in exact}

    def read(self, start: int, count: int) -> dict[str, NumberCells]:
        values = np.empty((sum(width for _, width in self._slabs), count))
        for number, (offset, width) in enumerate(self._slabs):
            self._scratch.seek(offset + start * width * _VALUE_BYTES)
            content = self._scratch.read(count * width * _VALUE_BYTES)
            slab = values[number * _COLUMNS_AT_ONCE :][:width]
            slab[:] = np.frombuffer(content).reshape(count, width).T
        block = NumberBlock(values)
        return {name: NumberCells(block, place) for name, place in self.places.items()}


class FileNumbers:
    """Each row group is decoded when it is first asked for, and kept for the later passes."""

    def __init__(self, schema: Any) -> None:
        self.names = _many_numbers(schema)
        self._groups: dict[int, GroupNumbers] = {}

    @cached_property
    def _scratch(self) -> IO[bytes]:
        scratch = TemporaryFile()  # noqa: SIM115 (it lasts as long as this object)
        weakref.finalize(self, scratch.close)
        return scratch

    def of_group(self, file: Any, group: int) -> GroupNumbers:
        if group not in self._groups:
            self._groups[group] = GroupNumbers(file, group, self.names, self._scratch)
        return self._groups[group]
