"""Parquet, by pyarrow, a few rows at a time."""

from collections.abc import Iterator, Set
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparseband.tables import limits
from sparseband.tables.cells.convert import check_nesting
from sparseband.tables.cells.number_block import NumberCells
from sparseband.tables.formats.parquet_numbers import FileNumbers, as_written
from sparseband.tables.formats.source import (
    CHUNK_BYTES,
    CHUNK_CELLS,
    CHUNK_ROWS,
    Chunk,
    Source,
    unreadable_as,
)
from sparseband.tables.names import clean_name, distinct_names

# The least that a value takes once decoded, whatever run-length coding made of it.
_VALUE_BYTES = 4
# A batch that repeats its longest text in every row may be this many times the usual size.
_WORST_CASE_FACTOR = 16
_MOST_VALUES_IN_A_BATCH = _WORST_CASE_FACTOR * CHUNK_BYTES // _VALUE_BYTES
_WEIGHT_IN_A_BLOCK = 0.25  # the memory of a number in an array, over that of a Python one
_distinct_names = lru_cache(maxsize=1)(distinct_names)  # each batch of a file has the same


def read_parquet(path: Path) -> Source:
    with unreadable_as("Parquet"), pq.ParquetFile(path) as file:
        limits.check_shape(rows := file.metadata.num_rows, len(file.schema))
        for column in file.schema:
            check_nesting(column.max_definition_level // 2)
        numeric = FileNumbers(file.schema_arrow)
        coded = [clean_name(f.name) for f in file.schema_arrow if pa.types.is_dictionary(f.type)]
        steps = _rows_at_a_time(path, file, set(numeric.names))

    def chunks() -> Iterator[Chunk]:
        done = expanded = 0
        with unreadable_as("Parquet"), open_parquet(path) as file:
            index, fields = named_range_index(file), file.schema_arrow.names
            for count, arrays in _batches(file, steps, numeric):
                rest = [array for array in arrays if type(array) is not NumberCells]
                expanded += sum(array.nbytes for array in rest)
                limits.check_expansion(expanded, path.stat().st_size)
                what = f"From row {done + 1} on, the number of values in a few cells"
                values = sum(map(_count_values, rest))
                limits.check_limit(values, _MOST_VALUES_IN_A_BATCH, what, "Shorten the lists.")
                numbers = range(done + 1, done + 1 + count)
                columns = {name: each[done : done + count] for name, each in index.items()}
                yield Chunk(columns | columns_of(fields, arrays), numbers)
                done += count

    return Source(chunks, rough_rows=rows, categorical=frozenset(coded))


def open_parquet(path: Path) -> Any:
    # Spark's timestamps reach the year 9999, and nanoseconds would wrap round after 2262.
    return pq.ParquetFile(
        path, buffer_size=limits.MIB, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )


def named_range_index(file: Any) -> dict[str, range]:
    """pandas keeps an index of evenly spaced integers in the footer, and writes no column."""
    described = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
    ranges = {
        clean_name(str(index["name"])): range(index["start"], index["stop"], index["step"])
        for index in described
        if isinstance(index, dict) and index["kind"] == "range" and index["name"] is not None
    }
    # Other tools keep the footer when they filter the rows, and then it describes other rows.
    return {name: each for name, each in ranges.items() if len(each) == file.metadata.num_rows}


def _batches(file: Any, steps: list[int], numeric: FileNumbers) -> Iterator[tuple[int, list[Any]]]:
    """The number of rows in each, and its columns."""
    fields = file.schema_arrow.names
    for group, step in enumerate(steps):
        if not numeric.names:
            for batch in file.iter_batches(step, [group], use_threads=False):
                yield len(batch), list(map(_decoded, batch.columns))
            continue
        numbers, start = numeric.of_group(file, group), 0
        # With no other column, the first one is read to keep count.
        others = [name for name in fields if name not in numbers.places] or fields[:1]
        for batch in file.iter_batches(step, [group], others, use_threads=False):
            columns = {name: _decoded(batch[name]) for name in others}
            columns |= numbers.read(start, len(batch))
            yield len(batch), [columns[name] for name in fields]
            start += len(batch)


def columns_of(fields: list[str], arrays: list[Any]) -> dict[str, Any]:
    """Python values, or a matrix, for each column. Nested fields go by dotted names."""
    leaves: list[tuple[str, Any]] = []
    for field, array in zip(fields, arrays, strict=True):
        if type(array) is NumberCells:
            leaves.append((field, array))
        else:
            leaves += [(name, _values(leaf)) for name, leaf in _leaves(field, array)]
    names = _distinct_names(tuple(name for name, _ in leaves))
    return {name: values for name, (_, values) in zip(names, leaves, strict=True)}


def _rows_at_a_time(path: Path, file: Any, numeric: Set[str]) -> list[int]:
    """For each row group, a batch size that is safe however well its values were compressed."""
    steps, expanded = [], 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        rows, row_bytes, row_cells = max(1, group.num_rows), 1.0, 0.0
        for position in range(group.num_columns):
            column = group.column(position)
            longest = 0
            if column.physical_type == "BYTE_ARRAY" and column.has_dictionary_page:
                longest = _longest_repeated(path, file.metadata, index, column)
            stored, values = column.total_uncompressed_size, column.num_values
            size = max(stored, _VALUE_BYTES * values)
            if values > rows and stored < _VALUE_BYTES * values:
                size += longest * values  # lists of repeated texts, perhaps all in one row
            expanded += size
            limits.check_expansion(expanded, path.stat().st_size)
            what = f"Column {column.path_in_schema!r}: the size of a cell in bytes"
            limits.check_limit(size // rows, limits.LINE_CHARACTERS, what, "Leave it out.")
            weight = _WEIGHT_IN_A_BLOCK if column.path_in_schema in numeric else 1
            row_bytes += weight * ((size + longest * values // _WORST_CASE_FACTOR) // rows)
            row_cells += weight
        step = min(CHUNK_ROWS, CHUNK_CELLS // max(1, row_cells), CHUNK_BYTES // row_bytes)
        steps.append(max(1, int(step)))
    return steps


def _longest_repeated(path: Path, metadata: Any, group: int, column: Any) -> int:
    """A dictionary holds a long text once, however many rows it is to be copied into."""
    name = column.path_in_schema
    if column.total_uncompressed_size < 2**10:
        return int(column.total_uncompressed_size)
    with pq.ParquetFile(
        path, metadata=metadata, read_dictionary=[name], buffer_size=limits.MIB, pre_buffer=False
    ) as file:
        for batch in file.iter_batches(1, [group], [name], use_threads=False):
            if batch.num_columns and pa.types.is_dictionary(batch.column(0).type):
                return pc.max(pc.binary_length(batch.column(0).dictionary)).as_py() or 0
    return min(int(column.total_uncompressed_size), limits.MIB)


def _decoded(array: Any) -> Any:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _count_values(array: Any) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_count_values, array.flatten()))
    return _count_values(array.values) if pa.types.is_nested(array.type) else len(array)


def _leaves(name: str, array: Any) -> Iterator[tuple[str, Any]]:
    fields = [field.name for field in array.type] if pa.types.is_struct(array.type) else []
    if not fields or {"indices", "values"} <= set(fields):
        yield name, array
        return
    for field, inner in zip(fields, array.flatten(), strict=True):
        yield from _leaves(f"{name}.{field}", inner)


def _values(array: Any) -> Any:
    kind = array.type
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        widths = pc.list_value_length(array).unique().to_pylist()
        numeric = pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
        if numeric and len(widths) == 1 and widths[0]:
            return np.array(array.flatten().to_numpy(zero_copy_only=False)).reshape(-1, widths[0])
    array = as_written(array)
    if (coarser := _in_microseconds(array.type)) != array.type:
        array = array.cast(coarser, safe=False)
    return array.to_pylist()


def _in_microseconds(kind: Any) -> Any:
    """Python's times have no nanoseconds, and pyarrow needs pandas to give them."""
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _in_microseconds(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
