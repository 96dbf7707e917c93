"""Reading a row's guesses, and weighing them with what a model makes of the row itself."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparseband.arrays import Indices, Probabilities
from sparseband.features.encoder import require
from sparseband.learner.guesses.trust import Trust
from sparseband.tables.batch import Batch
from sparseband.tables.cells.classes import Classes
from sparseband.tables.names import NameIndex

NO_GUESS = -1


@dataclass(frozen=True)
class GuessColumns:
    names: Sequence[str]
    numbers: Mapping[str, int]  # of the class that each name means, former names included

    def read(self, batch: Batch) -> Indices:
        """Class numbers, of shape (rows, columns). A column that the rows lack has no guess."""
        guesses = np.full((len(batch), len(self.names)), NO_GUESS, np.intp)
        index = NameIndex(batch.cells)
        for place, name in enumerate(self.names):
            if found := index.get(name):
                texts = list(map(repr, batch.cells[found]))  # a program may send a list
                distinct = dict(zip(texts, batch.cells[found], strict=True))
                numbers = {text: self._number_in(cell) for text, cell in distinct.items()}
                guesses[:, place] = [numbers[text] for text in texts]
        return guesses

    def names_any(self, batch: Batch) -> bool:
        return bool((self.read(batch) != NO_GUESS).any())

    def odd_values(self, cells: Iterable[object]) -> Counter[str]:
        """Those that are neither empty nor a class, each with its number of cells."""
        odd = Counter[str]()
        for cell, count in Counter(cells).items():
            if value := self._classes.stated_in(cell)[1]:
                odd[value] += count
        return odd

    def _number_in(self, cell: object) -> int:
        return int(self._classes.stated_in(cell)[0] or NO_GUESS)

    @cached_property
    def _classes(self) -> Classes:
        return Classes([], {name: str(number) for name, number in self.numbers.items()})


@dataclass(frozen=True)
class Weighing:
    """The sources are the columns, and then the programs that answered in the session."""

    columns: GuessColumns
    programs: int
    trust: Trust

    def probabilities(self, own: Probabilities, guesses: Indices) -> Probabilities:
        """`guesses` may leave the programs out, which no new row has an answer from."""
        missing = len(self.columns.names) + self.programs - guesses.shape[1]
        every = np.pad(guesses, ((0, 0), (0, missing)), constant_values=NO_GUESS)
        return self.trust.probabilities(own, every) if len(own) else own

    def to_document(self) -> dict[str, Any]:
        return {
            "columns": list(self.columns.names),
            "classes": dict(self.columns.numbers),
            "programs": self.programs,
            "trust": asdict(self.trust),
        }

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        columns = GuessColumns(document["columns"], document["classes"])
        return cls(columns, document["programs"], Trust(**document["trust"]))

    def check(self, classes: int) -> None:
        """Raise ValueError unless it can weigh guesses among so many classes."""
        names, numbers = self.columns.names, self.columns.numbers
        require(all(isinstance(name, str) for name in [*names, *numbers]), "names for the guesses")
        require(all(n in range(classes) for n in numbers.values()), "guesses of known classes")
        require(self.programs in range(1000), "a number of programs")
        each_class = np.repeat(np.arange(classes)[:, None], len(names), axis=1)
        weighed = self.probabilities(np.full((classes, classes), 1 / classes), each_class)
        require(bool(np.allclose(weighed.sum(axis=1), 1)), "a sound trust in the guesses")
