"""A question with one right class. A label is the name of a class."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices, Marks
from sparseband.errors import InputError
from sparseband.model.decision_rule import positive_class
from sparseband.model.guesses import NO_GUESS, GuessColumns
from sparseband.service.questions.question import Question
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.labeling import Choice


class ClassQuestion(Question):
    noun, plural, draws_per_name = "class", "classes", 10

    @property
    def is_binary(self) -> bool:
        return len(self.names) == 2

    def label_for(self, choice: Choice, among: Collection[str] | None) -> str:
        if choice.label is None or among is not None:
            raise InputError("This session gives each row one class. Send `label`, and no tags.")
        is_exact = choice.label in self.names or choice.label == NONE_OF_THESE
        return choice.label if is_exact else self.named(choice.label)

    def label_of(self, answer: str) -> str:
        return answer

    def as_array(self, labels: Sequence[str | None]) -> Indices:
        places: dict[str | None, int] = {name: n for n, name in enumerate(self.names)}
        return np.array([places.get(label, NO_GUESS) for label in labels], np.intp)

    def from_array(self, said: int) -> str | None:
        return None if said == NO_GUESS else self.names[said]

    def marks_for(self, name: str, labels: Sequence[str]) -> Marks:
        return np.array([label == name for label in labels], np.int8)

    def guess_columns(self, names: Sequence[str]) -> GuessColumns:
        return GuessColumns(names, self.numbers)

    def heirs(self, names: Sequence[str], since: int) -> list[str]:
        return [self.present_name(name, since) for name in names]

    def positive(self, heirs: Sequence[str], named: str | None) -> str:
        return positive_class(heirs, named)

    def present_label(self, label: str, since: int) -> str:
        return self.present_name(label, since)

    def names_in(self, label: str) -> list[str]:
        return [label]

    def shown(self, label: str | None, event: int | None = None) -> dict[str, Any]:
        return {"label": label}

    def vote_has(self, label: sa.Column[str], name: str) -> sa.ColumnElement[bool]:
        return label == self.named(name)

    def event_has(self, events: sa.Table, name: str) -> sa.ColumnElement[bool]:
        """An event keeps the name that its class had then, which another class may have now."""
        names = {name := self.named(name)}
        condition: sa.ColumnElement[bool] = events.c.label == name
        earlier = []
        for change in reversed(self.changes):
            if change["to"] is None:
                continue
            led_here = change["to"] in names
            names.discard(change["name"])
            if change["kind"] == "rename":
                names.discard(change["to"])
            if led_here:
                names.add(change["name"])
            earlier.append(
                (events.c.number <= change["after_event"], events.c.label.in_(sorted(names)))
            )
        return sa.case(*reversed(earlier), else_=condition) if earlier else condition
