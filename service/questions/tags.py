"""A question with any number of right tags. A label is a mark for each: see `marks`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.arrays import Marks
from sparseband.errors import InputError
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.service.questions import marks
from sparseband.service.questions.marks import NO, TIED, UNSAID, YES
from sparseband.service.questions.question import Question
from sparseband.tables.names import listed
from sparseband.wire.labeling import Choice, in_words


class Fold(NamedTuple):
    """A change that emptied a slot: into another, or by removing its tag."""

    revision: int
    slot: int
    into: int | None


@dataclass(frozen=True)
class TagQuestion(Question):
    noun, plural, draws_per_name = "tag", "tags", 4
    first: Sequence[str]  # the tags that it began with

    @cached_property
    def slots(self) -> dict[str, int]:
        """Of today's tags, in their order."""
        return self.slots_after(len(self.changes))

    @cached_property
    def width(self) -> int:
        return len(self.first) + sum(change["kind"] == "add" for change in self.changes)

    @cached_property
    def folds(self) -> list[Fold]:
        return self._replay(len(self.changes))[1]

    @cached_property
    def numbered(self) -> list[str]:
        """By slot, with a blank for each that is empty."""
        names = {slot: name for name, slot in self.slots.items()}
        return [names.get(slot, "") for slot in range(self.width)]

    def slots_after(self, revision: int) -> dict[str, int]:
        return self._replay(revision)[0]

    def heirs(self, names: Sequence[str], since: int) -> list[str]:
        then = self.slots_after(since)
        slots: list[int | None] = [then[name] for name in names]
        for fold in self.folds:
            slots = [fold.into if slot == fold.slot else slot for slot in slots]
        return ["" if slot is None else self.numbered[slot] for slot in slots]

    def positive(self, heirs: Sequence[str], named: str | None) -> str:
        if not named or named not in heirs:
            lacks = f"The model has no tag {named!r}. " if named else ""
            its_own = listed(filter(None, dict.fromkeys(heirs)))
            raise InputError(f"{lacks}Name a tag of the model as `positive`: one of {its_own}.")
        return named

    def label_of(self, answer: Iterable[str], known: Iterable[str] | None = None) -> str:
        """By today's names. Tags that are not `known` are left unsaid."""
        said = [UNSAID] * self.width
        for mark, names in ((NO, self.names if known is None else known), (YES, answer)):
            for name in names:
                said[self.slots[name]] = mark
        return marks.pack(said)

    def as_array(self, labels: Sequence[str | None]) -> Marks:
        return marks.as_array(labels, [*self.slots.values()])

    def from_array(self, said: Marks) -> str | None:
        if (said == UNKNOWN).all():
            return None
        return self.label_of(
            *(compress(self.names, at) for at in (said == PRESENT, said != UNKNOWN))
        )

    def marks_for(self, name: str, labels: Sequence[str]) -> Marks:
        return marks.as_array(labels, [self.slots[name]])[:, 0]

    def guess_columns(self, names: Sequence[str]) -> TagGuessColumns:
        return TagGuessColumns(names, self.numbers, len(self.names))

    def label_for(self, choice: Choice, among: Collection[str] | None) -> str:
        if choice.tags is None:
            raise InputError('This session has tags. Send `"tags": […]`, which may be empty.')
        known = None if among is None else self._still_there(among)
        return self.label_of(self._still_there(choice.tags), known)

    def present_label(self, label: str, since: int) -> str:
        for fold in self.folds:
            label = marks.folded(label, fold.slot, fold.into) if fold.revision >= since else label
        return label

    def names_in(self, label: str) -> list[str]:
        return self._marked(label, YES, self.slots)

    def unknown_in(self, label: str) -> list[str]:
        return self._marked(label, UNSAID + TIED, self.slots)

    def shown(self, label: str | None, event: int | None = None) -> dict[str, Any]:
        if label is None:
            return {"label": None}
        slots = self.slots
        if event is not None and self.changes and event <= self.changes[-1]["after_event"]:
            slots = self.slots_after(sum(change["after_event"] < event for change in self.changes))
        tags, unknown, tied = (self._marked(label, mark, slots) for mark in (YES, UNSAID, TIED))
        return {"label": in_words(tags), "tags": tags, "unknown": unknown, "tied": tied}

    def vote_has(self, label: sa.Column[str], name: str) -> sa.ColumnElement[bool]:
        return self.vote_marks(label, self.slots[self.named(name)], YES)

    def event_has(self, events: sa.Table, name: str) -> sa.ColumnElement[bool]:
        slots = {self.slots[self.named(name)]}
        for fold in reversed(self.folds):
            slots |= {fold.slot} if fold.into in slots else set()
        return sa.or_(*(self.vote_marks(events.c.label, slot, YES) for slot in sorted(slots)))

    @staticmethod
    def vote_marks(label: sa.Column[str], slot: int, *among: str) -> sa.ColumnElement[bool]:
        return sa.func.substr(label, slot + 2, 1).in_(among)

    def _marked(self, label: str, wanted: str, slots: dict[str, int]) -> list[str]:
        said = marks.unpack(label, self.width)
        return [name for name, slot in slots.items() if said[slot] in wanted]

    def _still_there(self, names: Iterable[str]) -> list[str]:
        """A tag that was removed a moment ago is no reason to lose the rest of an answer."""
        former = {change["name"] for change in self.changes}
        return [self.named(name) for name in names if name not in former or self._find(name)]

    def _replay(self, revision: int) -> tuple[dict[str, int], list[Fold]]:
        slots, folds = {name: slot for slot, name in enumerate(self.first)}, list[Fold]()
        for number, change in enumerate(self.changes[:revision]):
            name, to = change["name"], change["to"]
            if change["kind"] == "add":
                slots[name] = len(slots) + len(folds)
            elif change["kind"] == "rename":
                slots[to] = slots.pop(name)
            else:
                folds.append(Fold(number, slots.pop(name), slots.get(to)))
        return dict(sorted(slots.items(), key=lambda entry: entry[1])), folds
