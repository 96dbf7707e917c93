"""Rows of cells, from a CSV file or a sheet, as a table with named columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import median_high
from typing import Any

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.cells.number_block import FEWEST_COLUMNS, NumberCells
from sparseband.tables.cells.numbers import is_number
from sparseband.tables.cells.values import as_word, is_missing, shown
from sparseband.tables.formats.header import (
    IsName,
    Row,
    Start,
    extent,
    find_start,
    further_header_rows,
)
from sparseband.tables.formats.source import CHUNK_BYTES, EMPTY, Chunk, Notes, Source, is_full
from sparseband.tables.formats.wide_lines import Line
from sparseband.tables.formulas import unescape_formula
from sparseband.tables.limits import check_density, check_shape
from sparseband.tables.names import clean_name, distinct_names, is_own

_PREVIEW_ROWS = 200
_LONG_LINE = "Quote each cell that holds the delimiter, or set `delimiter`, `quotes` or `header`."
_LONG_ROW = "Give that column a header, or set `header`."
_FENCE = "```"  # closes a table that was copied out of Markdown
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    """Where the table lies among the rows, and what its columns are called."""

    names: list[str]
    header: Sequence[Any] | None
    first_number: int
    unnamed: frozenset[str]
    in_sheet: bool  # a sheet has rows, not lines, and leaves out the empty cells that end them
    header_end: int = 0  # the number of the header's last row

    @property
    def unit(self) -> str:
        return "Row" if self.in_sheet else "Line"

    @cached_property
    def is_export(self) -> bool:
        return any(map(is_own, self.names))

    def source(self, rows: Callable[[], Iterator[Row]], notes: Notes, rough_rows: int) -> Source:
        return Source(lambda: self._chunks(rows(), notes), notes, self.unnamed, False, rough_rows)

    def _chunks(self, rows: Iterator[Row], notes: Notes) -> Iterator[Chunk]:
        width = len(self.names)
        numbers: list[int] = []
        table: list[Sequence[Any]] = []
        short: list[int] = []
        repeated: list[int] = []
        size = all_cells = given = 0
        for number, cells in rows:
            if number < self.first_number or number <= self.header_end:
                continue
            if cells == self.header and width > 1:
                repeated.append(number)
                continue
            if len(cells) == 1 < width and cells[0] == _FENCE:
                continue
            if len(cells) > width and extent(cells) > width:
                raise InputError(
                    f"{self.unit} {number} has {extent(cells)} cells, but the table has {width}"
                    f" columns; the last is {shown(cells[extent(cells) - 1])}. "
                    + (_LONG_ROW if self.in_sheet else _LONG_LINE)
                )
            if len(cells) < width and not self.in_sheet:
                short.append(number)
            numbers.append(number)
            table.append(cells if len(cells) == width else [*cells, *[None] * width][:width])
            size += _size(cells)
            all_cells, given = all_cells + width, given + len(cells)
            if is_full(len(table), width, size):
                check_density(all_cells, given)
                yield _GridChunk(self, table, numbers)
                numbers, table, size = [], [], 0
        if table:
            yield _GridChunk(self, table, numbers)
            if width > 1 and _TOTAL.fullmatch(as_word(table[-1][0]) or ""):
                notes.add(f"{self.unit} {numbers[-1]} looks like a total, but was kept as a row.")
        message = f"fewer than {width} cells, so the last were taken as empty."
        notes.add_for_rows(short, self.unit, message)
        notes.add_for_rows(repeated, self.unit, "the header again, which is not a row.")

    def columns_of(self, table: list[Sequence[Any]]) -> dict[str, Any]:
        if table and not self.in_sheet and _has_many_numbers(table[0]):
            from sparseband.tables.formats.wide import wide_columns  # Arrow is slow to import

            columns = wide_columns(table)
        else:
            by_column = zip(*table, strict=True) if table else [()] * len(self.names)
            columns = [[None if cell == "" else cell for cell in cells] for cells in by_column]
        if self.is_export:
            columns = [each if isinstance(each, NumberCells) else _bare(each) for each in columns]
        return dict(zip(self.names, columns, strict=True))


class _GridChunk(Chunk):
    """Its rows become columns only on demand, so that a sample skips most of that work."""

    def __init__(self, grid: Grid, table: list[Sequence[Any]], numbers: list[int]) -> None:
        self._grid, self._table = grid, table
        self.numbers, self.unit, self.files = numbers, grid.unit, ()

    @property
    def names(self) -> list[str]:
        return self._grid.names

    @cached_property
    def columns(self) -> dict[str, Any]:  # type: ignore[override]
        return self._grid.columns_of(self._table)

    def take(self, rows: Sequence[int]) -> Chunk:
        table, numbers = [self._table[row] for row in rows], [self.numbers[row] for row in rows]
        return _GridChunk(self._grid, table, numbers)


def filled(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        for cell in row[1]:
            if cell is not None and cell != "" and not (isinstance(cell, str) and cell.isspace()):
                yield row
                break


def preview_of(rows: Iterator[Row], header: int | None) -> list[Row]:
    preview: list[Row] = []
    size = 0
    for row in islice((row for row in rows if row[0] >= (header or 0)), _PREVIEW_ROWS):
        check_shape(1, len(row[1]))
        preview.append(row)
        size += _size(row[1]) + 8 * len(row[1])
        if size > CHUNK_BYTES and len(preview) > 2:
            break
    if not preview and (header or 0) > 1:
        raise InputError(f"`header` is {header}, but the file ends before that.")
    if not preview:
        raise NoRowsError(EMPTY)
    return preview


def find_grid(
    rows: Iterator[Row], header: int | None, is_name: IsName, notes: Notes, *, in_sheet: bool
) -> Grid:
    preview = preview_of(rows, header)
    start = find_start(preview, header, is_name)
    number, cells = preview[start.offset]
    _note_guesses(preview, start, "Row" if in_sheet else "Line", notes)

    table = [row for _, row in preview[start.offset :]]
    width = max(map(extent, table))
    if not in_sheet and start.is_header:  # a longer line is a fault, not another column
        width = min(width, len(cells))
    elif not in_sheet:
        width = median_high(map(len, table))
    typed = [clean_name(as_word(cell) or "") for cell in cells[:width]] if start.is_header else []
    typed += [""] * (width - len(typed))
    if any(map(is_own, typed)):
        typed = list(map(unescape_formula, typed))
    names = distinct_names(typed)
    for old, new in zip(typed, names, strict=True):
        if old and old != new:
            notes.add(f"Two columns are named {old!r}; the later is now {new!r}.")
    unnamed = frozenset(new for old, new in zip(typed, names, strict=True) if not old)
    if not start.is_header:
        return Grid(names, None, number, unnamed, in_sheet)
    further = preview[start.offset + 1 :][: further_header_rows(table[1:], guess=header is None)]
    notes.add_for_rows(
        [below for below, _ in further],
        "Row" if in_sheet else "Line",
        f"left out as more of the header. If that is wrong, set `header` to {number}.",
    )
    return Grid(names, cells, number, unnamed, in_sheet, further[-1][0] if further else number)


def _note_guesses(preview: Sequence[Row], start: Start, unit: str, notes: Notes) -> None:
    number, place = preview[start.offset][0], unit.lower()
    notes.add_for_rows(
        [above for above, _ in preview[: start.offset]],
        unit,
        f"left out as a title above the table, which starts at {place} {number}."
        " If that is wrong, set `header`.",
    )
    if start.sure:
        return
    if start.is_header:
        notes.add(f"{unit} {number} was taken as the header. If it is data, set `header` to 0.")
    else:
        notes.add(
            f"{unit} {number} looks like data, so the columns are named by their position."
            f" If it is the header, set `header` to {number}."
        )


def _has_many_numbers(cells: Sequence[Any]) -> bool:
    numbers = (cell for cell in cells if is_missing(cell) or is_number(cell))
    return len(list(islice(numbers, FEWEST_COLUMNS))) == FEWEST_COLUMNS


def _bare(cells: Sequence[Any]) -> list[Any]:
    return [unescape_formula(cell) if isinstance(cell, str) else cell for cell in cells]


def _size(cells: Sequence[Any]) -> int:
    if type(cells) is Line:
        return len(cells.text) - len(cells)
    try:
        return len("".join(cells))
    except TypeError:
        return sum(len(cell) for cell in cells if isinstance(cell, str))
