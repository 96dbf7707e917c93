"""The one way from raw values to a batch, which files and records share, so that they agree."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.sparse import csr_array

from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.dates import read_dates
from sparseband.tables.cells.files import as_file
from sparseband.tables.cells.number_block import NumberArray, NumberCells
from sparseband.tables.cells.numbers import read_numbers
from sparseband.tables.cells.values import CellError, as_text, as_word, read_each
from sparseband.tables.cells.vectors import is_sparse_cell, read_vectors
from sparseband.tables.limits import CELL_CHARACTERS, NESTING, check_limit
from sparseband.tables.schema import Cell, Column, DateOrder, DecimalMark


class Reading(NamedTuple):
    """How to read one column. With a notation left open, the column's own settles doubts."""

    column: Column
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None


def convert(
    ids: list[str],
    raw: Mapping[str, Any],
    readings: Sequence[Reading],
    place: Callable[[int], str],
) -> Batch:
    """`raw` holds values, or a matrix, by column name. `place` names a row in a message."""
    batch = Batch(ids, {}, {})
    for reading in readings:
        column, values = reading.column, raw[reading.column.name]
        is_block = column.kind == "number" and type(values) is NumberCells
        try:
            if is_block and values.fits(reading.decimal or column.decimal or "."):
                batch.cells[column.name] = NumberArray(values.values)
            elif column.kind == "vector":
                batch.vectors[column.name] = read_vectors(
                    values, column.width or 0, sparse=column.sparse
                )
            elif column.kind != "id":
                batch.cells[column.name] = _cells(values, reading)
        except CellError as error:
            raise InputError(f"{place(error.index)}, column {column.name!r}: {error}.") from None
    return batch


def flatten(record: Mapping[Any, Any], depth: int = 1) -> dict[str, Any]:
    """Spread nested objects into columns with dotted names."""
    check_nesting(depth)
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and not is_sparse_cell(value):
            flat |= {f"{key}.{name}": inner for name, inner in flatten(value, depth + 1).items()}
            continue
        if isinstance(value, list):
            _check_list(value, depth + 1)
        flat[str(key)] = value
    return flat


def check_lengths(name: str, values: Any, place: Callable[[int], str]) -> None:
    if not isinstance(values, list | tuple):
        return
    try:
        if max(map(len, filter(None, values)), default=0) <= CELL_CHARACTERS:
            return
    except (TypeError, ValueError):  # numbers have no length, and arrays no truth
        if {str, bytes}.isdisjoint(map(type, values)):
            return
    for index, value in enumerate(values):
        if isinstance(value, str | bytes) and len(value) > CELL_CHARACTERS:
            what = f"{place(index)}, column {name!r}: the cell's length"
            check_limit(len(value), CELL_CHARACTERS, what, "Shorten it.")


def check_nesting(depth: int) -> None:
    check_limit(depth, NESTING, "The nesting of a row", "Flatten its values.")


def _check_list(values: list[Any], depth: int) -> None:
    check_nesting(depth)
    if {list, dict}.isdisjoint(map(type, values)):
        return
    for value in values:
        if isinstance(value, list | dict):
            _check_list(list(value.values()) if isinstance(value, dict) else value, depth + 1)


def _cells(values: Any, reading: Reading) -> list[Cell]:
    if isinstance(values, csr_array):
        raise CellError(0, "a sparse matrix can only be a vector column")
    match reading.column.kind:
        case "number":
            return read_numbers(values, reading.decimal, reading.column.decimal)
        case "date":
            return read_dates(values, reading.date_order, reading.column.date_order)
        case "image" | "file":
            return read_each(as_file, values)
        case "category" | "answer":
            return list(map(as_word, values))
        case _:
            return list(map(as_text, values))
