"""Checking guesses of tags. A guess is wrong if any of its tags is, or if it leaves one out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from sparseband.arrays import Indices, Marks, Probabilities
from sparseband.learner.audits.tags import is_right
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.model.decision_rule import Rule
from sparseband.model.guesses import NO_GUESS
from sparseband.model.tags.tag_model import TagModel
from sparseband.service.cleaning.tallies import MOST_ODD_VALUES, Tally
from sparseband.service.context import Context
from sparseband.service.guesses.columns import tag_columns
from sparseband.service.guesses.ranking import Order
from sparseband.service.guesses.sources import ProgramAnswers
from sparseband.service.guesses.tags import answers_on
from sparseband.service.labeling.state.program_votes import check_of
from sparseband.service.labeling.state.votes import Vote
from sparseband.service.models.records import ModelRow, open_model, present_tags
from sparseband.service.pools.items import StoredItem, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord


@dataclass(frozen=True)
class TagSources:
    """A session's guess columns and programs, and the model that weighs them if it is current."""

    question: TagQuestion
    pool: ReadyPool
    columns: Sequence[str]
    programs: ProgramAnswers
    model: TagModel | None = None
    weighed: Sequence[str] = ()  # the programs that the model knows, in its order

    @classmethod
    def of(
        cls,
        context: Context,
        session: SessionRecord,
        pool: ReadyPool,
        programs: ProgramAnswers,
        summary: ModelRow | None,
    ) -> "TagSources":
        own = session.require_tags(), pool, session.guess_columns, programs
        if summary is None or (present_tags(session, summary), summary.guess_columns) != (
            session.classes,
            session.guess_columns,
        ):
            return cls(*own)
        model = open_model(context, session, summary)
        assert isinstance(model, TagModel)
        return cls(*own, model, summary.programs)

    def guesses(self, items: Sequence[StoredItem]) -> Marks:
        """(items, sources, tags)"""
        in_cells = tag_columns(self.question, self.columns).read(to_batch(self.pool, items))
        return np.hstack([in_cells, self._answers(items, self.programs)])

    def beliefs(self, items: Sequence[StoredItem]) -> Probabilities:
        """(items, tags)"""
        if self.model is None:
            return np.full((len(items), len(self.question.names)), 0.5)
        answers = self._answers(items, {name: self.programs.get(name, {}) for name in self.weighed})
        judged = self.model.judge_batch(to_batch(self.pool, items), Rule(), answers)
        return np.column_stack([*judged.probabilities.values()])

    def verdicts(self, items: Sequence[StoredItem], labels: Sequence[str]) -> Indices:
        """(items, sources): 0 where a guess agrees with the label, 1 where not, or `NO_GUESS`."""
        guesses, marks = self.guesses(items), self.question.marks_of(labels)[:, None]
        told = np.where(guesses == UNKNOWN, UNKNOWN, marks).reshape(-1, guesses.shape[2])
        wrong = ~is_right(told, guesses.reshape(told.shape) == PRESENT).reshape(guesses.shape[:2])
        return np.where((guesses != UNKNOWN).any(axis=2), wrong, NO_GUESS)

    def suggestions(self, items: Sequence[StoredItem]) -> list[tuple[list[str], list[str]]]:
        """Each item's first guess, and the likeliest other set of tags."""
        guesses, beliefs = first_guesses(self.guesses(items)) == PRESENT, self.beliefs(items)
        better = beliefs > 0.5
        same = np.flatnonzero((better == guesses).all(axis=1))
        better[same, np.abs(beliefs[same] - 0.5).argmin(axis=1)] ^= True
        names = self.question.names
        return [
            ([*compress(names, a)], [*compress(names, b)])
            for a, b in zip(guesses, better, strict=True)
        ]

    def _answers(self, items: Sequence[StoredItem], programs: ProgramAnswers) -> Marks:
        return answers_on(self.question, programs, [item.original for item in items])


def first_guesses(guesses: Marks) -> Marks:
    """Each row's guess is that of the first source which has one."""
    first = (guesses != UNKNOWN).any(axis=2).argmax(axis=1)
    return np.asarray(guesses[np.arange(len(guesses)), first])


def rank_tags(
    sources: TagSources,
    blocks: Iterable[Sequence[StoredItem]],
    groups: Mapping[int, Sequence[Vote]],
) -> tuple[list[Order], list[dict[str, Any]]]:
    names, columns = (
        [*sources.columns, *sources.programs],
        tag_columns(sources.question, sources.columns),
    )
    parts, odd = [], [Counter[str]() for _ in names]
    made, right = np.zeros(len(names), np.intp), np.zeros(len(names))
    for block in blocks if names else ():
        cells, guesses = to_batch(sources.pool, block).cells, sources.guesses(block)
        for name, counts in zip(sources.columns, odd, strict=False):
            counts.update(columns.odd_values(cells[name]))
        has_guess = (guesses != UNKNOWN).any(axis=(1, 2))
        if not (items := list(compress(block, has_guess))):
            continue
        guesses, beliefs = guesses[has_guess], sources.beliefs(items)
        rows, originals = np.array([(item.row, item.original) for item in items], np.int32).T
        nothing = np.zeros(len(items), np.int16)  # what is guessed is read again when it is shown
        wrong = 1 - _chance_right(first_guesses(guesses), beliefs)
        parts.append(Order(rows, originals, nothing, nothing, wrong.astype(np.float32)))
        for place, item in enumerate(items):
            if item.original in groups and (check := check_of(item.row, groups[item.original])):
                [marks] = sources.question.marks_of([str(check.label)])
                beliefs[place] = np.where(marks == UNKNOWN, beliefs[place], marks)
        speaks = (guesses != UNKNOWN).any(axis=2)
        made += speaks.sum(axis=0)
        right += np.sum(speaks * _chance_right(guesses, beliefs[:, None]), axis=0)
    tallies = (
        Tally(
            name,
            [count],
            counts.total(),
            dict(counts.most_common(MOST_ODD_VALUES)),
            expected if sources.model else None,
            [],
        )
        for name, count, counts, expected in zip(
            names, made.tolist(), odd, right.tolist(), strict=True
        )
    )
    return parts, [tally._asdict() for tally in tallies]


def _chance_right(guesses: Marks, beliefs: Probabilities) -> Probabilities:
    each = np.where(guesses == PRESENT, beliefs, 1 - beliefs)
    return np.asarray(np.prod(each, axis=-1, where=guesses != UNKNOWN))
