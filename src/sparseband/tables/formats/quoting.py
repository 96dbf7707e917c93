"""Lines into rows of cells, by the csv module, so that a stray quote never swallows a row."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from sparseband.errors import InputError
from sparseband.tables.cells.values import shown
from sparseband.tables.formats.header import Row
from sparseband.tables.formats.wide_lines import Line, as_line
from sparseband.tables.limits import CELL_CHARACTERS, LINE_CHARACTERS, check_limit

csv.field_size_limit(max(csv.field_size_limit(), CELL_CHARACTERS))

NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: bool = True
    padded: bool = False  # cells are set off with spaces, as in "39, Private"

    def split(self, line: str) -> list[str]:
        if self.delimiter == " ":
            return line.split()
        line = line.rstrip("\r\n")
        return [line] if self.delimiter == NO_DELIMITER else line.split(self.delimiter)

    def count_cells(self, line: str) -> int:
        """With no regard to quotes."""
        if self.delimiter in (" ", NO_DELIMITER):
            return len(self.split(line))
        return line.count(self.delimiter) + 1

    def unsplit(self, line: str) -> Line | None:
        if self.padded or self.delimiter in (" ", NO_DELIMITER) or len(line) > CELL_CHARACTERS:
            return None
        return as_line(line, self.delimiter)


@dataclass
class QuoteReport:
    """Line numbers of rows where quotes did something to remark on."""

    strays: list[int] = field(default_factory=list)
    spanning: list[int] = field(default_factory=list)
    maybe_merged: list[int] = field(default_factory=list)  # each of its lines could be a row


def read_rows(
    lines: Iterator[str], dialect: Dialect, report: QuoteReport, width: int | None = None
) -> Iterator[Row]:
    """With a `width`, a row with a stray quote is refused unless its line alone fits."""
    rows: Iterator[Row] = (
        _quoted_rows(lines, dialect, report, width)
        if dialect.quotes
        else enumerate(map(dialect.split, lines), 1)
    )
    if dialect.padded:
        return ((number, [cell.strip(" ") for cell in cells]) for number, cells in rows)
    return rows


class _Feed:
    """Lines for the csv module, which can be given again after a row fails."""

    def __init__(self, lines: Iterator[str], dialect: Dialect) -> None:
        self._lines = lines
        self._dialect = dialect
        self._again: deque[str] = deque()
        self._lines_reread = 0
        self.number = 1
        self.taken: list[str] = []
        self.unsplit: Line | None = None  # a wide row, for which the module gets an empty line

    def __iter__(self) -> Iterator[str]:
        size = 0
        while line := self._again.popleft() if self._again else next(self._lines, ""):
            size = size + len(line) if self.taken else len(line)
            if size > LINE_CHARACTERS:
                what = f"Line {self.number}: the row's length"
                check_limit(size, LINE_CHARACTERS, what, "Look there for an open quote.")
            self.unsplit = None if self.taken else self._dialect.unsplit(line)
            self.taken.append(line)
            yield line if self.unsplit is None else "\n"

    def accept(self) -> None:
        self.number += len(self.taken)
        self.taken.clear()

    def keep_first(self) -> str:
        self._lines_reread += len(self.taken) - 1
        if self._lines_reread > 1_000_000 + 10 * self.number:  # keeps the time linear
            raise _stray_quote(self.number, self.taken[0])
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0]


def _quoted_rows(
    lines: Iterator[str], dialect: Dialect, report: QuoteReport, width: int | None
) -> Iterator[Row]:
    feed = _Feed(lines, dialect)
    while True:
        try:
            for cells in _reader(iter(feed), dialect):
                if len(feed.taken) > 1:
                    report.spanning.append(feed.number)
                    alone = (dialect.split(line) for line in feed.taken if not line.isspace())
                    if all(len(split) == len(cells) for split in alone):
                        report.maybe_merged.append(feed.number)
                yield feed.number, feed.unsplit or cells
                feed.accept()
            return
        except csv.Error as error:
            if "field limit" in str(error) and len(feed.taken) == 1:
                what = f"Line {feed.number}: a cell's length"
                check_limit(CELL_CHARACTERS + 1, CELL_CHARACTERS, what, "Shorten it.")
        yield feed.number, _alone(feed.keep_first(), feed.number, dialect, report, width)
        feed.accept()


def _reader(lines: Iterator[str], dialect: Dialect) -> Iterator[list[str]]:
    skip = dialect.padded or dialect.delimiter == " "
    return csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=skip, strict=True)


def _alone(
    line: str, number: int, dialect: Dialect, report: QuoteReport, width: int | None
) -> list[str]:
    """Read a line that is not valid CSV: without space after its quotes, or else as typed."""
    with suppress(csv.Error):
        tight = re.sub(f'" +(?={re.escape(dialect.delimiter)}|$)', '"', line)
        return next(_reader(iter([tight]), dialect))
    cells = dialect.split(line)
    if width is not None and len(cells) != width:
        raise _stray_quote(number, line)
    report.strays.append(number)
    return cells


def _stray_quote(number: int, line: str) -> InputError:
    quoted = line[line.find('"') :].rstrip()
    return InputError(
        f"Line {number}: the quote that opens {shown(quoted)} does not close at the end of a cell"
        f" within the limit of {CELL_CHARACTERS:,} characters. Double the quotes inside a cell, or"
        " set `quotes` to false if they are ordinary characters in this file."
    )
