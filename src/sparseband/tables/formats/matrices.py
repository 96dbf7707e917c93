"""NumPy's .npy, SciPy's .npz and SVMlight. Nothing here unpickles."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import open_memmap
from scipy.sparse import csr_array, load_npz

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.formats.source import (
    CHUNK_BYTES,
    CHUNK_ROWS,
    EMPTY,
    Chunk,
    Notes,
    Source,
    unreadable_as,
)
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.limits import (
    SPARSE_BYTES,
    SVMLIGHT_BYTES,
    check_expansion,
    check_limit,
    check_shape,
    check_width,
)

_UNNAMED = frozenset({"vector"})


def read_npy(path: Path) -> Source:
    def mapped() -> Any:
        with unreadable_as("a NumPy matrix of numbers"):
            return open_memmap(path, mode="r")

    rows, width = _checked_shape(mapped(), sparse=False)

    def chunks() -> Iterator[Chunk]:
        step = max(1, min(CHUNK_ROWS, CHUNK_BYTES // (4 * width)))
        for start in range(0, rows, step):
            # Mapped afresh each time, so that pages already read do not stay in our memory.
            block = np.array(mapped()[start : start + step], order="C")
            yield Chunk({"vector": block}, range(start + 1, start + 1 + len(block)))

    return Source(chunks, unnamed=_UNNAMED, rough_rows=rows)


def read_npz(path: Path) -> Source:
    with unreadable_as("a SciPy sparse matrix"):
        with ZipFile(path) as archive:
            expanded = sum(member.file_size for member in archive.infolist())
        check_limit(expanded, SPARSE_BYTES, "The matrix's decompressed size", "Take a sample.")
        check_expansion(expanded, path.stat().st_size)
        matrix = load_npz(path)
        _checked_shape(matrix, sparse=True)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)  # SciPy's routines trust the indices
        return _sparse_source(csr_array(matrix), None, Notes())


class _Utf8Lines(io.RawIOBase):
    """A file for scikit-learn, whose parser takes only bytes."""

    def __init__(self, text: TextFile) -> None:
        self._lines = text.lines()

    def __next__(self) -> bytes:
        return next(self._lines).encode()


def read_svmlight(
    text: TextFile, first_index: int | None, width: int | None, notes: Notes
) -> Source:
    """`width` is that of a model's vectors: a file says only which indices it uses."""
    from sklearn.datasets import load_svmlight_file  # slow to import

    check_limit(text.path.stat().st_size, SVMLIGHT_BYTES, "An SVMlight file's size", "Use .npz.")
    text.count_lines()
    with unreadable_as("SVMlight (`label index:value …`)"):
        matrix, targets = load_svmlight_file(_Utf8Lines(text), dtype=np.float32, zero_based=True)
    uses_zero = bool((matrix.indices == 0).any())
    if first_index is None:
        first_index = 0 if uses_zero else 1
        if first_index and width and matrix.shape[1] <= width:
            raise InputError(
                "The file uses neither index 0 nor the last, so it does not show where its"
                " indices start. Set `first_index` to 0 or 1, as in the file that was labeled."
            )
        if first_index and not width:
            notes.add("No row uses index 0, so indices count from 1; else set `first_index` to 0.")
    if first_index and uses_zero:
        raise InputError("`first_index` is 1, but the file uses index 0.")
    shape = matrix.shape[0], max(matrix.shape[1] - first_index, width or 0)
    vectors = csr_array((matrix.data, matrix.indices - first_index, matrix.indptr), shape=shape)
    _checked_shape(vectors, sparse=True)
    return _sparse_source(vectors, targets, notes)


def _checked_shape(matrix: Any, *, sparse: bool) -> tuple[int, int]:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The matrix must hold real numbers, not {matrix.dtype}.")
    if matrix.shape[:1] == (0,):
        raise NoRowsError(EMPTY)
    if 0 in matrix.shape:
        raise InputError("The matrix is empty: it has no columns.")
    if matrix.ndim != 2:
        raise InputError(
            f"The array has shape {matrix.shape}, but needs two dimensions: rows × features."
        )
    rows, width = matrix.shape
    check_shape(rows, 1)
    check_width(width, sparse=sparse)
    return rows, width


def _sparse_source(matrix: Any, targets: Any, notes: Notes) -> Source:
    matrix.sum_duplicates()

    def chunks() -> Iterator[Chunk]:
        start, rows = 0, matrix.shape[0]
        while start < rows:
            full = int(matrix.indptr.searchsorted(int(matrix.indptr[start]) + CHUNK_BYTES // 8))
            stop = min(full, start + CHUNK_ROWS, rows)
            columns = {"vector": matrix[start:stop]}
            if targets is not None:
                columns["label"] = targets[start:stop].tolist()
            yield Chunk(columns, range(start + 1, stop + 1))
            start = stop

    return Source(chunks, notes, _UNNAMED)
