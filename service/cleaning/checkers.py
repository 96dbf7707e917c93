"""Judging guesses by the newest model, for each kind of question."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from sparseband.arrays import Indices, Marks, Matrix, Probabilities, Vector
from sparseband.learner.audits.tags import is_right
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.model.guesses import NO_GUESS
from sparseband.service.context import Context
from sparseband.service.guesses.sources import ProgramAnswers, Said, Sources, are_made
from sparseband.service.models.records import ModelRow, has_probabilities, open_model, present_names
from sparseband.service.pools.items import StoredItem
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.batch import Batch


class Checker(ABC):
    has_confusions: ClassVar[bool]

    def __init__(self, session: SessionRecord, pool: ReadyPool, programs: ProgramAnswers) -> None:
        self.session, self.pool, self.sources = session, pool, Sources(session, programs)
        self.model: Model | None = None
        self._weighed = self.sources  # with the programs that the model knows, in its order

    def consult(self, context: Context, summary: ModelRow | None) -> None:
        """Take this model, if it is of today's classes and columns. A ranker's will not do."""
        session = self.session
        if summary is None or session.finds or not has_probabilities(session, summary):
            return
        fitted = present_names(session, summary), summary.guess_columns
        if fitted == (session.classes, session.guess_columns):
            self.model = open_model(context, session, summary, novelty=False)
            weighed = {name: self.sources.programs.get(name, {}) for name in summary.programs}
            self._weighed = Sources(session, weighed)

    def beliefs(
        self, items: Sequence[StoredItem], batch: Batch, features: Matrix | None = None
    ) -> Probabilities:
        """(items, classes or tags), in the light of their guesses."""
        if (model := self.model) is None:
            return np.full((len(items), len(self.session.classes)), 1 / self.outcomes)
        scores = model.score_batch(batch) if features is None else model.decision.scores(features)
        answers = self._weighed.answers_on([item.original for item in items])
        judged = model.judge_scores(scores, None, Rule(), batch, answers)
        return np.column_stack([*judged.probabilities.values()])

    @property
    @abstractmethod
    def outcomes(self) -> int:
        """How many classes `as_classes` has."""

    @abstractmethod
    def as_classes(self, guesses: Said, beliefs: Probabilities) -> tuple[Indices, Probabilities]:
        """One source's guesses as a class each or `NO_GUESS`, and the chance of each class."""

    @abstractmethod
    def knowing(self, beliefs: Probabilities, labels: Said) -> Probabilities:
        """The beliefs about rows that have been checked."""

    @abstractmethod
    def against(self, guesses: Said, labels: Said) -> tuple[Indices, Indices]:
        """All sources' guesses and their rows' labels, as classes that are equal if it is right."""

    @abstractmethod
    def alternative(self, said: Any, beliefs: Vector, doubted_tag: str | None) -> Any:
        """What is likeliest for one row, if what was said of it is wrong."""


class _ClassChecker(Checker):
    has_confusions = True

    @property
    def outcomes(self) -> int:
        return len(self.session.classes)

    def as_classes(self, guesses: Said, beliefs: Probabilities) -> tuple[Indices, Probabilities]:
        return guesses, beliefs

    def knowing(self, beliefs: Probabilities, labels: Said) -> Probabilities:
        return np.asarray(np.arange(self.outcomes) == labels[:, None], np.float64)

    def against(self, guesses: Said, labels: Said) -> tuple[Indices, Indices]:
        return guesses, labels

    def alternative(self, said: int, beliefs: Vector, doubted_tag: str | None) -> int:
        return int(np.where(np.arange(self.outcomes) == said, -1, beliefs).argmax())


class _TagChecker(Checker):
    """A guess is wrong if any of its tags is, or if it leaves one out. Class 0 stands for right."""

    has_confusions, outcomes = False, 2

    def as_classes(self, guesses: Said, beliefs: Probabilities) -> tuple[Indices, Probabilities]:
        each, is_said = np.where(guesses == PRESENT, beliefs, 1 - beliefs), guesses != UNKNOWN
        right = np.prod(each, axis=1, where=is_said)
        return np.where(is_said.any(axis=1), 0, NO_GUESS), np.column_stack([right, 1 - right])

    def knowing(self, beliefs: Probabilities, labels: Said) -> Probabilities:
        return np.where(labels == UNKNOWN, beliefs, labels)

    def against(self, guesses: Said, labels: Said) -> tuple[Indices, Indices]:
        told = np.where(guesses == UNKNOWN, UNKNOWN, labels[:, None]).reshape(-1, labels.shape[1])
        wrong = ~is_right(told, guesses.reshape(told.shape) == PRESENT).reshape(guesses.shape[:2])
        return np.where(are_made(guesses), wrong, NO_GUESS), np.zeros(len(labels), np.intp)

    def alternative(self, said: Marks, beliefs: Vector, doubted_tag: str | None) -> Marks:
        given = said == PRESENT
        better = beliefs > 0.5
        if doubted_tag:
            better = given ^ (np.array(self.session.classes) == doubted_tag)
        elif (better == given).all():
            better[np.abs(beliefs - 0.5).argmin()] ^= True
        return np.asarray(better, np.int8)


def checker_for(session: SessionRecord, pool: ReadyPool, programs: ProgramAnswers) -> Checker:
    return (_TagChecker if session.tags else _ClassChecker)(session, pool, programs)
