"""What the kinds of question share: names that change, and what each kind must say of an answer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Marks
from sparseband.errors import InputError
from sparseband.model.guesses import GuessColumns
from sparseband.model.tags.guesses import TagGuessColumns
from sparseband.tables.names import listed
from sparseband.wire.common import composed
from sparseband.wire.labeling import Choice

Change = Mapping[str, Any]  # see `wire.sessions.ClassChange`


@dataclass(frozen=True)
class Question(ABC):
    noun: ClassVar[str]
    plural: ClassVar[str]
    draws_per_name: ClassVar[int]  # in an audit of the usual size

    names: list[str]
    changes: Sequence[Change]  # the oldest first

    @cached_property
    def numbered(self) -> list[str]:
        """The names, by the numbers that an audit keeps."""
        return self.names

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The place among `names` of what a file's cell means by each name."""
        places = {name: number for number, name in enumerate(self.names)}
        return {name: places[now] for name, now in self.meanings.items()}

    @property
    def is_binary(self) -> bool:
        """Whether it has just two classes."""
        return False

    def in_words(self, label: str | None) -> Any:
        return self.shown(label)["label"]

    def present_name(self, name: str, since: int = 0) -> str:
        """What is called now what had this name after `since` changes."""
        for change in self.changes[since:]:
            if change["name"] == name and change["to"] is not None:
                name = change["to"]
        return name

    def named(self, name: str) -> str:
        """The class or tag that is meant, by a page or program that may be behind."""
        if (known := self._find(name)) is None:
            raise InputError(
                f"{name!r} is not a {self.noun} of this session, which has {listed(self.names)}."
            )
        return known

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What a file's cell means by each name. A renaming never changes that."""
        merged: dict[str, str] = {}
        renamed: dict[str, str] = {}
        for revision, change in enumerate(self.changes):
            if change["to"] is not None:
                former = renamed if change["kind"] == "rename" else merged
                former.setdefault(change["name"], self.present_name(change["name"], revision))
        meanings = merged | {name: name for name in self.names} | renamed
        return {name: now for name, now in meanings.items() if composed(now) in self._spellings}

    @property
    def former_names(self) -> dict[str, str]:
        """What each name that has been changed stands for now, unless it has been removed."""
        return {each["name"]: now for each in self.changes if (now := self._find(each["name"]))}

    @abstractmethod
    def label_for(self, choice: Choice, among: Collection[str] | None) -> str:
        """The label that stores what a caller has sent."""

    @abstractmethod
    def label_of(self, answer: Any) -> str:
        """The label that stores what a model has answered."""

    @abstractmethod
    def as_array(self, labels: Sequence[str | None]) -> NDArray[Any]:
        """As the learner takes them: a class number each, or a row of marks. None says nothing."""

    @abstractmethod
    def from_array(self, said: Any) -> str | None:
        """The label of one entry of such an array."""

    @abstractmethod
    def marks_for(self, name: str, labels: Sequence[str]) -> Marks:
        """What each label says of one class or tag."""

    @abstractmethod
    def guess_columns(self, names: Sequence[str]) -> GuessColumns | TagGuessColumns:
        """What reads these columns' cells into such arrays."""

    @abstractmethod
    def heirs(self, names: Sequence[str], since: int) -> list[str]:
        """Today's names for those of an earlier time. A tag that has been removed has a blank."""

    @abstractmethod
    def positive(self, heirs: Sequence[str], named: str | None) -> str:
        """The one of a model's classes or tags that a threshold is for."""

    @abstractmethod
    def present_label(self, label: str, since: int) -> str:
        """What a label that was stored after `since` changes would be now."""

    @abstractmethod
    def names_in(self, label: str) -> list[str]:
        """The classes or tags that it gives its row."""

    @abstractmethod
    def shown(self, label: str | None, event: int | None = None) -> dict[str, Any]:
        """The fields of `wire.labeling.Said`: by today's names, or by those at an event."""

    @abstractmethod
    def vote_has(self, label: sa.Column[str], name: str) -> sa.ColumnElement[bool]:
        """Whether a label in force gives this class or tag."""

    @abstractmethod
    def event_has(self, events: sa.Table, name: str) -> sa.ColumnElement[bool]:
        """The same in the history, whose labels never change."""

    def _find(self, name: str) -> str | None:
        if known := self._spellings.get(composed(name)):
            return known
        for revision in reversed(range(len(self.changes))):
            if self.changes[revision]["name"] == name:
                return self._spellings.get(composed(self.present_name(name, revision)))
        return None

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {composed(name): name for name in self.names}
