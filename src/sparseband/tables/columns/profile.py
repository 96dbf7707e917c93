"""Evidence about one column, gathered from every row so that no late cell can surprise."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Vector
from sparseband.tables.cells.dates import read_dates
from sparseband.tables.cells.number_block import NumberCells
from sparseband.tables.cells.numbers import plain_numbers, read_numbers
from sparseband.tables.cells.values import (
    EXACT_INTEGERS,
    CellError,
    as_word,
    is_missing,
    read_each,
    shown,
)
from sparseband.tables.cells.vectors import read_vector, read_vectors
from sparseband.tables.columns.cell_sample import CellSample, draw_together
from sparseband.tables.limits import SPARSE_WIDTH
from sparseband.tables.schema import Cell, DateOrder, DecimalMark, ReadOptions

Place: TypeAlias = Callable[[int], str]
Notation = TypeVar("Notation")

# Digits that are a name, not an amount: postcodes, phone numbers, and more than a float can hold.
_CODE = re.compile(r"^ *(?:0\d+|\+\d{8,}|-?\d{17,}|-?9\d{15}) *$", re.MULTILINE)


class CitedCell(NamedTuple):
    place: str
    detail: str


class Notations(Generic[Notation]):
    """Tries each way of writing numbers, or dates, until a cell rules it out."""

    def __init__(
        self, read: Callable[[Sequence[Any], Notation], list[Cell]], notations: list[Notation]
    ) -> None:
        self._read = read
        self.possible = notations
        self.failure: CitedCell | None = None  # of the notation that lasted longest
        self.disagreement: CitedCell | None = None
        self.any_value = False
        self.blanked = 0  # cells that are filled, but with "n/a", "inf" or the like
        self.first_blanked: CitedCell | None = None

    def observe(self, values: Sequence[Any], place: Place) -> None:
        if not self.possible:
            return
        readings, errors = {}, []
        for notation in self.possible:
            try:
                readings[notation] = self._read(values, notation)
            except CellError as error:
                errors.append((error.index, str(error)))
        if errors and not readings:
            index, reason = max(errors, key=lambda error: error[0])
            self.failure = CitedCell(place(index), reason)
        self.possible = list(readings)
        if not readings:
            return
        first, last = readings[self.possible[0]], readings[self.possible[-1]]
        if self.disagreement is None and first != last:
            index = next(i for i, cell in enumerate(first) if cell != last[i])
            self.disagreement = CitedCell(place(index), shown(values[index]))
        self.observe_empty([i for i, cell in enumerate(first) if cell is None], values, place)

    def observe_empty(self, empty: Sequence[int], values: Sequence[Any], place: Place) -> None:
        self.any_value |= len(empty) < len(values)
        self.observe_blanked([index for index in empty if as_word(values[index])], values, place)

    def observe_blanked(self, blanked: Sequence[int], values: Sequence[Any], place: Place) -> None:
        if blanked and not self.blanked:
            self.first_blanked = CitedCell(place(blanked[0]), shown(values[blanked[0]]))
        self.blanked += len(blanked)

    @property
    def fits(self) -> bool:
        return bool(self.possible) and self.any_value


class Vectors:
    """Whether the cells are vectors, and the first fault among them if they are."""

    def __init__(self) -> None:
        self.failure: CitedCell | None = None
        self.fault: CitedCell | None = None
        self.sparse = False
        self.stated_width: int | None = None
        self._width_used = 0

    @property
    def width(self) -> int:
        return self._width_used if self.stated_width is None else self.stated_width

    def observe(self, values: Any, place: Place) -> None:
        if self.failure:
            return
        if isinstance(values, Sequence):
            try:
                values = read_each(lambda v: None if is_missing(v) else read_vector(v), values)
            except CellError as error:
                self.failure = CitedCell(place(error.index), str(error))
                return
            for cell in filter(None, values):
                self.stated_width = self.stated_width or cell.width
                if cell.indices is not None:
                    self.sparse = True
                    self._width_used = max(self._width_used, int(cell.indices.max(initial=-1)) + 1)
        else:
            self.stated_width = self.stated_width or values.shape[1]
            self.sparse = isinstance(values, csr_array)
        if self.fault is None:
            width = self.stated_width or SPARSE_WIDTH
            try:
                read_vectors(values, width, sparse=self.sparse or not self.stated_width)
            except CellError as error:
                self.fault = CitedCell(place(error.index), str(error))


class Profile:
    def __init__(self, options: ReadOptions, sample_size: int) -> None:
        marks: list[DecimalMark] = [options.decimal] if options.decimal else [".", ","]
        orders: list[DateOrder] = [options.date_order] if options.date_order else ["dmy", "mdy"]
        self.numbers = Notations(read_numbers, marks)
        self.dates = Notations(read_dates, orders)
        self.vectors = Vectors()
        self.has_codes = False
        self.counts_rows = True  # holds 0, 1, 2, … or 1, 2, 3, …
        self._rows = 0  # counted while `counts_rows` holds
        self.drawn = CellSample(sample_size)
        self._first_count = 0.0

    @cached_property
    def sample(self) -> list[str]:
        """To be asked for once every row has been observed."""
        return list(filter(None, map(as_word, self.drawn)))

    @property
    def is_filled(self) -> bool:
        return self.vectors.width > 0 or any(map(as_word, self.drawn))

    @property
    def is_percentages(self) -> bool:
        given = (value for value in self.drawn if not is_missing(value))
        return self.numbers.fits and all(str(value).rstrip()[-1:] in "%％" for value in given)

    def observe(self, values: Any, place: Place) -> None:
        if not isinstance(values, Sequence):
            self.vectors.observe(values, place)
            self.numbers.possible, self.dates.possible, self.counts_rows = [], [], False
            return
        filled = [
            index
            for index, value in enumerate(values)
            if value is not None and not (isinstance(value, str) and not value.strip())
        ]
        self.try_kinds(values if filled else values[:1], place)  # one empty cell tells as much
        self.drawn.draw(values, filled)

    def try_kinds(self, values: Sequence[Any], place: Place) -> None:
        self._observe_numbers(values, place)
        self.dates.observe(values, place)
        self.vectors.observe(values, place)
        self._rows += len(values)

    def expects(self, values: NumberCells) -> bool:
        """Whether these cells can only confirm that it is a column of numbers."""
        numbers = self.numbers
        if self.counts_rows or self.dates.possible or not (self.vectors.failure and numbers.fits):
            return False
        return values.block.spelling is None or all(map(values.fits, numbers.possible))

    def _observe_numbers(self, values: Sequence[Any], place: Place) -> None:
        numbers, possible = self.numbers, self.numbers.possible
        if not possible:
            return
        if type(values) is NumberCells and all(map(values.fits, possible)):
            numbers.any_value = numbers.any_value or not np.isnan(values.values).all()
            numbers.observe_blanked(values.blanked.tolist(), values, place)
            self._observe_counting(values.values)
            return
        # Plain under the stricter notation means the same under both, which spares reading twice.
        if (plain := plain_numbers(values, possible[-1])) is None:
            numbers.observe(values, place)
            self.counts_rows = False
        else:
            numbers.observe_empty(np.flatnonzero(~np.isfinite(plain)).tolist(), values, place)
            self._observe_counting(plain)
        if numbers.possible and not self.has_codes:
            self.has_codes = _has_codes(values)

    def _observe_counting(self, plain: Vector) -> None:
        if self.counts_rows:
            self._first_count = self._first_count if self._rows else plain[0]
            counted = self._first_count + self._rows + np.arange(len(plain))
            self.counts_rows = self._first_count in (0, 1) and bool((plain == counted).all())


def observe_together(columns: Sequence[tuple[Profile, NumberCells]], place: Place) -> None:
    """What `observe` does, for columns of one block."""
    block = columns[0][1].block
    is_filled, is_blanked = (
        np.ravel(m.any(axis=1)).tolist() for m in (block.filled, block.blanked)
    )
    for profile, values in columns:
        if is_blanked[values.position] or not profile.expects(values):
            profile.try_kinds(values if is_filled[values.position] else [None], place)
    positions = np.array([values.position for _, values in columns])
    draw_together([profile.drawn for profile, _ in columns], block, positions)


def _has_codes(values: Sequence[Any]) -> bool:
    if isinstance(values, NumberCells):
        return False
    try:
        return _CODE.search("\n".join(filter(None, values))) is not None
    except TypeError:
        return any(
            _CODE.match(v)
            if isinstance(v, str)
            else isinstance(v, int) and abs(v) >= EXACT_INTEGERS
            for v in values
        )
