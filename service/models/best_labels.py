"""The best label for each row of an export: a person's, or else what is likeliest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sparseband.arrays import Vector
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.guesses import NO_GUESS
from sparseband.model.predictions import PROBABILITY
from sparseband.service.context import Context
from sparseband.service.guesses.sources import Said, Sources, are_made, first_guesses
from sparseband.service.labeling.state.program_votes import answers_of, check_of
from sparseband.service.labeling.state.votes import Vote, verdict_for
from sparseband.service.models.live import Served
from sparseband.service.models.records import open_model
from sparseband.service.models.views import doubts_of
from sparseband.service.pools.items import StoredItem
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column, as_lists

_LABEL = Column(name="sparseband_best_label", kind="text")
_FROM = Column(name="sparseband_best_from", kind="text")
_CONFIDENCE = Column(name="sparseband_best_confidence", kind="number")
Cells = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class BestLabels(ABC):
    columns: ClassVar[Sequence[Column]]

    sources: Sources  # the session's columns, and the programs that the model weighs
    model: Model | None
    groups: Mapping[int, Sequence[Vote]]
    doubts: Mapping[str, float]  # by item, the chance that its label is wrong

    def cells(self, stored: Sequence[StoredItem], batch: Batch, predicted: Cells) -> Cells:
        """`predicted` has the model's probabilities, which know of no program's answer."""
        answers = self.sources.answers_on([item.original for item in stored])
        best = zip(*self._rows(stored, batch, predicted, answers), strict=True)
        return {column.name: list(cells) for column, cells in zip(self.columns, best, strict=True)}

    @abstractmethod
    def _rows(
        self, stored: Sequence[StoredItem], batch: Batch, predicted: Cells, answers: Said
    ) -> Iterable[tuple[Any, ...]]: ...

    def _is_weighed(self, item: StoredItem) -> bool:
        return any(item.original in given for given in self.sources.programs.values())


class _BestClasses(BestLabels):
    columns = _LABEL, _FROM, _CONFIDENCE

    def _rows(
        self, stored: Sequence[StoredItem], batch: Batch, predicted: Cells, answers: Said
    ) -> Iterable[tuple[Any, ...]]:
        in_cells = self.sources.columns.read(batch)
        guesses = first_guesses(np.pad(in_cells, ((0, 0), (0, 1)), constant_values=NO_GUESS))
        return map(self._best, stored, guesses, self._chances(batch, predicted, answers))

    def _chances(self, batch: Batch, predicted: Cells, answers: Said) -> Iterable[Vector | None]:
        """Each row's, by today's classes."""
        if self.model is None or self.model.calibration is None:
            return [None] * len(batch)
        classes, unseen = self.sources.question.names, [0.0] * len(batch)
        chances = np.array([predicted.get(PROBABILITY + n, unseen) for n in classes], float).T
        if len(answered := np.flatnonzero(are_made(answers).any(axis=1))):
            names = self.model.classes_.tolist()
            its_numbers = [names.index(n) if n in names else NO_GUESS for n in classes]
            theirs = np.array([*its_numbers, NO_GUESS])[answers[answered]]
            judged = self.model.judge_batch(batch.take(answered.tolist()), Rule(), theirs)
            for number, name in enumerate(classes):
                chances[answered, number] = judged.probabilities.get(name, 0.0)
        return list(chances)

    def _best(self, item: StoredItem, guess: int, chances: Vector | None) -> tuple[Cell, ...]:
        group, classes = self.groups.get(item.original, ()), self.sources.question.names
        if group and (check := check_of(item.row, group)):
            return check.label, check.giver, 1 - self.doubts.get(check.item_id, 0.0)
        answer = verdict_for(item.row, group) if group else None
        if chances is not None and (answer is None or self._is_weighed(item)):
            best = int(chances.argmax())
        else:  # nothing has been learned that could overrule them
            best = classes.index(str(answer.label)) if answer else guess
        if best == NO_GUESS:
            return None, None, None
        origin = "program" if answer and answer.label == classes[best] else "model"
        sure = None if chances is None else float(chances[best])
        return classes[best], "guess" if best == guess else origin, sure


class _BestTags(BestLabels):
    """A person's tags, with the model's where those are unknown. Or else the model's alone."""

    columns = as_lists(_LABEL), _FROM

    def _rows(
        self, stored: Sequence[StoredItem], batch: Batch, predicted: Cells, answers: Said
    ) -> Iterable[tuple[Any, ...]]:
        called: list[list[str] | None] = [None] * len(stored)
        if self.model:
            places = [self.sources.question.names.index(tag) for tag in self.model.classes_]
            called = self.model.judge_batch(batch, Rule(), answers[:, :, places]).answers
        return map(self._best, stored, called)

    def _best(self, item: StoredItem, called: list[str] | None) -> tuple[Any, ...]:
        group, question = self.groups.get(item.original, ()), self.sources.question
        decide = check_of if self._is_weighed(item) else verdict_for
        if (answer := decide(item.row, group)) is None:
            return called, None if called is None else "model"
        said = question.shown(answer.label)
        tags = {*said["tags"], *{*said["unknown"], *said["tied"]}.intersection(called or ())}
        return [tag for tag in question.names if tag in tags], answer.giver


def best_labels_of(
    context: Context, served: Served, votes: Sequence[Vote], groups: Mapping[int, Sequence[Vote]]
) -> BestLabels | None:
    """None without guesses, and where a session finds: there a guess never counts as read."""
    session, summary = served.session, served.summary
    programs = summary.programs if summary else []
    if session.finds or not (session.guess_columns or programs):
        return None
    return (_BestTags if session.tags else _BestClasses)(
        Sources(session, answers_of(programs, votes)),
        open_model(context, session, summary, novelty=False) if summary else None,
        groups,
        {doubt.item_id: doubt.chance_wrong for doubt in doubts_of(context, served)},
    )
