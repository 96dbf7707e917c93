"""Rows in the forms that Python users hold them, as a batch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.cells.convert import Reading, convert
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column


def as_batch(rows: Any, columns: Sequence[Column], optional: Sequence[str] = ()) -> Batch:
    """Frames are known by their methods, so that neither pandas nor polars is imported."""
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InputError("Give a list of rows. For one row, that is [row].")
    lone = columns[0] if len(columns) == 1 else None
    if lone and lone.kind == "vector" and (matrix := _as_matrix(rows, lone)) is not None:
        ids = [str(row) for row in range(matrix.shape[0])]
        return convert(ids, {lone.name: matrix}, [Reading(lone)], lambda row: f"Row {row + 1}")
    if hasattr(rows, "to_dicts") or (hasattr(rows, "columns") and hasattr(rows, "to_dict")):
        rows = _records_of(rows)
    elif isinstance(rows, np.ndarray) and rows.ndim == 2:
        rows = _name_cells(rows, columns)
    elif _is_single(getattr(rows, "dtype", None)):
        rows = map(_as_single, rows)
    if lone:
        not_cells = Mapping if lone.kind == "vector" else Mapping | list | tuple
        rows = (row if isinstance(row, not_cells) else {lone.name: row} for row in rows)
    return batch_from_records(list(rows), columns, optional)


def _records_of(frame: Any) -> Any:
    """Frames widen single precision, after which 0.1 would be another category."""
    records = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")
    for name, dtype in zip(frame.columns, getattr(frame, "dtypes", ()), strict=False):
        for record in records if _is_single(dtype) else ():
            record[name] = _as_single(record[name])
    return records


def _is_single(dtype: Any) -> bool:
    if str(dtype) == "category":
        dtype = dtype.categories.dtype
    return str(dtype).lower() in ("float32", "float[pyarrow]")


def _as_single(cell: object) -> object:
    return np.float32(cell) if isinstance(cell, float) else cell


def _as_matrix(rows: Any, column: Column) -> Any:
    """`rows` if it is a matrix of numbers, or a frame that holds one; otherwise None."""
    if hasattr(rows, "columns") and not NameIndex(map(str, rows.columns)).get(column.name):
        rows = np.asarray(rows)
    if not (isinstance(rows, np.ndarray) or issparse(rows)):
        return None
    matrix: Any = rows
    if matrix.dtype.kind not in "biuf":
        return None
    if matrix.ndim != 2:
        raise InputError(f"Give a matrix of rows × {column.width}, not of shape {matrix.shape}.")
    return np.asarray(matrix) if isinstance(matrix, np.ndarray) else csr_array(matrix)


def _name_cells(rows: Any, columns: Sequence[Column]) -> list[dict[str, object]]:
    names = [column.name for column in columns]
    if rows.shape[1] != len(names):
        raise InputError(
            f"The array has {rows.shape[1]} columns, but the model reads {len(names)}: "
            f"{listed(names)}. Give those in that order, or give dicts or a frame."
        )
    cells = rows if _is_single(rows.dtype) else rows.tolist()
    return [dict(zip(names, row, strict=True)) for row in cells]
