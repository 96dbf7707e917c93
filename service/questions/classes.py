"""A question with one right class. A label is the name of a class."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.questions.question import Question
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.labeling import Choice


class ClassQuestion(Question):
    noun, plural = "class", "classes"

    def label_for(self, choice: Choice, among: Collection[str] | None) -> str:
        if choice.label is None or among is not None:
            raise InputError("This session gives each row one class. Send `label`, and no tags.")
        is_exact = choice.label in self.names or choice.label == NONE_OF_THESE
        return choice.label if is_exact else self.named(choice.label)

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
