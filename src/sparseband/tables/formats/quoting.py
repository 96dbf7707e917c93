"""Lines into rows of cells, by the csv module, so that a stray quote never swallows a row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sparseband.errors import InputError
from sparseband.tables.cells.number_block import FEWEST_COLUMNS
from sparseband.tables.cells.values import shown
from sparseband.tables.formats.header import Row
from sparseband.tables.formats.wide_lines import as_line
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

    def plain_cells(self, line: str) -> Sequence[str] | None:
        """None if the line needs the csv module, which takes several times as long."""
        if self.delimiter == " " or len(line) > CELL_CHARACTERS:
            return None
        if not self.padded and (width := self.count_cells(line)) >= FEWEST_COLUMNS:
            return as_line(line, self.delimiter, width)
        return None if '"' in line else self.split(line)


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

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._again: deque[str] = deque()
        self._lines_reread = 0
        self.number = 1  # of the row's first line
        self.first = ""
        self.further: list[str] = []

    def take(self) -> str:
        return self._again.popleft() if self._again else next(self._lines, "")

    def __iter__(self) -> Iterator[str]:
        """Each `first` that is set, and as many further lines as its row asks for."""
        size = 0
        while line := self.first or self.take():
            if self.first:
                self.first, size = "", len(line)
            else:
                if (size := size + len(line)) > LINE_CHARACTERS:
                    what = f"Line {self.number}: the row's length"
                    check_limit(size, LINE_CHARACTERS, what, "Look there for an open quote.")
                self.further.append(line)
            yield line

    def give_back(self, first: str) -> None:
        self._lines_reread += len(self.further)
        if self._lines_reread > 1_000_000 + 10 * self.number:  # keeps the time linear
            raise _stray_quote(self.number, first)
        self._again.extendleft(reversed(self.further))
        self.further.clear()


def _quoted_rows(
    lines: Iterator[str], dialect: Dialect, report: QuoteReport, width: int | None
) -> Iterator[Row]:
    feed = _Feed(lines)
    reader = _reader(feed, dialect)
    while line := feed.take():
        if (cells := dialect.plain_cells(line)) is None:
            feed.first = line
            try:
                cells = next(reader)
            except csv.Error as error:
                if "field limit" in str(error) and not feed.further:
                    what = f"Line {feed.number}: a cell's length"
                    check_limit(CELL_CHARACTERS + 1, CELL_CHARACTERS, what, "Shorten it.")
                feed.give_back(line)
                reader = _reader(feed, dialect)
                cells = _alone(line, feed.number, dialect, report, width)
        yield feed.number, cells
        if feed.further:
            report.spanning.append(feed.number)
            alone = (each for each in (line, *feed.further) if not each.isspace())
            if all(dialect.count_cells(each) == len(cells) for each in alone):
                report.maybe_merged.append(feed.number)
            feed.number += len(feed.further)
            feed.further.clear()
        feed.number += 1


def _reader(lines: Iterable[str], dialect: Dialect) -> Iterator[list[str]]:
    skip = dialect.padded or dialect.delimiter == " "
    return csv.reader(lines, delimiter=dialect.delimiter, skipinitialspace=skip, strict=True)


def _alone(
    line: str, number: int, dialect: Dialect, report: QuoteReport, width: int | None
) -> list[str]:
    """Read a line that is not valid CSV: without space after its quotes, or else as typed."""
    with suppress(csv.Error):
        tight = re.sub(f'" +(?={re.escape(dialect.delimiter)}|$)', '"', line)
        return next(_reader([tight], dialect))
    cells = dialect.split(line)
    if width is not None and len(cells) != width:
        raise _stray_quote(number, line)
    report.strays.append(number)
    return cells


def _stray_quote(number: int, line: str) -> InputError:
    quoted = line[line.find('"') :].rstrip()
    return InputError(
        f"Line {number}: the quote that opens {shown(quoted)} does not close at the end of a cell."
        " Close it, and double any quote inside the cell. Or set `quotes` to false if they are"
        f" ordinary characters in this file. A cell has a limit of {CELL_CHARACTERS:,} characters."
    )
