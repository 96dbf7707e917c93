"""An even sample of a column's filled cells, drawn in one pass without knowing how many come."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import Any

import numpy as np

from sparseband.arrays import Indices, Vector
from sparseband.tables.cells.number_block import NumberBlock

_SAMPLED_CHARACTERS = 200
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class CellSample:
    def __init__(self, size: int) -> None:
        self.size = size
        self.seen = 0
        self._cells: list[Any] = []  # those that were in the sample when they came
        self._draws = array("d")  # and the draw of each

    def __iter__(self) -> Iterator[Any]:
        share = self.size / max(1, self.seen)
        return compress(self._cells, map(share.__gt__, self._draws))

    def draw(self, values: Sequence[Any], filled: Sequence[int]) -> None:
        draws = _draws(self.seen, len(filled))
        drawn = np.flatnonzero(draws < self.size / max(1, self.seen + len(filled)))
        cells = [_shortened(values[filled[place]]) for place in drawn.tolist()]
        self.add(cells, draws[drawn].tolist(), len(filled))

    def add(self, cells: list[Any], draws: list[float], out_of: int) -> None:
        self.seen += out_of
        self._cells += cells
        self._draws.extend(draws)
        if len(self._cells) > 2 * self.size:
            self._cells = list(self)
            self._draws = array("d", filter((self.size / self.seen).__gt__, self._draws))


def draw_together(samples: Sequence[CellSample], block: NumberBlock, positions: Indices) -> None:
    """What `draw` does, for the block's columns at these positions."""
    filled = block.filled[positions]
    before, sizes = np.array([(sample.seen, sample.size) for sample in samples]).T
    counts = filled.sum(axis=1)
    # Columns have mostly seen equally many cells, so they share few runs of draws.
    starts, runs = np.unique(before, return_inverse=True)
    draws = _draws(starts[:, None], filled.shape[1])[runs]
    columns, ranks = np.nonzero(draws < (sizes / np.maximum(1, before + counts))[:, None])
    columns, ranks = (each[ranks < counts[columns]] for each in (columns, ranks))
    places = np.flatnonzero(filled)[(counts.cumsum() - counts)[columns] + ranks]
    cells = block.cells_at(positions[columns], places % filled.shape[1])
    drawn = draws[columns, ranks].tolist()
    bounds = pairwise(columns.searchsorted(np.arange(len(samples) + 1)).tolist())
    for sample, (start, stop), count in zip(samples, bounds, counts.tolist(), strict=True):
        sample.add(cells[start:stop], drawn[start:stop], count)


def _draws(before: int | Indices, count: int) -> Vector:
    """Multiples of the golden ratio spread evenly, and fall in step with no pattern of rows."""
    multiples = (before + np.arange(count)) * _GOLDEN_RATIO
    return np.asarray(multiples - np.floor(multiples))


def _shortened(value: Any) -> Any:
    return value[:_SAMPLED_CHARACTERS] if isinstance(value, str | list) else value
