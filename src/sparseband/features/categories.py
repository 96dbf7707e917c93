"""A category column, or a part of a date, as one feature for each common value."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.features.dates import DatePart, date_part
from sparseband.features.encoder import Encoder, Feature
from sparseband.features.privacy import FEWEST_ROWS, identifies
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.schema import Cell

MOST_VALUES = 1000
_BITS = {"0": "false", "1": "true"}


class CategoryEncoder(Encoder):
    type: Literal["category"] = "category"
    column: str
    part: DatePart | None
    values: list[str | None]  # None is the empty cell
    mark: float  # the feature of the value that a row has

    @cached_property
    def _places(self) -> dict[str | None, int]:
        """A value that is not known as it is written goes to the commonest that it resembles."""
        places = {value: place for place, value in enumerate(self.values)}
        loose = {_loosely(value): places[value] for value in reversed(places)}
        if not loose.keys() & {"0", "1"}:  # many databases give truths back as these
            loose |= {bit: loose[word] for bit, word in _BITS.items() if word in loose}
        return loose | places

    @property
    def loose_spellings(self) -> set[str]:
        return {_loosely(value) or "" for value in self._places if value}

    def _place(self, value: str | None) -> int:
        place = self._places.get(value)
        return self._places.get(_loosely(value), -1) if place is None else place

    def reads(self) -> list[str]:
        return [self.column]

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [("category", len(self.values))]

    def encode(self, batch: Batch) -> list[Matrix]:
        values = _read(batch.cells[self.column], self.part)
        places = np.array(list(map(self._place, values)), dtype=np.int32)
        known = places >= 0
        marks = np.full(known.sum(), self.mark, dtype=np.float32)
        starts = np.concatenate([[0], known.cumsum()], dtype=np.int32)
        return [csr_array((marks, places[known], starts), shape=(len(batch), len(self.values)))]

    def feature(self, kind: GroupKind, index: int) -> Feature:
        subject = f"{self.column} ({self.part})" if self.part else self.column
        value = self.values[index]
        name = f"{subject} is empty" if value is None else f"{subject} = {value}"
        return Feature(name, self.column, kind)


def fit_category(
    column: str, cells: Sequence[Cell], mark: float, part: DatePart | None = None
) -> CategoryEncoder | None:
    """`cells` are of distinct rows."""
    values = _read(cells, part)
    if part:  # the date's own mark says that it is empty
        values = [value for value in values if value is not None]
    common = common_values(values)[:MOST_VALUES]
    if len(set(values)) < 2 or not common:
        return None
    return CategoryEncoder(column=column, part=part, values=common, mark=mark)


def common_values(cells: Sequence[Cell]) -> list[str | None]:
    """Those that a model may hold, the commonest first. Ties do not follow the order of rows."""
    counts = Counter(_read(cells, None))
    common = [v for v, rows in counts.items() if rows >= FEWEST_ROWS and not identifies(v or "")]
    return sorted(common, key=lambda value: (-counts[value], value is None, value))


def _loosely(value: str | None) -> str | None:
    return plain_spelling(value and value.casefold())


def _read(cells: Sequence[Cell], part: DatePart | None) -> list[str | None]:
    if part:
        return [date_part(cell, part) for cell in cells]
    return [None if cell is None else str(cell) for cell in cells]
