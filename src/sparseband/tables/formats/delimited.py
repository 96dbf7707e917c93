"""CSV, TSV and plain text."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sparseband.errors import InputError, LimitError
from sparseband.tables.cells.numbers import is_number
from sparseband.tables.formats.grid import Grid, filled, find_grid, preview_of
from sparseband.tables.formats.header import IsName, Row, find_start, names_in
from sparseband.tables.formats.quoting import NO_DELIMITER, Dialect, QuoteReport, read_rows
from sparseband.tables.formats.source import Notes, Source
from sparseband.tables.formats.text_file import TextFile
from sparseband.tables.schema import ReadOptions

# In order of preference: commas also turn up in sentences and numbers.
_DELIMITERS = "\t;|,"
_EVEN_ENOUGH = 0.7
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_FASTTEXT_LABEL = re.compile(r"__label__(\S+)(?: , )?")


def read_delimited(text: TextFile, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    line_count = text.count_lines(unless=b'"')
    delimiter = _given_delimiter(text, options) or _best_delimiter(text, options, is_name)
    dialect = Dialect(delimiter, options.quotes is not False, _is_padded(text, delimiter))
    grid = find_grid(_rows(text, dialect), options.header, is_name, notes, in_sheet=False)
    if options.quotes is None and not grid.is_export and _quotes_are_text(text, dialect, grid):
        notes.add("Quotes in this file do not enclose cells, so they were kept as typed.")
        dialect = replace(dialect, quotes=False)
        grid = find_grid(_rows(text, dialect), options.header, is_name, notes, in_sheet=False)

    def rows() -> Iterator[Row]:
        report = QuoteReport()
        # Our own exports have one kind of line end, so any other is part of a cell.
        lines = _lines(text, grid.first_number, keep_ends=grid.is_export)
        yield from filled(read_rows(lines, dialect, report, len(grid.names)))
        notes.add_for_rows(report.strays, "Line", "a stray quote, which was kept as typed.")
        if options.quotes is None and not grid.is_export:
            message = "quotes join lines into one row. If each is a row, set `quotes` to false."
            notes.add_for_rows(report.maybe_merged, "Line", message)

    return replace(grid.source(rows, notes, line_count), semicolons=delimiter == ";")


def read_plain_text(text: TextFile, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    line_count = text.count_lines()

    def rows() -> Iterator[Row]:
        return _rows(text, Dialect(NO_DELIMITER, quotes=False, padded=True))

    header = options.header
    if header is None:
        number, cells = preview_of(rows(), None)[0]
        header = number if names_in(cells, is_name) else 0
        if header:
            notes.add(f"Line {number} was taken as the header. If it is data, set `header` to 0.")
    grid = find_grid(rows(), header, is_name, notes, in_sheet=False)
    if not header:
        grid = replace(grid, names=["text"], unnamed=frozenset({"text"}))
    paragraphs = re.split(r"\n\s*\n", text.read(2**16).strip())
    if len(paragraphs) > 2 and all("\n" in paragraph for paragraph in paragraphs[:-1]):
        notes.add(
            "Empty lines divide the file into records of several lines, but each line became an"
            " item. To keep a record together, give a table with a row for each."
        )
    return grid.source(rows, notes, line_count)


def read_fasttext(text: TextFile, notes: Notes) -> Source:
    """A text on each line, with its labels among its words as `__label__spam`."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(text.lines(), 1):
            labels = _FASTTEXT_LABEL.findall(line)
            words = _FASTTEXT_LABEL.sub("", line).strip()
            yield number, [words, labels if len(labels) > 1 else "".join(labels)]

    grid = Grid(["text", "label"], None, 1, frozenset({"text"}), in_sheet=False)
    return grid.source(lambda: filled(rows()), notes, text.count_lines())


def looks_delimited(text: TextFile, options: ReadOptions, is_name: IsName) -> bool:
    """Whether a file that might be a sentence a line is a table instead."""
    if _given_delimiter(text, options):
        return True
    delimiter = _best_delimiter(text, options, is_name)
    if delimiter == NO_DELIMITER:
        return False
    preview = preview_of(_rows(text, Dialect(delimiter)), options.header)
    start = find_start(preview, options.header, is_name)
    if start.is_header and start.sure:
        return True
    rows = [cells for _, cells in preview[start.offset :]]
    is_even = sum(len(cells) == len(rows[0]) for cells in rows) >= 0.95 * len(rows)
    # Sentences, too, can each have the same number of commas.
    is_prose = delimiter == "," and all(any(" " in cell for cell in cells) for cells in rows)
    has_values = any(map(is_number, rows[0]))
    return is_even and (has_values or not is_prose)


