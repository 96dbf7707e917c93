"""Rows as JSON objects or dicts, to and from batches."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Block
from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.convert import Reading, check_lengths, convert, flatten
from sparseband.tables.cells.values import python_value
from sparseband.tables.cells.vectors import sparse_rows
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import FEATURE_KINDS, Column


def batch_from_records(
    records: Sequence[Mapping[str, object]], columns: Sequence[Column], optional: Sequence[str] = ()
) -> Batch:
    """Read the feature columns, which every record must name. The ids are "0", "1", ….

    The `optional` columns are carried along as they come, and are empty where a record lacks them.
    """
    features = [column for column in columns if column.kind in FEATURE_KINDS]
    names = [column.name for column in features]
    keys_by_layout: dict[tuple[str, ...], list[str | None]] = {}
    rows = []
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(f"{_place(index)} must be an object with the keys {listed(names)}.")
        flat = flatten(record)
        if (layout := tuple(flat)) not in keys_by_layout:
            keys_by_layout[layout] = _keys(layout, names, optional, index)
        rows.append([None if key is None else flat[key] for key in keys_by_layout[layout]])
    by_column = zip(*rows, strict=True) if rows else [()] * (len(names) + len(optional))
    columns_given = [_python_values(values) for values in by_column]
    raw = dict(zip(names, columns_given, strict=False))
    for column in features:
        if column.kind != "image":
            check_lengths(column.name, raw[column.name], _place)
    batch = convert([*map(str, range(len(rows)))], raw, list(map(Reading, features)), _place)
    batch.cells.update(zip(optional, columns_given[len(names) :], strict=True))
    return batch


def records_from_batch(
    batch: Batch, write_dense: Callable[[Block], Sequence[object]] = np.ndarray.tolist
) -> list[dict[str, object]]:
    """One JSON-ready record for each row, without its id."""
    columns: dict[str, Sequence[object]] = {n: list(cells) for n, cells in batch.cells.items()}
    for name, matrix in batch.vectors.items():
        if isinstance(matrix, csr_array):
            columns[name] = [
                {"indices": indices.tolist(), "values": values.tolist()}
                for indices, values in sparse_rows(matrix)
            ]
        else:
            columns[name] = write_dense(matrix)
    return [{name: cells[row] for name, cells in columns.items()} for row in range(len(batch))]


def _python_values(values: Sequence[Any]) -> list[Any]:
    is_plain = {str, int, float, type(None)}.issuperset(map(type, values))
    return list(values if is_plain else map(_as_written, values))


def _as_written(value: object) -> object:
    """Single precision is read as an import reads it: 0.1, not 0.10000000149."""
    return float(str(value)) if isinstance(value, np.float32) else python_value(value)


def _keys(
    layout: Sequence[str], needed: Sequence[str], optional: Sequence[str], row: int
) -> list[str | None]:
    if not optional and set(layout).issuperset(needed):
        return list(needed)
    keys = list(map(NameIndex(layout).get, [*needed, *optional]))
    if None in keys[: len(needed)]:
        raise InputError(
            f"{_place(row)} has no column {needed[keys.index(None)]!r}; it has"
            f" {listed(layout) or 'none'}. Give null for an empty cell."
        )
    return keys


def _place(index: int) -> str:
    return f"Row {index + 1}"
