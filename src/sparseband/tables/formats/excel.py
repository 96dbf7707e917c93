"""Excel workbooks, by openpyxl, which streams a sheet and keeps each cell's own type."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from sparseband.errors import InputError
from sparseband.tables.formats.grid import filled, find_grid
from sparseband.tables.formats.header import IsName, Row, extent
from sparseband.tables.formats.source import EMPTY, Notes, Source, unreadable_as
from sparseband.tables.limits import EXCEL_BYTES, EXCEL_CELLS, check_expansion, check_limit
from sparseband.tables.names import NameIndex, listed
from sparseband.tables.schema import ReadOptions

_MOST_ROWS_OF_NOTES = 10
_LAST_ROW = 2**20
_ESCAPED_RETURN = re.compile("_x000D_\n?")
_SAVE_AS_CSV = "Save the sheet as CSV."


def read_excel(path: Path, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    with unreadable_as("an Excel workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no cells
        expanded = sum(member.file_size for member in ZipFile(file).infolist())
        check_limit(expanded, EXCEL_BYTES, "The workbook's decompressed size", _SAVE_AS_CSV)
        check_expansion(expanded, path.stat().st_size)
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        rows = list(_rows(_choose_sheet(book.worksheets, options.sheet, notes)))
    # A text that many cells share is stored once.
    characters = sum(len(cell) for _, cells in rows for cell in cells if isinstance(cell, str))
    check_expansion(characters, path.stat().st_size)
    grid = find_grid(iter(rows), options.header, is_name, notes, in_sheet=True)
    remedy = "Give that column a header, or set `header`."
    return Source(lambda: grid.chunks(iter(rows), notes, remedy), notes, grid.unnamed)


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
    sheet.reset_dimensions()  # the stated size is often wrong, and would cut rows off
    return filled(_bounded(sheet.iter_rows()))


def _bounded(rows: Iterator[tuple[Any, ...]]) -> Iterator[Row]:
    count = 0
    for number, cells in enumerate(rows, 1):
        count += len(cells)
        check_limit(count, EXCEL_CELLS, "The number of cells in the sheet", _SAVE_AS_CSV)
        check_limit(number, _LAST_ROW, "The number of rows in the sheet", _SAVE_AS_CSV)
        values = [_value(cell) for cell in cells]
        yield number, values[: extent(values)]


def _value(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_RETURN.sub("\n", value) if "_x000D_" in value else value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # shown, and so known, as 007
    return value