def _lines(text: TextFile, first: int = 1, *, keep_ends: bool = False) -> Iterator[str]:
    """The file's lines, with blanks for those above the table and for Excel's `sep=` line."""
    lines = text.lines(keep_ends=keep_ends)
    for number, line in enumerate(islice(lines, first), 1):
        yield "\n" if number < first or _EXCEL_HINT.fullmatch(line) else line
    yield from lines


def _rows(text: TextFile, dialect: Dialect) -> Iterator[Row]:
    return filled(read_rows(_lines(text), dialect, QuoteReport()))


def _given_delimiter(text: TextFile, options: ReadOptions) -> str | None:
    if options.delimiter is None:
        hint = _EXCEL_HINT.fullmatch(next(text.lines(), ""))
        return hint[1] if hint and hint[1] != '"' else None
    delimiter = _SPELLED.get(options.delimiter.lower(), options.delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"`delimiter` must be one character, or `tab`, not {delimiter!r}.")
    return delimiter


def _best_delimiter(text: TextFile, options: ReadOptions, is_name: IsName) -> str:
    """The one that gives a header of known names, or else splits the rows most evenly."""
    opening = text.read(2**20)
    scores = {NO_DELIMITER: (0, _EVEN_ENOUGH)}
    for delimiter in filter(opening.__contains__, _DELIMITERS):
        dialect = Dialect(delimiter, options.quotes is not False, _is_padded(text, delimiter))
        try:
            preview = preview_of(_rows(text, dialect), options.header)
        except LimitError:
            if opening.count(delimiter) > len(opening) / 20:  # too many for the commas of prose
                raise
        else:
            scores[delimiter] = _score(preview, options.header, is_name)
    return max(scores, key=scores.__getitem__)


def _score(preview: list[Row], header: int | None, is_name: IsName) -> tuple[int, float]:
    """How many known names the header has, and how evenly the rows are split."""
    start = find_start(preview, header, is_name)
    top, first = preview[0][1], preview[start.offset][1]
    widths = [len(cells) for _, cells in preview[start.offset :]]
    named = names_in(first, is_name) if start.is_header else 0
    is_list = len(top) == 1 and (names_in(top, is_name) or (not start.sure and len(widths) < 3))
    if len(first) == 1 or (is_list and not named):
        return 0, 0
    even = widths.count(len(first)) / len(widths)
    if start.is_header and not start.offset and widths.count(1) < len(widths) / 4:
        # A ragged table is to be refused by line, not taken for a single column.
        return named, max(even, _EVEN_ENOUGH + even / 100)
    return named, even


def _is_padded(text: TextFile, delimiter: str) -> bool:
    lines = [line.strip() for line in text.read(2**16).split("\n") if delimiter in line][:2]
    counts = [line.count(delimiter + " ") for line in lines]
    return bool(lines) and all(counts) and counts[0] == lines[0].rstrip(delimiter).count(delimiter)


def _quotes_are_text(text: TextFile, dialect: Dialect, grid: Grid) -> bool:
    """True if every line is a whole row by itself, and reading its quotes as CSV fails."""
    if not any('"' in line for line in _lines(text, grid.first_number)):
        return False
    width = len(grid.names)
    opening = re.compile(f'(?:^|{re.escape(dialect.delimiter)}) *"')
    opened = loose = 0
    for line in _lines(text, grid.first_number):
        if line.isspace():
            continue
        if width == 1 or dialect.count_cells(line) != width:
            return False
        if '"' in line:
            opens = opening.search(line) is not None
            opened, loose = opened + opens, loose + (not opens)
    if not opened:
        return False
    report = QuoteReport()
    deque(read_rows(_lines(text, grid.first_number), dialect, report), maxlen=0)
    if report.spanning and not report.strays:
        raise InputError(
            f"Line {report.spanning[0]} opens a quote that closes on a later line, but each of"
            " those lines also fits the table by itself. Set `quotes` to true if they are one"
            " row, or to false if each is a row."
        )
    # Where most quotes are used well, the few strays are mended one by one.
    strays = len(report.strays)
    return bool(report.spanning) or (strays > 0 and strays + loose > opened - strays)
