"""What features may keep of a pool, since models go to people who may not read its rows."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.tables.batch import Batch
from sparseband.tables.folding import fold
from sparseband.tables.references.duplicates import find_repeats, references_in
from sparseband.tables.references.roles import can_be_merged
from sparseband.tables.schema import FEATURE_KINDS, Cell, Column

FEWEST_ROWS = 3  # distinct ones, that must have a term or a value

_PART = r"[\w.!#$%&'*+/=?^`{|}~\[\]\"-]"
_ADDRESS = regex.compile(rf"(?<!{_PART}){_PART}++(?:@{_PART}++)+")
_LONG_NUMBER = regex.compile(r"\d(?:[ ./()_\p{Pd}]{0,3}\d){6,}")  # of seven digits or more
_LONG_CELLS = 1e6, 1e20  # the same in a column of numbers. Larger ones identify nothing


def plain_text(text: str) -> str:
    """One spelling for copies that differ in case or spacing."""
    return " ".join(fold(text).split())


def without_addresses(plain: str) -> str:
    return _ADDRESS.sub("@", plain) if "@" in plain else plain


def without_long_numbers(plain: str) -> str:
    return _LONG_NUMBER.sub(" ", plain)


def identifies(value: str) -> bool:
    """Whether it has an e-mail address or a long number in it."""
    plain = plain_text(value)
    return bool(_ADDRESS.search(plain) or _LONG_NUMBER.search(plain))


def round_long(numbers: ArrayLike, scales: ArrayLike) -> NDArray[np.float64]:
    """Long numbers keep only the places of their scale's first two digits. Others stay."""
    exact = np.asarray(numbers, np.float64)
    sizes = np.abs(exact)
    scales = np.minimum(np.where(np.abs(scales) > 0, np.abs(scales), sizes), sizes)
    steps = 10 ** (np.floor(np.log10(np.maximum(scales, 1))) - 1)
    is_long = (_LONG_CELLS[0] <= sizes) & (sizes < _LONG_CELLS[1])
    return np.where(is_long, np.round(exact / steps) * steps, exact)


def distinct_rows(columns: Sequence[Column], batch: Batch) -> list[int]:
    """One of each set of rows that are alike in all the columns that are learned from."""
    parts = [
        _vector_keys(batch.vectors[each.name])
        if each.kind == "vector"
        else map(_cell_key, batch.cells[each.name])
        for each in columns
        if each.kind in FEATURE_KINDS
    ]
    return list({key: row for row, key in enumerate(zip(*parts, strict=True))}.values())


def without_repeated_references(columns: Sequence[Column], batch: Batch) -> Batch:
    """The records of one paper are copies too, though each database spells it in its own way."""
    if not can_be_merged(columns):
        return batch
    repeats = find_repeats(references_in(batch, columns))
    return batch.take([row for row in range(len(batch)) if row not in repeats])


def _cell_key(cell: Cell) -> Hashable:
    return plain_text(cell) or None if isinstance(cell, str) else cell


def _vector_keys(vectors: Matrix) -> Iterable[Hashable]:
    if not isinstance(vectors, csr_array):
        return (hash(row.tobytes()) for row in vectors)
    spans = map(slice, vectors.indptr, vectors.indptr[1:])
    return (hash((vectors.indices[at].tobytes(), vectors.data[at].tobytes())) for at in spans)
