"""Number and date columns as scaled values, ranks and marks for empty cells.

One encoder holds all such columns, so that a table of thousands costs a few array operations.
"""

import math
from collections.abc import Sequence, Set
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, model_validator

from sparseband.arrays import Matrix, dense
from sparseband.features.dates import days_since_epoch
from sparseband.features.encoder import Encoder, Feature, Floats, require
from sparseband.features.privacy import round_long
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column

SPREAD = 0.25  # of each value and rank, so that a dozen columns weigh about as much as a text
KNOTS = 65
MOST_RANKED_COLUMNS = 500  # in wider tables, a twin for each column only blurs the choice
LIKE_VALUE = 0.95  # a rank that follows its value more closely than this adds nothing
_LARGEST_CELL = 1e300  # differences of such cells are still finite
_LARGEST_VALUE = 1000.0


class NumberEncoder(Encoder):
    type: Literal["numbers"] = "numbers"
    columns: list[str]
    dates: list[str]  # those of `columns` that are read as days since 1970
    centres: Floats
    units: Floats  # value = (cell − centre) / unit
    # The rest refer to columns by their place in `columns`.
    valued: list[NonNegativeInt]
    ranked: list[NonNegativeInt]
    marked: list[NonNegativeInt]
    knots: Floats  # for each ranked column, ascending values
    levels: Floats  # and the rank at each of them
    mark: float  # the feature of an empty cell

    @model_validator(mode="after")
    def _check(self) -> Self:
        count = len(self.columns)
        require(self.centres.shape == self.units.shape == (count,), "a scale for each column")
        require(bool((self.units > 0).all()), "positive units")
        require(max(self.valued + self.ranked + self.marked) < count, "known columns")
        require(self.knots.shape == self.levels.shape, "a level for each knot")
        require(self.knots.ndim == 2 and len(self.knots) == len(self.ranked), "knots for each rank")
        return self

    def reads(self) -> list[str]:
        return self.columns

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [
            ("value", len(self.valued)),
            ("rank", len(self.ranked)),
            ("missing", len(self.marked)),
        ]

    def encode(self, batch: Batch) -> list[Matrix]:
        cells = _read(batch, self.columns, self.dates)
        values = _scale(cells, self.centres, self.units)
        ranks = np.empty((len(self.ranked), len(batch)))
        for row, column in enumerate(self.ranked):
            ranks[row] = np.interp(values[column], self.knots[row], self.levels[row])
        marks = np.isnan(cells.take(self.marked, axis=0)) * self.mark
        blocks = values.take(self.valued, axis=0), ranks, marks
        return [block.T.astype(np.float32, order="C") for block in blocks]

    def coordinates(self, batch: Batch) -> Floats:
        """(rows, valued columns): each one's rank if it has one, and otherwise its value."""
        values, ranks, _ = map(dense, self.encode(batch))
        values[:, np.searchsorted(self.valued, self.ranked)] = ranks
        return values

    def spell(self, axis: int, coordinate: float) -> str:
        """The cell at which this coordinate lies, to about a hundredth of its spread."""
        place = self.valued[axis]
        if place in self.ranked:
            row = self.ranked.index(place)
            coordinate = float(np.interp(coordinate, self.levels[row], self.knots[row]))
        unit = float(self.units[place])
        # A 32-bit coordinate would make a 32-bit cell, which cannot be rounded to short digits.
        cell = float(self.centres[place]) + float(coordinate) * unit
        if self.columns[place] in self.dates:
            return str(np.datetime64(round(cell), "D"))
        scale = min(SPREAD * unit, 10 * abs(cell) or unit)
        return f"{round(cell, 2 - math.ceil(math.log10(scale))) + 0:.12g}"

    def without(self, columns: Set[str]) -> Self | None:
        kept = [place for place, name in enumerate(self.columns) if name not in columns]
        places = {old: new for new, old in enumerate(kept)}
        tables = [row for row, place in enumerate(self.ranked) if place in places]
        if not kept:
            return None
        return self.replace(
            columns=[self.columns[place] for place in kept],
            dates=[name for name in self.dates if name not in columns],
            centres=self.centres[kept],
            units=self.units[kept],
            valued=[places[place] for place in self.valued if place in places],
            ranked=[places[place] for place in self.ranked if place in places],
            marked=[places[place] for place in self.marked if place in places],
            knots=self.knots[tables],
            levels=self.levels[tables],
        )

    def feature(self, kind: GroupKind, index: int) -> Feature:
        if kind == "value":
            place = self.valued[index]
            column = self.columns[place]
            slope, origin = 1 / float(self.units[place]), float(self.centres[place])
            return Feature(column, column, kind, slope=slope, origin=origin)
        if kind == "rank":
            column = self.columns[self.ranked[index]]
            return Feature(f"{column} (rank)", column, kind)
        column = self.columns[self.marked[index]]
        return Feature(f"{column} is empty", column, kind)


