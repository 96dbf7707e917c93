"""Reading the answers that a pool's cells hold, for each kind of question."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sparseband.model.predictions import PROBABILITY
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions import marks
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.cells.classes import Classes
from sparseband.tables.cells.tags import StatedTags, Tags, flag_in
from sparseband.tables.cells.values import as_word
from sparseband.tables.names import commonest, listed
from sparseband.tables.schema import Cell

EXPORTED_LABELS, EXPORTED_UNKNOWN = "sparseband_label", "sparseband_unknown"
Cells = Mapping[str, Sequence[Cell]]


class Reader(ABC):
    def __init__(self, columns: Iterable[str]) -> None:
        self.columns = list(columns)
        self.odd_values = Counter[str]()  # each with its number of rows, which it left unlabeled

    @abstractmethod
    def read(self, cells: Cells) -> list[str | None]:
        """A label for each row that has one."""

    def settled(self, labels: Sequence[str]) -> Sequence[str]:
        """The labels that were read, in the light of them all."""
        return labels

    def warnings(self) -> list[str]:
        """Of cells that could not be read in full, besides the odd values."""
        return []

    def notes(self) -> list[str]:
        """How it understood the cells, where that was not obvious."""
        return []


class ClassColumn(Reader):
    def __init__(self, name: str, question: Question) -> None:
        super().__init__([name])
        self._classes = Classes(question.names, question.former_names)

    def read(self, cells: Cells) -> list[str | None]:
        stated = list(map(self._classes.stated_in, cells[self.columns[0]]))
        self.odd_values.update(odd for _, odd in stated if odd)
        return [label for label, _ in stated]


class TagColumn(Reader):
    """A column whose cells list tags. It says nothing of a tag that none of them names."""

    def __init__(self, name: str, question: TagQuestion, pool: ReadyPool, slots: set[int]) -> None:
        super().__init__([name])
        self._question, self._tags = question, Tags(question.meanings)
        self._strays, self._ambiguous, self._empty = Counter[str](), Counter[str](), 0
        others = {column.name for column in pool.columns}
        self.covered = slots
        if name == EXPORTED_LABELS:  # an export has a column for each tag of its session
            theirs = (
                self._tags.named(c.removeprefix(PROBABILITY))
                for c in others
                if c.startswith(PROBABILITY)
            )
            self.covered |= {question.slots[tag] for tag in theirs if tag}
        # Label Studio and doccano write an empty list for a row that nobody has seen.
        self._empty_is_blank = name == "annotations" or (name == "label" and "Comments" in others)

    def read(self, cells: Cells) -> list[str | None]:
        [name] = self.columns
        stated = {cell: self._tags.stated_in(cell) for cell in set(cells[name])}
        blank = [None] * len(cells[name])
        unknown = cells.get(EXPORTED_UNKNOWN, blank) if name == EXPORTED_LABELS else blank
        verdicts = cells.get("answer", blank) if name == "accept" else blank  # Prodigy's
        return [
            None
            if verdict not in (None, "accept") or (self._empty_is_blank and cell == "[]")
            else self._label(stated[cell], self._tags.stated_in(unsaid).tags or ())
            for cell, unsaid, verdict in zip(cells[name], unknown, verdicts, strict=True)
        ]

    def settled(self, labels: Sequence[str]) -> Sequence[str]:
        question, distinct = self._question, set(labels)
        self.covered |= {
            question.slots[tag] for each in distinct for tag in question.names_in(each)
        }
        narrowed = {
            label: marks.pack(
                mark if slot in self.covered else marks.UNSAID
                for slot, mark in enumerate(marks.unpack(label, question.width))
            )
            for label in distinct
        }
        return [narrowed[label] for label in labels]

    def warnings(self) -> list[str]:
        ambiguous = (
            "These cells can be split into tags in more than one way, so their rows are unlabeled: "
            f'{commonest(self._ambiguous)}. Write them as lists, such as ["a, b", "c"].'
        )
        strays = f"These names are no tag, and were passed over: {commonest(self._strays)}."
        notes = [ambiguous] * bool(self._ambiguous) + [strays] * bool(self._strays)
        return notes + ["If no tag applies to a row, write `[]`."] * bool(self.odd_values)

    def notes(self) -> list[str]:
        empty = (
            f"An empty list says that no tag applies, and {self._empty:,} of the rows have one. "
            "A row that nobody has answered needs a blank cell."
        )
        unnamed = [tag for tag, slot in self._question.slots.items() if slot not in self.covered]
        unknown = f"No cell gives {listed(unnamed)} to its row, so that is unknown on these rows."
        is_theirs = self.columns != [EXPORTED_LABELS] and not self._empty_is_blank
        return [empty] * bool(self._empty and is_theirs) + [unknown] * bool(unnamed)

    def _label(self, stated: StatedTags, unknown: Iterable[str]) -> str | None:
        if stated.tags is None:
            (self._ambiguous if stated.ambiguous else self.odd_values).update(stated.strays[:1])
            return None
        self._strays.update(stated.strays)
        self._empty += not stated.tags
        unsaid = stated.unknown.union(unknown)
        return self._question.label_of(
            stated.tags, (t for t in self._question.names if t not in unsaid)
        )


class FlagColumns(Reader):
    """A column for each tag. Where one has only ticks, a blank beside another tick says no."""

    def __init__(self, question: TagQuestion, slots: Mapping[str, tuple[int, bool]]) -> None:
        super().__init__(slots)
        self.question = question
        self.slots = slots  # by column: its tag, and whether it has only ticks
        self._unclear = Counter[str]()

    def read(self, cells: Cells) -> list[str | None]:
        labels: list[str | None] = []
        for own in zip(*(cells[name] for name in self.slots), strict=True):
            said, row = [marks.UNSAID] * self.question.width, list(map(flag_in, own))
            for cell, flag, (slot, only_ticks) in zip(own, row, self.slots.values(), strict=True):
                if flag is None and cell is not None:
                    self._unclear[str(as_word(cell))] += 1
                elif flag is not None or only_ticks:
                    said[slot] = marks.YES if flag else marks.NO
            is_blank = all(flag is None for flag in row)
            labels.append(None if is_blank else self.question.present_label(marks.pack(said), 0))
        return labels

    def warnings(self) -> list[str]:
        unclear = (
            f"These are neither yes nor no, so their tags are unknown: {commonest(self._unclear)}."
        )
        return [unclear] * bool(self._unclear)

    def notes(self) -> list[str]:
        return [f"The tags were read from the columns {listed(self.slots)}, which are no features."]


def reader_of(session: SessionRecord, pool: ReadyPool) -> Reader | None:
    """For the rows that come after a session has begun."""
    question, stored, column = session.question, session.tags or {}, session.labels_column
    if isinstance(question, TagQuestion) and stored["columns"]:
        return FlagColumns(question, stored["columns"])
    if column is None or not any(each.name == column for each in pool.columns):
        return None
    return column_reader(column, question, pool, stored.get("covered", ()))


def column_reader(
    name: str, question: Question, pool: ReadyPool, covered: Iterable[int] = ()
) -> Reader:
    """`covered` has the slots of the tags that the column spoke of when the session began."""
    if not isinstance(question, TagQuestion):
        return ClassColumn(name, question)
    slots = set(covered)
    for fold in question.folds:
        slots |= {fold.into} if fold.slot in slots and fold.into is not None else set()
    return TagColumn(name, question, pool, slots)
