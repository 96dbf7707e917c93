"""Excel workbooks, by openpyxl, which streams a sheet and keeps each cell's own type."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape

from sparseband.errors import InputError
from sparseband.tables.formats.grid import filled, find_grid
from sparseband.tables.formats.header import IsName, Row, extent
from sparseband.tables.formats.source import EMPTY, Notes, Source, unreadable_as
from sparseband.tables.limits import EXCEL_BYTES, EXCEL_CELLS, check_expansion, check_limit
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import ReadOptions

_MOST_ROWS_OF_NOTES = 10
_LAST_ROW = 2**20
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_SAVE_AS_CSV = "Save the sheet as CSV."

Sheet = dict[int, list[Any]]  # the cells of each row that has any, by the row's number


class _Formula(str):
    """A formula as typed, until its saved value is known."""


def read_excel(path: Path, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    with unreadable_as("an Excel workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no cells
        archive = ZipFile(file)
        expanded = sum(member.file_size for member in archive.infolist())
        check_limit(expanded, EXCEL_BYTES, "The workbook's decompressed size", _SAVE_AS_CSV)
        check_expansion(expanded, path.stat().st_size)
        book = load_workbook(file, read_only=True, keep_links=False)
        chosen = _choose_sheet(book.worksheets, options.sheet, notes)
        sheet = {number: list(cells) for number, cells in _rows(chosen)}
        if any(isinstance(cell, _Formula) for cells in sheet.values() for cell in cells):
            saved = load_workbook(file, read_only=True, keep_links=False, data_only=True)
            # Programs that cannot calculate set this flag, and save 0 or nothing as each value.
            uncalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            _use_saved_values(sheet, saved[chosen.title], uncalculated)
            _settle_unsaved_formulas(sheet, notes)
        _fill_merged_cells(sheet, archive.read(chosen._worksheet_path))
    rows = list(filled(iter(sheet.items())))
    # A text that many cells share is stored once.
    characters = sum(len(cell) for _, cells in rows for cell in cells if isinstance(cell, str))
    check_expansion(characters, path.stat().st_size)
    grid = find_grid(iter(rows), options.header, is_name, notes, in_sheet=True)
    remedy = "Give that column a header, or set `header`."
    return Source(
        lambda: grid.chunks(iter(rows), notes, remedy), notes, grid.unnamed, rough_rows=len(rows)
    )


def _choose_sheet(sheets: list[Any], wanted: str | None, notes: Notes) -> Any:
    by_title = {sheet.title: sheet for sheet in sheets}
    if wanted is not None:
        title = NameIndex(by_title).get(wanted)
        if title is None:
            raise InputError(f"There is no sheet {wanted!r}. The sheets are {listed(by_title)}.")
        return by_title[title]
    tops = {t: list(islice(_rows(sheet), _MOST_ROWS_OF_NOTES + 1)) for t, sheet in by_title.items()}
    used = [title for title, top in tops.items() if top]
    if not used:
        raise InputError(EMPTY)
    visible = [title for title in used if by_title[title].sheet_state == "visible"] or used
    tables = [title for title in visible if not _is_notes(tops[title])] or visible
    if len(tables) > 1:
        raise InputError(f"The workbook has several sheets: {listed(tables)}. Set `sheet` to one.")
    if others := [title for title in used if title != tables[0]]:
        notes.add(f"Sheet {tables[0]!r} was read, not {listed(others)}. Set `sheet` for another.")
    return by_title[tables[0]]


def _is_notes(rows: list[Row]) -> bool:
    return len(rows) <= _MOST_ROWS_OF_NOTES and all(len(cells) == 1 for _, cells in rows)


def _rows(sheet: Any) -> Iterator[Row]:
    values = ((number, list(map(_value, cells))) for number, cells in _cells(sheet))
    return filled((number, cells[: extent(cells)]) for number, cells in values)


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong, and would cut rows off
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        check_limit(count, EXCEL_CELLS, "The number of cells in the sheet", _SAVE_AS_CSV)
        check_limit(number, _LAST_ROW, "The number of rows in the sheet", _SAVE_AS_CSV)
        yield number, cells


def _value(cell: Any) -> object:
    value = cell.value
    if cell.data_type == "f":
        return _Formula(getattr(value, "text", value))  # an array formula is an object
    if isinstance(value, str) and "_x" in value:  # XML cannot hold control characters
        return re.sub("\r\n?", "\n", unescape(value))
    if type(value) in (int, float) and (cell.number_format or "").endswith("0%"):
        # Four decimals or more, as three could be taken for a group of thousands.
        percentage = Decimal(repr(value)).scaleb(2)
        return f"{percentage:.4f}%" if percentage.as_tuple().exponent == -3 else f"{percentage:f}%"
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # shown, and so known, as 007
    return value


def _use_saved_values(sheet: Sheet, saved: Any, uncalculated: bool) -> None:
    formulas = [
        (sheet[number], column, cells[column])
        for number, cells in _cells(saved)
        for column, cell in enumerate(sheet.get(number, ()))
        if isinstance(cell, _Formula)
    ]
    if uncalculated and not any(cell.value for _, _, cell in formulas):
        return
    for row, column, cell in formulas:
        if cell.value is not None or cell.data_type == "str":  # the second is a saved ""
            row[column] = _value(cell)


def _settle_unsaved_formulas(sheet: Sheet, notes: Notes) -> None:
    """Among texts, one is a text that starts with `=`. Elsewhere its value is not known."""
    texts, others = Counter[int](), Counter[int]()
    unsaved: dict[int, list[int]] = {}
    for number, cells in sheet.items():
        for column, cell in enumerate(cells):
            if cell is not None:
                (texts if type(cell) is str else others)[column] += 1
            if isinstance(cell, _Formula):
                unsaved.setdefault(column, []).append(number)
    for column, numbers in unsaved.items():
        is_text = texts[column] > max(1, others[column] / 2)  # the header is one of the texts
        for number in numbers:
            sheet[number][column] = str(sheet[number][column]) if is_text else None
        notes.add_for_rows(
            numbers,
            "Row",
            f"column {get_column_letter(column + 1)} has a formula with no saved value, so it"
            f" {'was kept as typed' if is_text else 'counts as empty'}. To have it calculated,"
            " open the workbook in a spreadsheet and save it.",
        )


def _fill_merged_cells(sheet: Sheet, xml: bytes) -> None:
    """A cell merged down several rows holds for each. openpyxl's stream does not list merges."""
    numbers, count = list(sheet), 0
    for merged in _MERGED.finditer(xml, max(0, xml.rfind(b"sheetData>"))):  # they follow the cells
        left, top, _, bottom = range_boundaries(merged[1].decode())
        below = numbers[bisect_right(numbers, top) : bisect_left(numbers, bottom + 1)]
        count += len(below) * left
        check_limit(count, EXCEL_CELLS, "The number of merged cells", _SAVE_AS_CSV)
        for value in sheet.get(top, [])[left - 1 : left]:
            for number in below:
                sheet[number] += [None] * (left - len(sheet[number]))
                sheet[number][left - 1] = value
