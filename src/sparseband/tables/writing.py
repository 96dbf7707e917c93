"""Exports, streamed a batch at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import orjson

from sparseband.arrays import dense
from sparseband.tables.batch import Batch
from sparseband.tables.cells.values import as_text
from sparseband.tables.cells.vectors import sparse_rows
from sparseband.tables.formulas import escape_formula
from sparseband.tables.names import name_key
from sparseband.tables.references.ris_export import write_ris
from sparseband.tables.schema import Column, ListColumn

ExportFormat: TypeAlias = Literal["csv", "jsonl", "parquet", "ris"]


def write_table(
    format: ExportFormat, columns: Sequence[Column], batches: Iterable[Batch]
) -> Iterator[bytes]:
    """Write `id`, then the other columns. Of two columns with one name, the later is written."""
    latest = {column.name: column for column in columns if column.kind != "id"}
    if format == "ris":
        return write_ris(list(latest.values()), batches)
    headed = {_heading(name): column for name, column in latest.items()}
    writer = {"csv": _csv, "jsonl": _json_lines, "parquet": _parquet}[format]
    return writer(headed, (batch for batch in batches if len(batch)))


def _heading(name: str) -> str:
    return f"{name} (original)" if name_key(name) == "id" else name


def _values(batch: Batch, column: Column) -> Sequence[Any]:
    if column.kind != "vector":
        return list(batch.cells[column.name])
    matrix = batch.vectors[column.name]
    if not column.sparse:
        return list(np.ascontiguousarray(dense(matrix)))
    return [
        {"indices": indices, "values": values, "width": column.width}
        for indices, values in sparse_rows(matrix)
    ]


def _json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _json_lines(columns: dict[str, Column], batches: Iterable[Batch]) -> Iterator[bytes]:
    names = ["id", *columns]
    for batch in batches:
        rows = zip(batch.ids, *(_values(batch, c) for c in columns.values()), strict=True)
        yield b"".join(_json(dict(zip(names, row, strict=True))) + b"\n" for row in rows)


def _csv(columns: dict[str, Column], batches: Iterable[Batch]) -> Iterator[bytes]:
    yield _csv_lines([map(escape_formula, ["id", *columns])])
    for batch in batches:
        cells = (_csv_cells(batch, column) for column in columns.values())
        yield _csv_lines(zip(map(escape_formula, batch.ids), *cells, strict=True))


def _csv_cells(batch: Batch, column: Column) -> list[object]:
    values = _values(batch, column)
    if column.kind == "vector":
        return [_json(vector).decode() for vector in values]
    if isinstance(column, ListColumn):
        return list(map(as_text, values))
    return [escape_formula(value) if isinstance(value, str) else value for value in values]


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


class _Outbox(io.RawIOBase):
    """A file that hands over what was written to it, so that an export is never held whole."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(self._parts[-1])

    def collect(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def arrow_type(column: Column) -> Any:
    import pyarrow as pa

    floats = pa.list_(pa.float32())
    if isinstance(column, ListColumn):
        return pa.list_(pa.string())
    if column.sparse:
        return pa.struct({"indices": pa.list_(pa.int32()), "values": floats, "width": pa.int32()})
    return {"number": pa.float64(), "vector": floats}.get(column.kind, pa.string())


def _parquet(columns: dict[str, Column], batches: Iterable[Batch]) -> Iterator[bytes]:
    import pyarrow as pa  # slow to import, and only this format needs it
    import pyarrow.parquet as pq

    schema = pa.schema({"id": pa.string()} | {n: arrow_type(c) for n, c in columns.items()})
    outbox, are_texts = _Outbox(), list(map(pa.types.is_string, schema.types[1:]))
    with pq.ParquetWriter(outbox, schema) as writer:
        for batch in batches:
            arrays: list[Sequence[Any]] = [batch.ids]
            for column, is_text in zip(columns.values(), are_texts, strict=True):
                values = _values(batch, column)
                arrays.append(list(map(as_text, values)) if is_text else values)
            writer.write_batch(pa.record_batch(arrays, schema=schema))
            yield outbox.collect()
    yield outbox.collect()
