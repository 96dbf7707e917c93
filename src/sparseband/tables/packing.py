"""Rows as the database keeps them. This is a stored format: only a migration may change it.

`cells` is a JSON array with a value for each column but the id and the vectors, in column order.
`vectors` is the row's vectors end to end, in column order, little-endian: a dense one as float32
values, a sparse one as an int32 count, then that many int32 indices and float32 values.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from hashlib import sha256
from itertools import compress, groupby, repeat
from typing import NamedTuple

import numpy as np
import orjson

from sparseband.arrays import Matrix, dense
from sparseband.tables.batch import Batch
from sparseband.tables.cells.number_block import NumberArray
from sparseband.tables.cells.values import says_nothing
from sparseband.tables.cells.vectors import from_sparse_rows, sparse_rows
from sparseband.tables.folding import fold
from sparseband.tables.names import is_own
from sparseband.tables.schema import FEATURE_KINDS, Column

_WriteRun = Callable[[bool, tuple[str, ...]], list[bytes]]


class PackedRow(NamedTuple):
    item_id: str
    cells: str
    vectors: bytes | None
    search_text: str
    fingerprint: bytes


def pack_rows(batch: Batch, columns: Sequence[Column]) -> list[PackedRow]:
    plain = _cell_columns(columns)
    write_run = cache(partial(_json_run, batch))  # the cells and the fingerprints share most runs
    cells = _json_rows(batch, plain, write_run)

    vectors = {
        column.name: _vector_bytes(batch.vectors[column.name], column)
        for column in columns
        if column.kind == "vector"
    }
    # Vectors that we derive follow from the cells, but for rounding that varies with the batch.
    given = [rows for name, rows in vectors.items() if not is_own(name)]
    contents = zip(_identifying_cells(batch, columns, write_run), *given, strict=True)
    fingerprints = (sha256(b"".join(parts)).digest()[:16] for parts in contents)
    joined: Iterable[bytes | None] = (
        map(b"".join, zip(*vectors.values(), strict=True)) if vectors else repeat(None)
    )

    texts = map(bytes.decode, cells)
    return list(map(PackedRow, batch.ids, texts, joined, search_texts(batch, plain), fingerprints))


def search_texts(batch: Batch, columns: Sequence[Column]) -> Iterable[str]:
    words = [batch.cells[column.name] for column in columns if column.kind in ("text", "category")]
    return (
        fold("\n".join(map(str, filter(None, row))).replace("\0", " "))
        for row in zip(batch.ids, *words, strict=True)
    )


def unpack_rows(
    ids: Sequence[str],
    cells: Sequence[str],
    vectors: Sequence[bytes | None],
    columns: Sequence[Column],
) -> Batch:
    """`columns` are those that were packed; the last vector columns, or all, may be left off."""
    names = [column.name for column in _cell_columns(columns)]
    rows = orjson.loads(f"[{','.join(cells)}]") if names else []
    by_column = zip(*rows, strict=True) if rows else [()] * len(names)
    batch = Batch(list(ids), dict(zip(names, map(list, by_column), strict=True)), {})

    vector_columns = [column for column in columns if column.kind == "vector"]
    rest = [memoryview(packed or b"") for packed in vectors] if vector_columns else []
    for column in vector_columns:
        take = _take_sparse if column.sparse else _take_dense
        batch.vectors[column.name], rest = take(rest, column.width or 0)
    return batch


def rows_without_text(batch: Batch, columns: Sequence[Column]) -> Sequence[int]:
    """The rows with no text or picture or, in a table that has neither, with no features."""
    features = [c for c in columns if c.kind in FEATURE_KINDS and not is_own(c.name)]
    if any(column.kind == "vector" for column in features):
        return []
    rows: Sequence[int] = range(len(batch))
    for column in [column for column in features if column.kind in ("text", "image")] or features:
        if not rows:
            break
        rows = list(compress(rows, map(says_nothing, batch.cells_at(column.name, rows))))
    return rows


def _cell_columns(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.kind not in ("id", "vector")]


def _identifying_cells(
    batch: Batch, columns: Sequence[Column], write_run: _WriteRun
) -> list[bytes]:
    """What two rows must share to be one item: their features, and a reference's citation.

    A person judges a row without text by the rest of it, so there the rest must be equal too.
    """
    plain = _cell_columns(columns)
    features = [c for c in plain if c.kind in FEATURE_KINDS or c.role or c.locates]
    identities = _json_rows(batch, features, write_run)
    if blank := rows_without_text(batch, columns):
        taken = batch.take(blank)
        rest = [taken.cells[column.name] for column in plain if not is_own(column.name)]
        if any(column.kind == "id" for column in columns):
            rest.append(list(taken.ids))
        for place, row in enumerate(blank):
            identities[row] = orjson.dumps([each[place] for each in rest])
    return identities


def _json_rows(batch: Batch, columns: Sequence[Column], write_run: _WriteRun) -> list[bytes]:
    """Each row as a JSON array. A run of number arrays is written straight from NumPy."""
    names = [column.name for column in columns]
    groups = groupby(names, lambda name: type(batch.cells[name]) is NumberArray)
    runs = [write_run(are_arrays, tuple(run)) for are_arrays, run in groups]
    if len(runs) < 2:
        return list(runs[0]) if runs else [b"[]"] * len(batch)
    return [b"[%b]" % b",".join([part[1:-1] for part in row]) for row in zip(*runs, strict=True)]


def _json_run(batch: Batch, are_arrays: bool, names: tuple[str, ...]) -> list[bytes]:
    columns = [batch.cells[name] for name in names]
    if not are_arrays:
        return list(map(orjson.dumps, zip(*columns, strict=True)))
    rows = np.add(np.array(columns).T, 0, order="C")  # adding turns -0 into 0
    texts = (orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY) for row in rows)
    pairs = zip(texts, (rows == np.trunc(rows)).any(axis=1).tolist(), strict=True)
    return [_without_point_zero(text) if has_whole else text for text, has_whole in pairs]


def _without_point_zero(row: bytes) -> bytes:
    """`[1.0,2.5]` becomes `[1,2.5]`, in a third of the time that `bytes.replace` takes."""
    codes = np.frombuffer(row, np.uint8).copy()
    ends = (codes[2:] == ord(",")) | (codes[2:] == ord("]"))
    points = np.flatnonzero((codes[:-2] == ord(".")) & (codes[1:-1] == ord("0")) & ends)
    codes[points] = codes[points + 1] = 0
    return codes.tobytes().translate(None, b"\0")


def _vector_bytes(matrix: Matrix, column: Column) -> list[bytes]:
    if column.sparse:
        return [
            len(indices).to_bytes(4, "little")
            + indices.astype("<i4", copy=False).tobytes()
            + values.astype("<f4", copy=False).tobytes()
            for indices, values in sparse_rows(matrix)
        ]
    rows = np.add(dense(matrix), 0, order="C").astype("<f4", copy=False)  # adding turns -0 into 0
    return [row.tobytes() for row in rows]


def _take_dense(rows: list[memoryview], width: int) -> tuple[Matrix, list[memoryview]]:
    size = 4 * width
    values = np.frombuffer(bytearray().join([row[:size] for row in rows]), "<f4")
    return values.reshape(len(rows), width), [row[size:] for row in rows]


def _take_sparse(rows: list[memoryview], width: int) -> tuple[Matrix, list[memoryview]]:
    indices, values, rest = [], [], []
    for row in rows:
        count = int.from_bytes(row[:4], "little")
        indices.append(np.frombuffer(row, "<i4", count, 4))
        values.append(np.frombuffer(row, "<f4", count, 4 + 4 * count))
        rest.append(row[4 + 8 * count :])
    return from_sparse_rows(indices, values, width), rest
