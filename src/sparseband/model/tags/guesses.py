"""Reading the tags that a row's cells guess."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparseband.arrays import Marks
from sparseband.learner.tags import ABSENT, PRESENT, UNKNOWN
from sparseband.tables.batch import Batch
from sparseband.tables.cells.tags import Tags
from sparseband.tables.cells.values import as_text
from sparseband.tables.names import NameIndex


@dataclass(frozen=True)
class TagGuessColumns:
    names: Sequence[str]
    numbers: Mapping[str, int]  # of the tag that each name means, former names included
    tags: int

    def read(self, batch: Batch) -> Marks:
        """(rows, columns, tags). A column that the rows lack has no guess."""
        guesses = np.full((len(batch), len(self.names), self.tags), UNKNOWN, np.int8)
        index = NameIndex(batch.cells)
        for place, name in enumerate(self.names):
            if (found := index.get(name)) and len(batch):
                texts = list(map(as_text, batch.cells[found]))  # a program may send a list
                marks = {text: self._marks_in(text) for text in set(texts)}
                guesses[:, place] = [marks[text] for text in texts]
        return guesses

    def names_any(self, batch: Batch) -> bool:
        return bool((self.read(batch) == PRESENT).any())

    def odd_values(self, cells: Iterable[object]) -> Counter[str]:
        """The names that are no tag, each with its number of cells."""
        odd = Counter[str]()
        for cell, count in Counter(cells).items():
            odd.update(dict.fromkeys(self._tags.stated_in(cell).strays, count))
        return odd

    def _marks_in(self, text: str | None) -> Marks:
        stated = self._tags.stated_in(text)
        marks = np.full(self.tags, UNKNOWN if stated.tags is None else ABSENT, np.int8)
        marks[list(map(int, stated.unknown))] = UNKNOWN
        marks[list(map(int, stated.tags or ()))] = PRESENT
        return marks

    @cached_property
    def _tags(self) -> Tags:
        return Tags({name: str(number) for name, number in self.numbers.items()})
