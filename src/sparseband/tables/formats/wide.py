"""From the rows of a wide text file to its columns, with all their numbers read at once."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparseband.tables.cells.number_block import NumberBlock, NumberCells, Spelling
from sparseband.tables.cells.values import MISSING
from sparseband.tables.formats.wide_lines import Line
from sparseband.tables.schema import DecimalMark

# As programs write numbers. A leading zero or plus may mark a code, which is not decided here.
_NUMBER = r"^-?((0|[1-9][0-9]*)([.,][0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,4})?$"
_ALIKE_DIGITS = bytes.maketrans(b"23456789", b"11111111")
# The traits of a cell, as bits. A stray is a word that does not stand for a missing number.
_NO_NUMBER, _WORD, _STRAY, _POINT, _COMMA = 1, 2, 4, 8, 16


def wide_columns(rows: Sequence[Sequence[str | None]]) -> list[Sequence[Any]]:
    """The rows are all of one width. A column that holds anything else than numbers is a list."""
    texts, shape = _cells_of(rows), (len(rows), len(rows[0]))

    def by_column(cells: Any) -> NDArray[Any]:
        return np.asarray(cells).reshape(shape).T

    traits = _traits_of(texts)
    in_column = np.bitwise_or.reduce(traits.reshape(shape))
    has_point, has_comma = (in_column & _POINT) > 0, (in_column & _COMMA) > 0
    numbers = pc.if_else((traits & _NO_NUMBER) == 0, texts, None)
    if has_comma.any():
        numbers = pc.replace_substring(numbers, ",", ".")
    fits: dict[DecimalMark, Any] = {".": (~has_comma).tolist(), ",": (~has_point).tolist()}
    values = np.ascontiguousarray(by_column(numbers.cast(pa.float64())))
    block = NumberBlock(values, Spelling(texts, by_column((traits & _WORD) > 0), fits))
    plain = set(block.exact_columns()).difference(np.flatnonzero(in_column & _STRAY).tolist())
    columns = (NumberCells(block, position) for position in range(shape[1]))
    return [column if column.position in plain else list(column) for column in columns]


def _cells_of(rows: Sequence[Sequence[str | None]]) -> Any:
    parts = []
    for delimiter, run in groupby(rows, lambda row: isinstance(row, Line) and row.delimiter):
        alike: list[Any] = list(run)
        if delimiter:
            lines = pa.array([line.text for line in alike], pa.string())
            parts.append(pc.split_pattern(lines, delimiter).flatten())
        else:
            parts.append(pa.array(alike, pa.list_(pa.string())).flatten().fill_null(""))
    return pa.concat_arrays(parts)


def _traits_of(texts: Any) -> NDArray[np.uint8]:
    """But for their digits, numbers come in few shapes, so only those are examined."""
    _, offsets, content = texts.buffers()
    alike = pa.py_buffer(content.to_pybytes().translate(_ALIKE_DIGITS))
    encoded = pa.StringArray.from_buffers(len(texts), offsets, alike).dictionary_encode()
    shapes = encoded.dictionary
    no_number = ~np.asarray(pc.match_substring_regex(shapes, _NUMBER))
    is_missing = np.asarray(pc.is_in(pc.ascii_lower(shapes), pa.array(MISSING)))
    traits = (
        _NO_NUMBER * no_number
        | _WORD * (no_number & np.asarray(pc.not_equal(shapes, "")))
        | _STRAY * (no_number & ~is_missing)
        | _POINT * np.asarray(pc.match_substring(shapes, "."))
        | _COMMA * np.asarray(pc.match_substring(shapes, ","))
    )
    return np.asarray(traits, np.uint8).take(np.asarray(encoded.indices))
