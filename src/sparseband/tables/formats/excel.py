"""A sheet of an Excel workbook as a table: which sheet, and what its formulas and merges hold."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl.utils import get_column_letter, range_boundaries

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.formats.grid import filled, find_grid
from sparseband.tables.formats.header import IsName, Row, extent
from sparseband.tables.formats.source import EMPTY, Notes, Source, unreadable_as
from sparseband.tables.formats.workbook import Formula, Sheet, Workbook
from sparseband.tables.formats.xml_parts import XmlParts
from sparseband.tables.limits import (
    EXCEL_BYTES,
    EXCEL_CELLS,
    EXCEL_EXPANSION_FLOOR_BYTES,
    SAVE_AS_CSV,
    check_expansion,
    check_limit,
)
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import ReadOptions

_MOST_ROWS_OF_NOTES = 10

Cells = dict[int, list[Any]]  # those of each row that has any, by the row's number


def read_excel(
    path: Path, stored: int, options: ReadOptions, is_name: IsName, notes: Notes
) -> Source:
    with unreadable_as("an Excel workbook"), ZipFile(path) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        check_limit(expanded, EXCEL_BYTES, "The workbook's decompressed size", SAVE_AS_CSV)
        check_expansion(expanded, stored, EXCEL_EXPANSION_FLOOR_BYTES, SAVE_AS_CSV)
        book = Workbook(XmlParts(archive, stored))
        chosen = _choose_sheet(book, options.sheet, notes)
        sheet = {number: list(cells) for number, cells in _rows(book, chosen)}
        if _use_saved_values(sheet, book.is_uncalculated):
            _settle_unsaved_formulas(sheet, notes)
        _fill_merged_cells(sheet, chosen.merged)
    rows = list(filled(iter(sheet.items())))
    # A text that many cells share is stored once.
    characters = sum(len(cell) for _, cells in rows for cell in cells if isinstance(cell, str))
    check_expansion(characters, stored)
    grid = find_grid(iter(rows), options.header, is_name, notes, in_sheet=True)
    return grid.source(lambda: iter(rows), notes, len(rows))


def _choose_sheet(book: Workbook, wanted: str | None, notes: Notes) -> Sheet:
    by_title = {sheet.title: sheet for sheet in book.sheets}
    if wanted is not None:
        title = NameIndex(by_title).get(wanted)
        if title is None:
            raise InputError(f"There is no sheet {wanted!r}. The sheets are {listed(by_title)}.")
        return by_title[title]
    tops = {s.title: list(islice(_rows(book, s), _MOST_ROWS_OF_NOTES + 1)) for s in book.sheets}
    used = [title for title, top in tops.items() if top]
    if not used:
        raise NoRowsError(EMPTY)
    visible = [title for title in used if by_title[title].is_visible] or used
    tables = [title for title in visible if not _is_notes(tops[title])] or visible
    if len(tables) > 1:
        raise InputError(f"The workbook has several sheets: {listed(tables)}. Set `sheet` to one.")
    if others := [title for title in used if title != tables[0]]:
        notes.add(f"Sheet {tables[0]!r} was read, not {listed(others)}. Set `sheet` for another.")
    return by_title[tables[0]]


def _is_notes(rows: list[Row]) -> bool:
    return len(rows) <= _MOST_ROWS_OF_NOTES and all(len(cells) == 1 for _, cells in rows)


def _rows(book: Workbook, sheet: Sheet) -> Iterator[Row]:
    last = 0
    for number, cells in filled(book.rows(sheet)):
        if number <= last:
            raise ValueError(f"row {number} comes after row {last}")
        yield (last := number), cells[: extent(cells)]


def _use_saved_values(sheet: Cells, is_uncalculated: bool) -> bool:
    """Returns whether the sheet has formulas."""
    formulas = [
        (cells, column, cell)
        for cells in sheet.values()
        for column, cell in enumerate(cells)
        if type(cell) is Formula
    ]
    if not (is_uncalculated and all(formula.is_blank for _, _, formula in formulas)):
        for cells, column, formula in formulas:
            cells[column] = formula.value if formula.is_saved else formula
    return bool(formulas)


def _settle_unsaved_formulas(sheet: Cells, notes: Notes) -> None:
    """Among texts, one is a text that starts with `=`. Elsewhere its value is not known."""
    texts, others = Counter[int](), Counter[int]()
    unsaved: dict[int, list[int]] = {}
    for number, cells in sheet.items():
        for column, cell in enumerate(cells):
            if cell is not None:
                (texts if type(cell) is str else others)[column] += 1
            if isinstance(cell, Formula):
                unsaved.setdefault(column, []).append(number)
    for column, numbers in unsaved.items():
        is_text = texts[column] > max(1, others[column] / 2)  # the header is one of the texts
        for number in numbers:
            sheet[number][column] = sheet[number][column].typed if is_text else None
        notes.add_for_rows(
            numbers,
            "Row",
            f"column {get_column_letter(column + 1)} has a formula with no saved value, so it"
            f" {'was kept as typed' if is_text else 'counts as empty'}. To have it calculated,"
            " open the workbook in a spreadsheet and save it.",
        )


def _fill_merged_cells(sheet: Cells, ranges: list[str]) -> None:
    """A cell merged down several rows holds for each."""
    numbers, count = list(sheet), 0
    for merged in dict.fromkeys(ranges):
        left, top, _, bottom = range_boundaries(merged)
        below = numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]
        count += len(below) * left
        check_limit(count, EXCEL_CELLS, "The number of merged cells", SAVE_AS_CSV)
        for value in sheet.get(top, [])[left - 1 : left]:
            for number in below:
                sheet[number] += [None] * (left - len(sheet[number]))
                sheet[number][left - 1] = value
