"""Rows as JSON objects or dicts, to and from batches."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Block
from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.convert import Reading, convert, flatten
from sparseband.tables.cells.vectors import sparse_rows
from sparseband.tables.limits import CELL_CHARACTERS, check_limit
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import FEATURE_KINDS, Column


def batch_from_records(
    records: Sequence[Mapping[str, object]], columns: Sequence[Column], optional: Sequence[str] = ()
) -> Batch:
    """Read the feature columns, which every record must name. The ids are "0", "1", ….

    The `optional` columns are carried along as they come, and are empty where a record lacks them.
    """
    features = [column for column in columns if column.kind in FEATURE_KINDS]
    raw: dict[str, list[Any]] = {column.name: [] for column in features}
    pictures = {column.name for column in features if column.kind == "image"}
    keys_by_layout: dict[tuple[str, ...], list[str]] = {}
    carried: dict[str, list[Any]] = {name: [] for name in optional}
    optional_keys: dict[tuple[str, ...], list[str | None]] = {}
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(f"{_place(index)} must be an object with the keys {listed(raw)}.")
        flat = flatten(record)
        layout = tuple(flat)
        if layout not in keys_by_layout:
            keys_by_layout[layout] = _keys(layout, features, index)
            optional_keys[layout] = list(map(NameIndex(layout).get, carried)) if carried else []
        for cells, found in zip(carried.values(), optional_keys[layout], strict=True):
            cells.append(flat[found] if found else None)
        for (name, values), key in zip(raw.items(), keys_by_layout[layout], strict=True):
            values.append(value := flat[key])
            if isinstance(value, str) and len(value) > CELL_CHARACTERS and name not in pictures:
                what = f"{_place(index)}, column {name!r}: the cell's length"
                check_limit(len(value), CELL_CHARACTERS, what, "Shorten it.")
    ids = [str(index) for index in range(len(records))]
    batch = convert(ids, raw, [Reading(column) for column in features], _place)
    return Batch(batch.ids, batch.cells | carried, batch.vectors)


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


def _keys(layout: Sequence[str], features: Sequence[Column], index: int) -> list[str]:
    if set(layout).issuperset(keys := [column.name for column in features]):
        return keys
    names = NameIndex(layout)
    keys = []
    for column in features:
        key = names.get(column.name)
        if key is None:
            raise InputError(
                f"{_place(index)} has no column {column.name!r}; it has {listed(layout) or 'none'}."
                " Give null for an empty cell."
            )
        keys.append(key)
    return keys


def _place(index: int) -> str:
    return f"Row {index + 1}"
