"""CSV, TSV and plain text."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sparseband.errors import InputError
from sparseband.tables.formats.grid import Grid, filled, find_grid, preview_of
from sparseband.tables.formats.header import IsName, Row, find_start, names_in
from sparseband.tables.formats.lines import TextFile
from sparseband.tables.formats.quoting import NO_DELIMITER, Dialect, QuoteReport, read_rows
from sparseband.tables.formats.source import Chunk, Notes, Source
from sparseband.tables.schema import ReadOptions

# In order of preference: commas also turn up in sentences and numbers.
_DELIMITERS = "\t;|,"
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_TOO_WIDE = "Put a cell that holds the delimiter in double quotes, or set `delimiter`, `quotes` or `header`."


def read_delimited(text: TextFile, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    delimiter = _given_delimiter(text, options) or _best_delimiter(text, options, is_name)
    dialect = Dialect(delimiter, options.quotes is not False, _is_padded(text, delimiter))
    grid = find_grid(lambda: _rows(text, dialect), options.header, is_name, "Line", notes)
    if options.quotes is None and not grid.is_export and _quotes_are_text(text, dialect, grid):
        notes.add("Quotes in this file do not enclose cells, so they were kept as typed.")
        dialect = replace(dialect, quotes=False)
        grid = find_grid(lambda: _rows(text, dialect), options.header, is_name, "Line", notes)

    def chunks() -> Iterator[Chunk]:
        report = QuoteReport()
        # Our own exports have one kind of line end, so any other is part of a cell.
        lines = _lines(text, grid.first_number, keep_ends=grid.is_export)
        rows = read_rows(lines, dialect, report, len(grid.names))
        yield from grid.chunks(filled(rows), notes, _TOO_WIDE)
        notes.add_for_rows(report.strays, "Line", "a stray quote, which was kept as typed.")
        if options.quotes is None and not grid.is_export:
            message = "quotes join lines into one row. If each is a row, set `quotes` to false."
            joined = report.maybe_merged if len(grid.names) > 1 else report.spanning
            notes.add_for_rows(joined, "Line", message)

    return Source(chunks, notes, grid.unnamed, grid.header is None, delimiter == ";")


def read_plain_text(text: TextFile, options: ReadOptions, is_name: IsName, notes: Notes) -> Source:
    def rows() -> Iterator[Row]:
        return _rows(text, Dialect(NO_DELIMITER, quotes=False))

    header = options.header
    if header is None:
        number, cells = preview_of(rows(), None)[0]
        header = number if names_in(cells, is_name) else 0
        if header:
            notes.add(f"Line {number} was taken as the header. If it is data, set `header` to 0.")
    grid = find_grid(rows, header, is_name, "Line", notes)
    if not header:
        grid = replace(grid, names=["text"], unnamed=frozenset({"text"}))
    return Source(lambda: grid.chunks(rows(), notes, _TOO_WIDE), notes, grid.unnamed)


def looks_delimited(text: TextFile, options: ReadOptions, is_name: IsName) -> bool:
    """Whether a file that might be a sentence a line is a table instead."""
    if _given_delimiter(text, options):
        return True
    delimiter = _best_delimiter(text, options, is_name)
    preview = preview_of(_rows(text, Dialect(delimiter)), options.header)
    start = find_start(preview, options.header, is_name)
    widths = Counter(len(cells) for _, cells in preview[start.index :])
    width, count = widths.most_common(1)[0]
    if delimiter == NO_DELIMITER or (start.is_header and start.sure):
        return delimiter != NO_DELIMITER
    enough = delimiter == "\t" or count >= 20 or not any(" " in c.strip() for c in preview[0][1])
    return width > 1 and count >= 0.95 * widths.total() and enough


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
    scores = {NO_DELIMITER: (0, 0.7)}
    for delimiter in filter(opening.__contains__, _DELIMITERS):
        dialect = Dialect(delimiter, options.quotes is not False, _is_padded(text, delimiter))
        try:
            preview = preview_of(_rows(text, dialect), options.header)
        except InputError:  # the reading that is chosen reports its own faults
            continue
        rows = [cells for _, cells in preview]
        if len(rows[0]) == 1 and names_in(rows[0], is_name):
            continue
        start = find_start(preview, options.header, is_name)
        widths = [len(cells) for cells in rows[start.index :]]
        if widths[0] == 1 or (start.index and not start.sure and len(widths) < 3):
            continue
        named = names_in(rows[start.index], is_name) if start.is_header else 0
        even = widths.count(widths[0]) / len(widths)
        split = sum(width > 1 for width in widths) / len(widths)
        if start.is_header and not start.index:
            even = 0.71 + 0.29 * even if split > 0.7 else even
        scores[delimiter] = (named, even)
    return max(scores, key=scores.__getitem__)


def _is_padded(text: TextFile, delimiter: str) -> bool:
    lines = [line for line in text.read(2**16).split("\n")[:100] if delimiter in line]
    spaced = sum(
        line.rstrip().count(delimiter + " ") == line.rstrip().rstrip(delimiter).count(delimiter)
        for line in lines
    )
    return delimiter != NO_DELIMITER and spaced > 0.8 * len(lines) > 0


def _quotes_are_text(text: TextFile, dialect: Dialect, grid: Grid) -> bool:
    """True if every line is a whole row by itself, and reading its quotes as CSV fails."""
    width = len(grid.names)
    opening = re.compile(f'(?:^|{re.escape(dialect.delimiter)}) *"')
    quoted = rows = 0
    for line in _lines(text, grid.first_number):
        if line.isspace():
            continue
        if width == 1 or len(dialect.split(line)) != width:
            return False
        rows += 1
        quoted += '"' in line and opening.search(line) is not None
    if not quoted:
        return False
    report = QuoteReport()
    deque(read_rows(_lines(text, grid.first_number), dialect, report), maxlen=0)
    if report.spanning and not report.strays:
        raise InputError(
            f"Line {report.spanning[0]} opens a quote that closes on a later line, but each of"
            " those lines also fits the table by itself. Set `quotes` to true if they are one"
            " row, or to false if each is a row."
        )
    # Where most rows are quoted well, the few strays are mended one by one.
    return bool(report.spanning) or 4 * len(report.strays) >= quoted
