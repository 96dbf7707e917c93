"""What a pass over the pool adds up for each source."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from sparseband.arrays import Indices, Probabilities
from sparseband.model.guesses import NO_GUESS

MOST_ODD_VALUES = 20
MOST_CONFUSIONS = 100
_MOST_ODD_COUNTED = 10_000  # distinct values, since a column of prose has one for each row


class Tally(NamedTuple):
    name: str
    guesses: list[int]  # rows, by the class guessed
    odd: int
    odd_values: dict[str, int]
    right: float | None  # rows, as the model expects. A checked row counts as it was labeled
    confusions: list[tuple[int, int, float]]  # the guess, the class, and the expected rows


class Tallying:
    def __init__(self, name: str, classes: int) -> None:
        self._name = name
        self._expected = np.zeros((classes, classes))
        self._odd, self._odd_values = 0, Counter[str]()

    def add(self, guesses: Indices, beliefs: Probabilities) -> None:
        made = guesses != NO_GUESS
        np.add.at(self._expected, guesses[made], beliefs[made])

    def add_odd(self, values: Counter[str]) -> None:
        self._odd += values.total()
        has_room = len(self._odd_values) < _MOST_ODD_COUNTED
        self._odd_values.update(
            {v: n for v, n in values.items() if has_room or v in self._odd_values}
        )

    def result(self, scored: bool) -> dict[str, Any]:
        errors = self._expected * ~np.eye(len(self._expected), dtype=bool)
        worst = np.argsort(-errors, axis=None, kind="stable")[: MOST_CONFUSIONS * scored]
        pairs = (divmod(place, len(errors)) for place in worst.tolist())
        return Tally(
            name=self._name,
            guesses=np.rint(self._expected.sum(axis=1)).astype(int).tolist(),
            odd=self._odd,
            odd_values=dict(self._odd_values.most_common(MOST_ODD_VALUES)),
            right=float(np.trace(self._expected)) if scored else None,
            confusions=[(g, c, float(errors[g, c])) for g, c in pairs if errors[g, c]],
        )._asdict()