def fit_numbers(columns: Sequence[Column], sample: Batch, mark: float) -> NumberEncoder | None:
    names = [column.name for column in columns]
    dates = [column.name for column in columns if column.kind == "date"]
    cells = _read(sample, names, dates)
    gaps = np.isnan(cells).sum(axis=1)
    varies = np.fmax.reduce(cells, axis=1) - np.fmin.reduce(cells, axis=1) > 1 / _LARGEST_CELL
    has_gaps = (gaps > 0) & (gaps < len(sample))
    kept = np.flatnonzero(varies | has_gaps)
    if not len(kept):
        return None
    cells, varies, has_gaps = cells[kept], varies[kept], has_gaps[kept]

    # The median as centre keeps a column of mostly zeros sparse, and stands in for empty cells.
    centres = _medians(cells)
    reach = np.where(varies, np.nanmax(np.abs(cells - centres[:, None]), axis=1), 1.0)
    spreads = reach * np.nanstd((cells - centres[:, None]) / reach[:, None], axis=1)
    units = np.where(varies, spreads / SPREAD, 1.0)
    centres = np.where(varies, round_long(centres, spreads), 0.0)

    valued = np.flatnonzero(varies).tolist()
    tables = {}
    if len(valued) <= MOST_RANKED_COLUMNS:
        # Knots are cells, so they must not spell out a long number.
        values = _scale(round_long(cells, cells - centres[:, None]), centres, units)
        tables = {place: _rank_table(values[place][~np.isnan(cells[place])]) for place in valued}
    ranked = {place: table for place, table in tables.items() if table is not None}
    knots, levels = np.reshape(list(ranked.values()), (-1, 2, KNOTS)).transpose(1, 0, 2)
    return NumberEncoder(
        columns=[names[place] for place in kept],
        dates=[names[place] for place in kept if names[place] in dates],
        centres=centres,
        units=units,
        valued=valued,
        ranked=list(ranked),
        marked=np.flatnonzero(has_gaps).tolist(),
        knots=knots,
        levels=levels,
        mark=mark,
    )


def _read(batch: Batch, columns: Sequence[str], dates: Sequence[str]) -> NDArray[np.float64]:
    """One row for each column, with NaN for an empty cell."""
    days = {name: list(map(days_since_epoch, batch.cells[name])) for name in dates}
    given = batch.cells | days
    cells = np.array([given[name] for name in columns], dtype=np.float64)
    cells[np.isinf(cells)] = np.nan
    return cells.clip(-_LARGEST_CELL, _LARGEST_CELL, out=cells)


def _medians(cells: Floats) -> Floats:
    """Of each row, but for its NaNs. `np.nanmedian` takes long rows one at a time."""
    ordered, counts = np.sort(cells, axis=1), (~np.isnan(cells)).sum(axis=1)
    middles = ordered[np.arange(len(cells)), [(counts - 1) // 2, counts // 2]]
    return np.asarray(middles.mean(axis=0) + 0)  # adding turns -0 into 0


def _scale(cells: Floats, centres: Floats, units: Floats) -> Floats:
    with np.errstate(over="ignore"):
        values = cells - centres[:, None]
        values /= units[:, None]
    values[np.isnan(values)] = 0
    return values.clip(-_LARGEST_VALUE, _LARGEST_VALUE, out=values)


def _rank_table(values: Floats) -> Floats | None:
    """Knots and levels of a column's rank, or None if the rank would only repeat the value."""
    ordered = np.sort(values)
    knots = ordered[np.linspace(0, len(ordered) - 1, KNOTS).round().astype(int)]
    levels = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / 2
    ranks = np.interp(ordered, knots, levels)
    if not ranks.std() or np.corrcoef(ordered, ranks)[0, 1] > LIKE_VALUE:
        return None
    levels = (levels - np.interp(0, knots, levels)) * SPREAD / ranks.std()
    return np.array([knots, levels])
